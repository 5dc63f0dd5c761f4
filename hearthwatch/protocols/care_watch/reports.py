"""From a frame's content to what it says. A field that cannot be read costs only itself.

    LK[,steps,tumbles,battery]
    UD,DDMMYY,HHMMSS,A|V,latitude,N|S,longitude,E|W,speed,course,altitude,satellites,signal,battery,steps,
       tumbles,status,cells…,networks,name,BSSID,dBm…,accuracy

`AL…` is a report with an alarm, and `UD2` one that was stored. Of vital signs, voice and pictures, nothing is
read.
"""

import re
from datetime import UTC, datetime

from hearthwatch.clock import to_millis
from hearthwatch.domain.alarms import Codes
from hearthwatch.domain.positions import Position, position_at
from hearthwatch.protocols.care_watch.frames import REPORT_WORDS
from hearthwatch.protocols.device_reports import DeviceReport, battery_level

ALARM_BITS = range(16, 32)  # of the status. The lower ones are lasting states, such as lying still

_FIXED_FIELDS = 17  # up to and with the status
# Networks are found by their shape, since makers lay out the cells before them differently, and a name may
# hold commas. Some leave out a byte's leading zero.
_NETWORK = re.compile(r",((?:[0-9a-f]{1,2}[:-]){5}[0-9a-f]{1,2}), ?-?([0-9]{1,3})(?![^,])", re.IGNORECASE)


def read_report(content: bytes) -> DeviceReport:
    """Whatever the bytes, it raises nothing."""
    fields = content.decode("ascii", "replace").split(",", _FIXED_FIELDS)
    fields += [""] * (_FIXED_FIELDS + 1 - len(fields))
    if fields[0] == "LK":
        return DeviceReport(steps=_count(fields[1]), battery=battery_level(_count(fields[3])))
    if not content.startswith(REPORT_WORDS):
        return DeviceReport()
    word, date, time, fix, *place = fields[:8]
    battery, steps, _tumbles, status, cells_and_networks = fields[13:]
    return DeviceReport(
        time=_time(date, time),
        stored=word.startswith("UD2"),
        rssi={_bssid(name): -int(level) for name, level in _NETWORK.findall(cells_and_networks)},
        position=_position(*place) if fix == "A" else None,
        battery=battery_level(_count(battery)),
        steps=_count(steps),
        alarm=is_alarm(content),
        codes=_codes(status),
    )


def is_alarm(content: bytes) -> bool:
    return content.startswith(b"AL")


def _count(field: str) -> int | None:
    return int(field) if field.isdecimal() and len(field) < 10 else None


def _time(date: str, time: str) -> int | None:
    if not re.fullmatch("[0-9]{6},[0-9]{6}", f"{date},{time}"):
        return None
    day, month, year, hour, minute, second = map(int, re.findall("..", date + time))
    try:
        return to_millis(datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC))
    except ValueError:
        return None


def _position(latitude: str, north_south: str, longitude: str, east_west: str) -> Position | None:
    """South and west may be given by a letter, by a sign, or by both."""
    try:
        north, east = float(latitude), float(longitude)
    except ValueError:
        return None
    return position_at(-abs(north) if north_south == "S" else north, -abs(east) if east_west == "W" else east)


def _codes(status: str) -> Codes:
    bits = int(status, 16) if re.fullmatch("[0-9A-Fa-f]{1,8}", status) else 0
    return frozenset(str(bit) for bit in ALARM_BITS if bits >> bit & 1)


def _bssid(written: str) -> str:
    return ":".join(byte.zfill(2) for byte in re.split("[:-]", written.lower()))
