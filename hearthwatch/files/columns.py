"""What a column may be: the headings that other tools give it, and what its cells look like."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.room_kinds import kind_of

_BSSID = re.compile(r"\s*([0-9a-f]{2}[:-]){5}[0-9a-f]{2}\s*", re.IGNORECASE)
_DBM = re.compile(r"\s*[-−–](1[01]|[1-9])\d([.,]\d+)?\s*(dbm)?\s*", re.IGNORECASE)
_DATE = r"\s*\d{1,4}[-/. ](\d\d?|[a-z]{3,9})[-/. ]\d{1,4}"
_DATED = re.compile(rf"{_DATE}( 00:00:00)?\s*", re.IGNORECASE)
_MOMENT = re.compile(rf"{_DATE},?[T ]+\d\d?:\d\d.*|\s*1\d{{9}}(\d{{3}})?([.,]\d+)?\s*", re.IGNORECASE)
_CLOCK = re.compile(r"\s*\d\d?:\d\d([:.,]\d+){0,2}\s*([ap]m|z|utc|[+-][\d:]+)?\s*", re.IGNORECASE)
_UNIT = re.compile(r"\(.*\)|\[.*\]")


def _mostly(*patterns: re.Pattern[str]) -> Callable[[Sequence[str]], bool]:
    """A mistyped cell is a fault of its row, and does not change what the column is."""
    return lambda cells: 2 * sum(any(p.fullmatch(cell) for p in patterns) for cell in cells) > len(cells)


def _names_a_room(cells: Sequence[str]) -> bool:
    kinds = [kind_of(cell) for cell in cells]
    return 2 * kinds.count(RoomKind.OTHER) < len(kinds)


def is_bssid(cell: str) -> bool:
    return bool(_BSSID.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether it is a time or a reading, and so no heading."""
    return bool(_MOMENT.fullmatch(cell) or _DBM.fullmatch(cell))


are_times_of_day = _mostly(_CLOCK)


class ColumnKind(NamedTuple):
    headings: str  # as `column_name` spells them, the surest first
    fits: Callable[[Sequence[str]], bool] | None = None  # judges the first cells that are not empty


_TIME = "time timestamp datetime scantime lastchanged lastupdated firstseen lastseen ts epoch unixtime"

MEANINGS = {
    # Scans and stays
    "time": ColumnKind(_TIME, _mostly(_MOMENT, _CLOCK)),
    "date": ColumnKind("", _mostly(_DATED)),  # beside a time of day
    "room": ColumnKind("room roomname location place area zone label state", _names_a_room),
    # Scans
    "x": ColumnKind("x"),
    "y": ColumnKind("y"),
    "charging": ColumnKind("charging"),
    "worn": ColumnKind("worn"),
    # Scans with a row for each reading
    "access_point": ColumnKind(
        "accesspoint bssid mac macaddress apmac ap ssid essid network networkname", _mostly(_BSSID)
    ),
    "signal": ColumnKind(
        "rssi rssidbm rss dbm signaldbm signallevel signalleveldbm signalstrength signalstrengthdbm "
        "level leveldbm signal strength power pwr",
        _mostly(_DBM),
    ),
    "scan": ColumnKind("scan scanid scannumber scanno scanindex fingerprint fingerprintid sample sampleid"),
    "radio": ColumnKind("radio type"),
    # Stays
    "start": ColumnKind(f"start starttime started begin from since entered {_TIME}", _mostly(_MOMENT)),
    "end": ColumnKind("end endtime ended stop finish to until left", _mostly(_MOMENT)),
    "entity": ColumnKind("entity entityid resident residentid person participant subject"),
    "duration": ColumnKind("duration durationmin durationminutes durations durationseconds minutes seconds"),
    "probability": ColumnKind("probability"),
    # Residents
    "name": ColumnKind("name residentname fullname resident"),
    "timezone": ColumnKind("timezone"),
    "home": ColumnKind("home"),
    "address": ColumnKind("address"),
    "phone": ColumnKind("phone phonenumber telephone tel mobile"),
    "rooms": ColumnKind("rooms"),
    "device_id": ColumnKind("deviceid watchid"),
    "next_of_kin": ColumnKind("nextofkin nok emergencycontact"),
    "way_in": ColumnKind("wayin howtogetin keysafe"),
    "doctor": ColumnKind("doctor gp physician"),
    # Numbers that would pass for dBm: New York's longitude is -74.
    "ignored": ColumnKind("battery latitude longitude lat lon lng currentlatitude currentlongitude noise"),
}
KNOWN_HEADINGS = frozenset(name for meaning in MEANINGS.values() for name in meaning.headings.split())


def column_name(heading: str) -> str:
    """The one spelling of "Time Zone", "time_zone" and "timezone", and of "RSSI" and "RSSI (dBm)"."""
    return "".join(filter(str.isalnum, (_UNIT.sub("", heading[:200]) or heading).lower()))
