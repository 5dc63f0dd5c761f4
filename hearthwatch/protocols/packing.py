"""The packed form of stored scans: a twelfth of the size of a JSON row for each.

`uploads.scans`, little-endian, for n entries that heard m access points:

    u8 format (1 or 2), u16 n, u32 m
    n × (u32 milliseconds after the row's time, u8 flags, u8 battery in 200ths or 255)
    m × 6 bytes of access point key
    n × m × i8 dBm
    n × i32 steps or -1, in format 2

The flags are two bits each for charging and for worn (0 unsaid, 1 yes, 2 no), then one for a sign of life.
Format 2 is written only for entries that hold steps or a sign of life.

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
from hearthwatch.domain.entries import (
    BATTERY,
    CHARGING,
    DIGEST,
    FULL_BATTERY,
    HEARD,
    NO,
    NO_BATTERY,
    NO_SCAN,
    NO_STEPS,
    STATUS_COLUMNS,
    STEPS,
    TIME,
    UNSAID,
    WATCH,
    WORN,
    YES,
    Entries,
)
from hearthwatch.domain.scans import NOT_HEARD, STRONGEST_DBM, Scans
from hearthwatch.protocols.messages import Scan

PLAIN_FORMAT, STEPS_FORMAT = 1, 2
ESTIMATE_BYTES = 8
ROW_SPAN = 10 * MINUTE  # a row's scans are all less than this after its first, so an index can find them

_HEADER = struct.Struct("<BHI")
_SCAN = struct.Struct("<IBB")
_HEADER_BYTES, _SCAN_BYTES, _FLAGS_AT, _BATTERY_AT = _HEADER.size, _SCAN.size, 4, 5
_STEPS_BYTES = 4
_WORN_SHIFT, _SIGN_OF_LIFE = 2, 16
_BITS = {None: UNSAID, True: YES, False: NO}
_ANSWERS = (None, True, False)
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number spreads a reading over the bits of a digest


def pack_scans(scans: Scans, reported: Sequence[Scan] | None = None) -> bytes:
    """Scans in order of time, within ROW_SPAN. `reported` is the same, with each one's status."""
    times = scans.times.tolist()
    status = [(0, NO_BATTERY)] * len(times) if reported is None else map(_status, reported)
    steps = []
    if reported and any(scan.rssi is None or scan.steps is not None for scan in reported):
        steps = [NO_STEPS if scan.steps is None else scan.steps for scan in reported]
    return b"".join(
        [
            _HEADER.pack(STEPS_FORMAT if steps else PLAIN_FORMAT, *scans.rssi.shape),
            *[_SCAN.pack(time - times[0], *rest) for time, rest in zip(times, status, strict=True)],
            scans.access_points.view(np.uint8).reshape(-1, 8)[:, :KEY_BYTES].tobytes(),
            scans.rssi.tobytes(),
            struct.pack(f"<{len(steps)}i", *steps),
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


def unpack_entries(first: int, packed: bytes, watch_id: int = 0) -> Entries:
    """It refuses what `pack_scans` cannot have written, since later kernels check nothing."""
    version, n, m = _HEADER.unpack_from(packed) if len(packed) > _HEADER_BYTES else (PLAIN_FORMAT, 0, 0)
    if version not in (PLAIN_FORMAT, STEPS_FORMAT):
        raise ValueError(f"scans were packed in format {version}, by a later release")
    each = _SCAN_BYTES + _STEPS_BYTES * (version == STEPS_FORMAT)
    if n and len(packed) == _HEADER_BYTES + n * each + m * (KEY_BYTES + n):
        times, off_wrist = np.empty(n, np.int64), np.empty(n, np.bool_)
        keys, rssi = np.empty(m, np.int64), np.empty((n, m), np.int8)
        status = np.empty((n, STATUS_COLUMNS), np.int64)
        if _unpack(first, packed, watch_id, times, keys, rssi, off_wrist, status):
            return Entries(Scans(times, keys, rssi, off_wrist), status)
    raise ValueError("packed scans are damaged")


def unpack_scans(first: int, packed: bytes) -> Scans:
    """Without the signs of life."""
    entries = unpack_entries(first, packed)
    return entries.scans if packed[0] == PLAIN_FORMAT else entries.scans[entries.status[:, HEARD] != NO_SCAN]


def unpack_reported(first: int, packed: bytes) -> list[Scan]:
    """The entries in the form in which a watch sends them."""
    entries = unpack_entries(first, packed)
    names = [access_point_name(key) for key in entries.scans.access_points]
    return [
        Scan(
            time=to_datetime(status[TIME]),
            rssi=None
            if status[HEARD] == NO_SCAN
            else {name: dbm for name, dbm in zip(names, row, strict=True) if dbm != NOT_HEARD},
            battery=None if status[BATTERY] == NO_BATTERY else status[BATTERY] / FULL_BATTERY,
            charging=_ANSWERS[status[CHARGING]],
            worn=_ANSWERS[status[WORN]],
            steps=None if status[STEPS] == NO_STEPS else status[STEPS],
        )
        for row, status in zip(entries.scans.rssi.tolist(), entries.status.tolist(), strict=True)
    ]


def _status(scan: Scan) -> tuple[int, int]:
    flags = _BITS[scan.charging] | _BITS[scan.worn] << _WORN_SHIFT | _SIGN_OF_LIFE * (scan.rssi is None)
    return flags, NO_BATTERY if scan.battery is None else round(scan.battery * FULL_BATTERY)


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
    watch_id: int,
    times: NDArray[np.int64],
    keys: NDArray[np.int64],
    rssi: NDArray[np.int8],
    off_wrist: NDArray[np.bool_],
    status: NDArray[np.int64],
) -> bool:
    """Fill the arrays, and say whether every value is in order and in range."""
    n, m = rssi.shape
    keys_at = _HEADER_BYTES + n * _SCAN_BYTES
    rssi_at = keys_at + m * KEY_BYTES
    for i in range(m):
        keys[i] = _little_endian(packed, keys_at + i * KEY_BYTES, KEY_BYTES)
    sound = True
    for scan, entry in enumerate(status):
        at = _HEADER_BYTES + scan * _SCAN_BYTES
        flags = packed[at + _FLAGS_AT]
        times[scan] = entry[TIME] = first + _little_endian(packed, at, _FLAGS_AT)
        entry[WATCH], entry[BATTERY], entry[STEPS] = watch_id, packed[at + _BATTERY_AT], NO_STEPS
        entry[CHARGING], entry[WORN] = flags & 3, (flags & ~_SIGN_OF_LIFE) >> _WORN_SHIFT
        if packed[0] == STEPS_FORMAT:
            entry[STEPS] = np.int32(
                _little_endian(packed, rssi_at + n * m + scan * _STEPS_BYTES, _STEPS_BYTES)
            )
        off_wrist[scan] = entry[CHARGING] == YES or entry[WORN] == NO

        heard, digest = 0, np.uint64(0)
        for i in range(m):
            rssi[scan, i] = dbm = np.int8(packed[rssi_at + scan * m + i])
            if dbm != NOT_HEARD:
                heard, digest = heard + 1, (digest ^ np.uint64(keys[i] << 8 | -dbm)) * _MIXER
                sound &= rssi[scan, i] <= STRONGEST_DBM
        entry[HEARD], entry[DIGEST] = NO_SCAN if flags & _SIGN_OF_LIFE else heard, np.int64(digest)

        sound &= times[scan - 1] < times[scan] < first + ROW_SPAN if scan else times[0] == first
        sound &= max(entry[CHARGING], entry[WORN]) <= NO and not FULL_BATTERY < entry[BATTERY] < NO_BATTERY
        sound &= entry[STEPS] >= NO_STEPS
        sound &= entry[HEARD] != NO_SCAN or (packed[0] == STEPS_FORMAT and not heard)
    return sound


@kernel()
def _little_endian(data: bytes, at: int, length: int) -> np.int64:
    value = np.int64(0)
    for i in range(length):
        value |= np.int64(data[at + i]) << 8 * i
    return value
