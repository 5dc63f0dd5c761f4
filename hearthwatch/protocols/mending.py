"""Reads an upload that breaks the protocol, keeping all of it that can be used, and says what was wrong.

Nobody reads a watch's error log, so one odd value must not cost the other scans of its upload.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from heapq import nlargest
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.json import Decoder

from hearthwatch.clock import to_datetime
from hearthwatch.domain.scans import NOT_HEARD_DBM, STRONGEST_DBM
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import (
    MAX_ACCESS_POINTS_PER_SCAN,
    MAX_NAME_LENGTH,
    MAX_SCANS_PER_UPLOAD,
    SURVEY_UPLOAD,
    UPLOAD,
    RoomName,
    Scan,
    Time,
    decode,
)

MAX_VALUES = 2_000_000  # in a body that needs mending, which bounds its memory; 32 MiB of scans has 1,500,000
MAX_PROBLEMS = 10
MAX_PROBLEM_LENGTH = 200  # characters, since one may quote the watch

NoteProblem = Callable[[str, str], object]  # takes where a problem is, and what it is


class Mended(NamedTuple):
    scans: list[Scan]
    sent: Time | None = None
    room: str | None = None
    unreadable: int = 0  # how many entries were left out
    problems: tuple[str, ...] = ()  # each kind once, with the first place where it was met


class _LooseUpload(Struct):
    scans: list[Raw]
    sent: Raw = Raw(b"null")


class _Call(Struct):
    alarm: Any = None


class _Room(Struct):
    room: RoomName


# Unlike the strict decoders, these take 0 and 1 for false and true, and a number in quotes.
_FIELDS = {field.name: Decoder(field.type, strict=False) for field in msgspec.structs.fields(Scan)}
_NUMBER = Decoder(float, strict=False)
_SENT: Decoder[Time | None] = Decoder(Time | None, strict=False)
_OBJECT = Decoder(dict[str, Raw])
_LOOSE_UPLOAD, _ROOM, _CALL = Decoder(_LooseUpload), Decoder(_Room), Decoder(_Call)
_TOP_FIELDS = ("scans", "sent", "room")
_UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def read_upload(body: bytes, now: int) -> Mended:
    """The body of `POST /v1/scans`. It is refused only if none of it can be used."""
    try:
        upload = decode(UPLOAD, body)
    except InputError as error:
        return _mend_upload(body, error, now)
    return Mended(upload.scans, upload.sent)


def read_survey_upload(body: bytes, now: int) -> Mended:
    """The body of `POST /v1/surveys`, likewise."""
    try:
        upload = decode(SURVEY_UPLOAD, body)
    except InputError as error:
        return _mend_upload(body, error, now)._replace(room=decode(_ROOM, body).room)
    return Mended(upload.scans, room=upload.room)


def mend_readings(
    heard: Mapping[str, Raw], note: NoteProblem = lambda where, what: None
) -> dict[str, int | float]:
    """Those with a name and a number, and of too many the strongest."""
    readings: dict[str, int | float] = {}
    for name, value in heard.items():
        if not 0 < len(name) <= MAX_NAME_LENGTH or "\0" in name:
            note("rssi", f"a reading whose name is not 1 to {MAX_NAME_LENGTH} characters was left out")
        elif (dbm := _number(value)) is None:
            note("rssi", "a reading that is no number was left out")
        else:
            readings[name] = dbm
    if len(readings) <= MAX_ACCESS_POINTS_PER_SCAN:
        return readings
    note("rssi", f"only the strongest {MAX_ACCESS_POINTS_PER_SCAN} access points were kept")
    possible = [name for name, dbm in readings.items() if dbm <= STRONGEST_DBM and dbm not in NOT_HEARD_DBM]
    return {
        name: readings[name] for name in nlargest(MAX_ACCESS_POINTS_PER_SCAN, possible, readings.__getitem__)
    }


def _mend_upload(body: bytes, refusal: InputError, now: int) -> Mended:
    if body.count(b",") > MAX_VALUES:
        raise refusal
    try:
        upload, fields = _LOOSE_UPLOAD.decode(body), _OBJECT.decode(body)
    except _UNDECODABLE:
        raise refusal from None
    if not 0 < len(upload.scans) <= MAX_SCANS_PER_UPLOAD:
        raise InputError(f"`$.scans` must hold 1 to {MAX_SCANS_PER_UPLOAD} scans")

    lost: dict[str, str] = {}  # where each kind of problem was first met
    mended = {f"the unknown field `{name}` was ignored": "$" for name in fields if name not in _TOP_FIELDS}
    scans, sent, unreadable = [], None, 0

    def note(where: str, what: str) -> None:
        mended.setdefault(what, f"$.scans[{number}].{where}")

    for number, entry in enumerate(upload.scans):
        try:
            scans.append(_mend_scan(entry, note))
        except _UnusableError as error:
            where, what = error.args
            lost.setdefault(f"an entry was left out: {what}", f"$.scans[{number}].{where}".rstrip("."))
            unreadable += 1
            with suppress(*_UNDECODABLE):  # a call for help needs neither a time nor a scan
                if alarm := _alarm(_CALL.decode(entry).alarm):
                    scans.append(Scan(to_datetime(now), {}, alarm=alarm))
    try:
        sent = _SENT.decode(upload.sent)
    except _UNDECODABLE as error:
        mended[f"`sent` was ignored: {error}"] = "$.sent"

    each = list((lost | mended).items())[:MAX_PROBLEMS]
    problems = tuple(ascii(f"{where}: {what}")[1:-1][:MAX_PROBLEM_LENGTH] for what, where in each)
    if not scans:
        raise InputError(problems[0])
    return Mended(scans, sent, None, unreadable, problems)


class _UnusableError(Exception):
    """Its arguments are the field at fault, and the fault."""


def _mend_scan(entry: Raw, note: NoteProblem) -> Scan:
    try:
        fields = _OBJECT.decode(entry)
    except _UNDECODABLE as error:
        raise _UnusableError("", str(error)) from None
    values: dict[str, Any] = {}
    for name, value in fields.items():
        if name in _FIELDS:
            values[name] = _mend_field(name, value, note)
        else:
            note(name, f"the unknown field `{name}` was ignored")
    if "time" not in values:
        raise _UnusableError("time", "it has no time")
    if values.get("rssi") is None:  # misspelt, it would pass for a sign that the resident has not moved
        for name, value in fields.items():
            if name not in _FIELDS and bytes(value).startswith((b"{", b"[")):
                raise _UnusableError(name, f"it has `{name}` but no `rssi`")
    return Scan(**values)


def _mend_field(name: str, value: Raw, note: NoteProblem) -> object:
    try:
        if name != "rssi":
            return _FIELDS[name].decode(value)
        with suppress(InputError):
            return decode(_FIELDS[name], bytes(value))
        return mend_readings(_OBJECT.decode(value), note)
    except _UNDECODABLE as error:
        if name in ("time", "rssi"):
            raise _UnusableError(name, str(error)) from None
        if name == "alarm":
            return _alarm(bytes(value) not in (b"false", b"0"))
        if name == "battery" and (level := _number(value)) is not None and 1 < level <= 100:
            note(name, "a battery above 1 was read as a percentage")
            return level / 100
        note(name, f"`{name}` was ignored: {error}")
        return None


def _alarm(said: object) -> str | None:
    return said if isinstance(said, str) else "help" if said else None


def _number(value: Raw) -> float | None:
    try:
        return _NUMBER.decode(value)
    except _UNDECODABLE:
        return None
