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

from hearthwatch.clock import MINUTE, nearest_datetime, to_millis
from hearthwatch.compiling import kernel
from hearthwatch.domain.access_points import KEY_BYTES, access_point_name, keys_in, spelled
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
from hearthwatch.domain.scans import NOT_HEARD, STRONGEST_DBM, Scans, tabulate
from hearthwatch.protocols.messages import Scan

PLAIN_FORMAT, STEPS_FORMAT = 1, 2
ESTIMATE_BYTES = 8
ROW_SPAN = 10 * MINUTE  # a row's scans are all less than this after its first, so an index can find them

_HEADER = struct.Struct("<BHI")
_HEADER_BYTES, _COUNT_AT, _WIDTH_AT = _HEADER.size, 1, 3
_SCAN_BYTES, _FLAGS_AT, _BATTERY_AT = 6, 4, 5
_STEPS_BYTES = 4
_WORN_SHIFT, _SIGN_OF_LIFE = 2, 16
_BITS = {None: UNSAID, True: YES, False: NO}
_ANSWERS = (None, True, False)
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any large odd number spreads a reading over the bits of a digest


def entries_of(scans: Sequence[Scan], watch_id: int = 0) -> tuple[Entries, int]:
    """What a watch sent as arrays, in the order given, and how many impossible readings were dropped."""
    status, names, dbm = _flattened(scans, [to_millis(scan.time) for scan in scans], watch_id)
    keys, rssi, dropped = _tabulate(status, names, dbm)
    _describe(keys, rssi, status)
    off_wrist = (status[:, CHARGING] == YES) | (status[:, WORN] == NO)
    return Entries(Scans(status[:, TIME].copy(), keys, rssi, off_wrist), status), dropped


def pack_row(scans: Sequence[Scan], times: Sequence[int]) -> tuple[bytes, int]:
    """As `entries_of` and then `pack_entries`, in one compiled call. Every ordinary upload takes this way."""
    packed, dropped = _tabulate_and_pack(*_flattened(scans, times, 0))
    return packed.tobytes(), dropped


def pack_entries(entries: Entries) -> bytes:
    """Entries in order of time, within ROW_SPAN. Access points that none of them heard are left out."""
    return _pack(entries.status, entries.scans.access_points, entries.scans.rssi).tobytes()


def pack_scans(scans: Scans) -> bytes:
    """Likewise, scans of which nothing else is known."""
    status = np.zeros((len(scans), STATUS_COLUMNS), np.int64)
    status[:, TIME], status[:, BATTERY], status[:, STEPS] = scans.times, NO_BATTERY, NO_STEPS
    return pack_entries(Entries(scans, status))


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
    """It refuses what `pack_entries` cannot have written, since later kernels check nothing."""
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
    return reported(unpack_entries(first, packed))


def reported(entries: Entries) -> list[Scan]:
    """The entries in the form in which a watch sends them."""
    names = [access_point_name(key) for key in entries.scans.access_points]
    return [
        Scan(
            time=nearest_datetime(status[TIME]),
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


def _flattened(
    scans: Sequence[Scan], times: Sequence[int], watch_id: int
) -> tuple[NDArray[np.int64], bytes, NDArray[np.float64]]:
    """The rows of `Entries.status`, counting readings as given, and every reading's name and dBm."""
    status: list[int] = []
    names: list[str] = []
    dbm: list[float] = []
    for scan, time in zip(scans, times, strict=True):
        if scan.rssi:
            names += scan.rssi
            dbm += scan.rssi.values()
        status += (
            time,
            watch_id,
            NO_SCAN if scan.rssi is None else len(scan.rssi),
            0,
            _BITS[scan.charging],
            _BITS[scan.worn],
            NO_BATTERY if scan.battery is None else round(scan.battery * FULL_BATTERY),
            NO_STEPS if scan.steps is None else scan.steps,
        )
    rows = np.fromiter(status, np.int64, len(status)).reshape(-1, STATUS_COLUMNS)
    return rows, spelled(names), np.fromiter(dbm, np.float64, len(dbm))


@kernel()
def _tabulate(
    status: NDArray[np.int64], names: bytes, dbm: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int8], int]:
    return tabulate(np.maximum(status[:, HEARD], 0), keys_in(names, len(dbm)), dbm)


@kernel()
def _tabulate_and_pack(
    status: NDArray[np.int64], names: bytes, dbm: NDArray[np.float64]
) -> tuple[NDArray[np.uint8], int]:
    keys, rssi, dropped = _tabulate(status, names, dbm)
    return _pack(status, keys, rssi), dropped


@kernel()
def _pack(status: NDArray[np.int64], keys: NDArray[np.int64], rssi: NDArray[np.int8]) -> NDArray[np.uint8]:
    heard = np.array([i for i in range(len(keys)) if rssi[:, i].max() != NOT_HEARD], np.int64)
    n, m = len(status), len(heard)
    has_steps = status[:, HEARD].min() == NO_SCAN or status[:, STEPS].max() != NO_STEPS
    keys_at = _HEADER_BYTES + n * _SCAN_BYTES
    rssi_at = keys_at + m * KEY_BYTES
    packed = np.empty(rssi_at + n * m + n * _STEPS_BYTES * has_steps, np.uint8)
    packed[0] = STEPS_FORMAT if has_steps else PLAIN_FORMAT
    _write(packed, _COUNT_AT, _WIDTH_AT - _COUNT_AT, n)
    _write(packed, _WIDTH_AT, _HEADER_BYTES - _WIDTH_AT, m)
    for i in range(m):
        _write(packed, keys_at + i * KEY_BYTES, KEY_BYTES, keys[heard[i]])
    for scan, entry in enumerate(status):
        at = _HEADER_BYTES + scan * _SCAN_BYTES
        _write(packed, at, _FLAGS_AT, entry[TIME] - status[0, TIME])
        is_sign = entry[HEARD] == NO_SCAN
        packed[at + _FLAGS_AT] = entry[CHARGING] | entry[WORN] << _WORN_SHIFT | _SIGN_OF_LIFE * is_sign
        packed[at + _BATTERY_AT] = entry[BATTERY]
        for i in range(m):
            packed[rssi_at + scan * m + i] = rssi[scan, heard[i]]
        if has_steps:
            _write(packed, rssi_at + n * m + scan * _STEPS_BYTES, _STEPS_BYTES, entry[STEPS])
    return packed


@kernel()
def _describe(keys: NDArray[np.int64], rssi: NDArray[np.int8], status: NDArray[np.int64]) -> None:
    """Fill in how many access points each scan heard, and the digest of its readings."""
    for scan, entry in enumerate(status):
        heard, digest = 0, np.uint64(0)
        for i, dbm in enumerate(rssi[scan]):
            if dbm != NOT_HEARD:
                heard, digest = heard + 1, (digest ^ np.uint64(keys[i] << 8 | -dbm)) * _MIXER
        entry[DIGEST] = np.int64(digest)
        if entry[HEARD] != NO_SCAN:
            entry[HEARD] = heard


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
        entry[HEARD] = NO_SCAN if flags & _SIGN_OF_LIFE else 0
        strongest = NOT_HEARD if entry[HEARD] == NO_SCAN else STRONGEST_DBM
        for i in range(m):
            rssi[scan, i] = packed[rssi_at + scan * m + i]
            sound &= rssi[scan, i] <= strongest

        sound &= times[scan - 1] < times[scan] < first + ROW_SPAN if scan else times[0] == first
        sound &= max(entry[CHARGING], entry[WORN]) <= NO and not FULL_BATTERY < entry[BATTERY] < NO_BATTERY
        sound &= entry[STEPS] >= NO_STEPS
        sound &= entry[HEARD] != NO_SCAN or packed[0] == STEPS_FORMAT
    _describe(keys, rssi, status)
    return sound


@kernel()
def _little_endian(data: bytes, at: int, length: int) -> np.int64:
    value = np.int64(0)
    for i in range(length):
        value |= np.int64(data[at + i]) << 8 * i
    return value


@kernel()
def _write(data: NDArray[np.uint8], at: int, length: int, value: int) -> None:
    for i in range(length):
        data[at + i] = value >> 8 * i & 0xFF
