"""What watches send to the gateway, and what it sends to Kafka. `schemas/` is generated from these."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from hearthwatch.clock import MINUTE, to_millis
from hearthwatch.domain.access_points import access_point_keys
from hearthwatch.domain.scans import Scans, tabulate
from hearthwatch.errors import InputError

MAX_SCANS_PER_UPLOAD = 20_000  # a day's backlog at five scans a minute is 7,200
MAX_SCANS_PER_MESSAGE = 240
MAX_ACCESS_POINTS_PER_SCAN = 512  # a block of flats gives about 100
MAX_NAME_LENGTH = 64  # characters, of an access point
CLOCK_TOLERANCE = 5 * MINUTE  # how far a watch's clock may be from the server's

Time = Annotated[datetime, Meta(tz=True)]
Id = Annotated[int, Meta(ge=1, le=2**31 - 1)]
RoomName = Annotated[str, Meta(pattern=r"\S", max_length=60)]
Dbm = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | float  # whole numbers stay whole, and short
Heard = Annotated[
    dict[Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)], Dbm],
    Meta(
        max_length=MAX_ACCESS_POINTS_PER_SCAN,
        description="dBm for each BSSID heard. -100 and 100 mean not heard. "
        "Other readings outside -127 to -5 are impossible, and are dropped.",
    ),
]
Location = Annotated[
    RoomName, Meta(description="The room that a scanner is set to. Only its first half hour is a survey.")
]
Steps = Annotated[int, Meta(ge=0, le=2**31 - 1, description="A running count, which may reset.")]
AlarmWord = Annotated[
    str, Meta(description="`help` or `fall`: every contact is told at once. Any other word counts as `help`.")
]
Body = TypeVar("Body")


class Scan(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """One Wi-Fi scan or, without `rssi`, a sign of life: the watch is alive, and has not moved."""

    time: Annotated[Time, Meta(description="When it was taken: RFC 3339, with an offset.")]
    rssi: Heard | None = None
    battery: Annotated[float, Meta(ge=0, le=1, description="0 is empty, 1 is full.")] | None = None
    charging: bool | None = None
    worn: bool | None = None
    steps: Steps | None = None
    alarm: AlarmWord | None = None

    @property
    def off_wrist(self) -> bool:
        return self.charging is True or self.worn is False


class Upload(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Scans from one watch, in any order. Sending a scan again does no harm."""

    scans: Annotated[list[Scan], Meta(min_length=1, max_length=MAX_SCANS_PER_UPLOAD)]
    sent: Annotated[Time, Meta(description="The watch's clock when it sent this.")] | None = None


class SurveyUpload(Struct, frozen=True, forbid_unknown_fields=True):
    """Scans taken in one room, to train the home's model."""

    room: RoomName
    scans: Annotated[list[Scan], Meta(min_length=1, max_length=MAX_SCANS_PER_UPLOAD)]


class Receipt(Struct, frozen=True, omit_defaults=True):
    """The gateway's answer: all that can be used of the upload is now kept, and the watch may forget it."""

    accepted: Annotated[int, Meta(description="How many scans will be used.")]
    set_aside: Annotated[int, Meta(description="How many are from the future or from before pairing.")]
    scan_continuously: Annotated[bool, Meta(description="A survey is running: scan without pause.")]
    server_time: Time
    unreadable: Annotated[int, Meta(description="How many were left out, as they could not be read.")] = 0
    problems: Annotated[tuple[str, ...], Meta(description="What was mended or left out, and where.")] = ()


class ScanMessage(
    Struct, frozen=True, tag="scans", tag_field="kind", forbid_unknown_fields=True, omit_defaults=True
):
    """An upload, or part of a long one. Its Kafka key is the resident's id in decimal."""

    version: Literal[1]
    resident: Id
    watch: Id
    received: Annotated[Time, Meta(description="The server's clock when the upload arrived.")]
    scans: Annotated[list[Scan], Meta(min_length=1, max_length=MAX_SCANS_PER_MESSAGE)]
    sent: Annotated[Time, Meta(description="The watch's clock when it sent the upload.")] | None = None
    room: Annotated[RoomName, Meta(description="If given, these are survey scans of that room.")] | None = (
        None
    )
    location: Location | None = None


class Heartbeat(Struct, frozen=True, tag="heartbeat", tag_field="kind", forbid_unknown_fields=True):
    """Sent to every partition every few seconds while uploads are being accepted."""

    version: Literal[1]
    time: Time
    lanes: Annotated[int, Meta(ge=1, le=32767, description="How many partitions the topic has.")]


Message = ScanMessage | Heartbeat

UPLOAD = msgspec.json.Decoder(Upload)
SURVEY_UPLOAD = msgspec.json.Decoder(SurveyUpload)
MESSAGE: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)

encode = msgspec.json.Encoder().encode


def decode(decoder: msgspec.json.Decoder[Body], data: bytes) -> Body:
    """Read JSON, or say which field is wrong."""
    if b"\\" in data and b"\\u0000" in data:  # one byte is found ten times as fast
        raise InputError("a name holds a NUL character")
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(str(error)) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None


def clock_fault(time: int, received: int, paired: int) -> Literal["future", "before_pairing"] | None:
    """Why a scan's time cannot be believed, if it cannot."""
    if time > received + CLOCK_TOLERANCE:
        return "future"
    return "before_pairing" if time < paired - CLOCK_TOLERANCE else None


def scans_of(scans: Sequence[Scan]) -> tuple[Scans, int]:
    """The scans as arrays, in the order given, and how many impossible readings were dropped.

    A sign of life becomes a scan that heard nothing, so leave those out of what a model is given.
    """
    heard = [scan.rssi or {} for scan in scans]
    names = list(chain.from_iterable(heard))
    access_points, rssi, dropped = tabulate(
        np.array([len(readings) for readings in heard], np.int64),
        access_point_keys(names),
        np.fromiter(chain.from_iterable(map(dict.values, heard)), np.float64, len(names)),
    )
    times = np.array([to_millis(scan.time) for scan in scans], np.int64)
    return Scans(times, access_points, rssi, np.array([scan.off_wrist for scan in scans], np.bool_)), dropped
