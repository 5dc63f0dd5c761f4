"""Messages as they travel. The usual upload is packed once, by the gateway, as it will be stored.

A value on the topic is JSON (version 1, see `protocols.messages`), or the byte 2 and then a `PackedUpload` in
MessagePack. Packed, an upload is a tenth of the size, and the processor has no names or dates to read.
The byte 3 and then an `Alarm` in MessagePack is one that a gateway could not store, the database being down.
"""

from collections.abc import Sequence
from operator import lt
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from hearthwatch.clock import nearest_datetime, to_millis
from hearthwatch.domain.alarms import Alarm
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import (
    MESSAGE,
    Heartbeat,
    Id,
    Message,
    Scan,
    ScanMessage,
    Time,
    decode,
    encode,
)
from hearthwatch.protocols.packing import ROW_SPAN, pack_row, unpack_reported

_PACKED = b"\x02"
_ALARM = b"\x03"

Millis = Annotated[int, Meta(ge=-(2**48), le=2**48)]  # since 1970: any year that a date can have


class PackedUpload(Struct, frozen=True, array_like=True, forbid_unknown_fields=True, gc=False):
    """Scans that make one row of `uploads`."""

    resident: Id
    watch: Id
    received: Millis
    sent: Millis | None
    first_at: Millis
    dropped: Annotated[int, Meta(ge=0)]  # impossible readings
    scans: bytes  # see `protocols.packing`


Carried = PackedUpload | ScanMessage | Heartbeat

_decode_packed = msgspec.msgpack.Decoder(PackedUpload).decode
_encode_packed = msgspec.msgpack.Encoder().encode


def compact(message: Message) -> Carried:
    """Packed, if it makes one row as it stands. Surveys, backlogs and scans that share a time do not."""
    if isinstance(message, Heartbeat) or message.room is not None or message.location is not None:
        return message
    times = [to_millis(scan.time) for scan in message.scans]
    if not make_one_row(times):
        return message
    return pack(
        message.resident, message.watch, to_millis(message.received), message.sent, message.scans, times
    )


def make_one_row(times: Sequence[int]) -> bool:
    return all(map(lt, times, times[1:])) and times[-1] - times[0] < ROW_SPAN


def pack(
    resident: int, watch: int, received: int, sent: Time | None, scans: Sequence[Scan], times: Sequence[int]
) -> PackedUpload:
    """Scans whose `times` make one row."""
    packed, dropped = pack_row(scans, times)
    return PackedUpload(
        resident, watch, received, None if sent is None else to_millis(sent), times[0], dropped, packed
    )


def unpack(upload: PackedUpload) -> ScanMessage:
    scans = unpack_reported(upload.first_at, upload.scans)
    sent = None if upload.sent is None else nearest_datetime(upload.sent)
    return ScanMessage(1, upload.resident, upload.watch, nearest_datetime(upload.received), scans, sent)


def to_bytes(message: Carried) -> bytes:
    return _PACKED + _encode_packed(message) if isinstance(message, PackedUpload) else encode(message)


def alarm_to_bytes(alarm: Alarm) -> bytes:
    return _ALARM + _encode_packed(alarm)


def alarm_from_bytes(value: bytes) -> Alarm | None:
    """None if it is anything else."""
    try:
        return msgspec.msgpack.decode(value[1:], type=Alarm) if value.startswith(_ALARM) else None
    except msgspec.DecodeError:
        return None


def from_bytes(value: bytes) -> Carried:
    if not value.startswith(_PACKED):
        return decode(MESSAGE, value)
    try:
        return _decode_packed(value[1:])
    except msgspec.DecodeError as error:
        raise InputError(str(error)) from None
