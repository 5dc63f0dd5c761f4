"""The packed form of stored scans: a twelfth of the size of a JSON row for each.

`uploads.scans`, little-endian, for n scans of m access points:

    u8 format (1), u16 n, u32 m
    n × (u32 milliseconds after the row's time, u8 flags, u8 battery in 200ths or 255)
    m × 6 bytes of access point key
    n × m × i8 dBm

`uploads.estimates`, big-endian so that the `live_estimates` view can read it:

    n × (i32 milliseconds after the row's time, i16 presence, i16 probability in thousandths or -1 for none)
"""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, to_datetime
from hearthwatch.compiling import kernel
from hearthwatch.domain.access_points import KEY_BYTES, access_point_name
from hearthwatch.domain.scans import NOT_HEARD, STRONGEST_DBM, Scans
from hearthwatch.protocols.messages import Scan

FORMAT = 1
ESTIMATE_BYTES = 8
ROW_SPAN = 10 * MINUTE  # a row's scans are all less than this after its first, so an index can find them

_HEADER = struct.Struct("<BHI")
_SCAN = struct.Struct("<IBB")
_HEADER_BYTES, _SCAN_BYTES, _FLAGS_AT, _BATTERY_AT = _HEADER.size, _SCAN.size, 4, 5

# Two bits each say whether the watch was charging and whether it was worn.
_BITS = {None: 0, True: 1, False: 2}
_ANSWERS = (None, True, False)
_OFF_WRIST = _BITS[True] | _BITS[False] << 2
_FULL_BATTERY, _NO_BATTERY = 200, 255


def pack_scans(scans: Scans, reported: Sequence[Scan] | None = None) -> bytes:
    """Scans in order of time, within ROW_SPAN. `reported` is the same, with each one's status."""
    times = scans.times.tolist()
    status = [(0, _NO_BATTERY)] * len(times) if reported is None else map(_status, reported)
    return b"".join(
        [
            _HEADER.pack(FORMAT, *scans.rssi.shape),
            *[_SCAN.pack(time - times[0], *rest) for time, rest in zip(times, status, strict=True)],
            scans.access_points.view(np.uint8).reshape(-1, 8)[:, :KEY_BYTES].tobytes(),
            scans.rssi.tobytes(),
        ]
    )


def pack_estimates(
    first: int, times: NDArray[np.int64], presence: NDArray[np.int16], permille: NDArray[np.int16]
) -> bytes:
    """Those of some scans of the row whose time is `first`. The row's are such parts, end to end."""
    packed = bytearray(len(times) * ESTIMATE_BYTES)
    _pack_estimates(first, times, presence, permille, packed)
    return bytes(packed)


def pack_no_estimates(first: int, times: NDArray[np.int64]) -> bytes:
    return pack_estimates(first, times, np.zeros(len(times), np.int16), np.full(len(times), -1, np.int16))


def unpack_scans(first: int, packed: bytes) -> Scans:
    """It refuses what `pack_scans` cannot have written, since later kernels check nothing."""
    version, n, m = _HEADER.unpack_from(packed) if len(packed) > _HEADER_BYTES else (FORMAT, 0, 0)
    if version != FORMAT:
        raise ValueError(f"scans were packed in format {version}, by a later release")
    if n and len(packed) == _HEADER_BYTES + n * _SCAN_BYTES + m * (KEY_BYTES + n):
        times, off_wrist = np.empty(n, np.int64), np.empty(n, np.bool_)
        keys, rssi = np.empty(m, np.int64), np.empty((n, m), np.int8)
        if _unpack(first, packed, times, keys, rssi, off_wrist):
            return Scans(times, keys, rssi, off_wrist)
    raise ValueError("packed scans are damaged")


def last_status(packed: bytes, start: int, stop: int) -> tuple[float | None, bool | None]:
    """The last word of that range of scans on the battery, and on whether the watch is charging."""
    battery = charging = None
    for at in range(_HEADER_BYTES + start * _SCAN_BYTES, _HEADER_BYTES + stop * _SCAN_BYTES, _SCAN_BYTES):
        if packed[at + _BATTERY_AT] != _NO_BATTERY:
            battery = packed[at + _BATTERY_AT] / _FULL_BATTERY
        if flags := packed[at + _FLAGS_AT]:
            charging = _ANSWERS[flags & 3] is True
    return battery, charging


def unpack_reported(first: int, packed: bytes) -> list[Scan]:
    """The scans in the form in which a watch sends them."""
    scans = unpack_scans(first, packed)
    fields = _SCAN.iter_unpack(packed[_HEADER.size :][: len(scans) * _SCAN.size])
    names = [access_point_name(key) for key in scans.access_points]
    return [
        Scan(
            time=to_datetime(time),
            rssi={name: dbm for name, dbm in zip(names, row, strict=True) if dbm != NOT_HEARD},
            battery=None if battery == _NO_BATTERY else battery / _FULL_BATTERY,
            charging=_ANSWERS[flags & 3],
            worn=_ANSWERS[flags >> 2],
        )
        for time, row, (_, flags, battery) in zip(scans.times, scans.rssi.tolist(), fields, strict=True)
    ]


def _status(scan: Scan) -> tuple[int, int]:
    battery = _NO_BATTERY if scan.battery is None else round(scan.battery * _FULL_BATTERY)
    return _BITS[scan.charging] | _BITS[scan.worn] << 2, battery


@kernel()
def _pack_estimates(
    first: int,
    times: NDArray[np.int64],
    presence: NDArray[np.int16],
    permille: NDArray[np.int16],
    packed: bytearray,
) -> None:
    for scan in range(len(times)):
        fields = (times[scan] - first) << 32 | (presence[scan] & 0xFFFF) << 16 | permille[scan] & 0xFFFF
        for i in range(ESTIMATE_BYTES):
            packed[(scan + 1) * ESTIMATE_BYTES - 1 - i] = fields >> 8 * i & 0xFF


@kernel()
def _unpack(
    first: int,
    packed: bytes,
    times: NDArray[np.int64],
    keys: NDArray[np.int64],
    rssi: NDArray[np.int8],
    off_wrist: NDArray[np.bool_],
) -> bool:
    """Fill the arrays, and say whether every value is in order and in range."""
    n, m = rssi.shape
    at, sound = _HEADER_BYTES, True
    for scan in range(n):
        times[scan] = first + _little_endian(packed, at, _FLAGS_AT)
        flags, battery = packed[at + _FLAGS_AT], packed[at + _BATTERY_AT]
        off_wrist[scan] = flags & _OFF_WRIST != 0
        sound &= times[scan - 1] < times[scan] < first + ROW_SPAN if scan else times[0] == first
        sound &= max(flags & 3, flags >> 2) < len(_ANSWERS) and not _FULL_BATTERY < battery < _NO_BATTERY
        at += _SCAN_BYTES
    for i in range(m):
        keys[i] = _little_endian(packed, at, KEY_BYTES)
        at += KEY_BYTES
    for scan in range(n):
        for i in range(m):
            rssi[scan, i] = packed[at + scan * m + i]
            sound &= rssi[scan, i] <= STRONGEST_DBM
    return sound


@kernel()
def _little_endian(data: bytes, at: int, length: int) -> np.int64:
    value = np.int64(0)
    for i in range(length):
        value |= np.int64(data[at + i]) << 8 * i
    return value
