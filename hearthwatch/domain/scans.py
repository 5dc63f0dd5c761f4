"""Scans as arrays: the form that files, uploads, the store and the methods share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel

NOT_HEARD = -128
WEAKEST_DBM = -127  # the least that fits a byte beside NOT_HEARD; no receiver gets near it
STRONGEST_DBM = -5  # a watch touching the router reads about -15; drivers use 0 and above for "invalid"
NOT_HEARD_DBM = (-100, 100)  # what files and scanners write for "not heard"


@dataclass(frozen=True, slots=True)
class Scans:
    """n scans of m access points."""

    times: NDArray[np.int64]  # (n,) milliseconds since 1970
    access_points: NDArray[np.int64]  # (m,) keys, ascending; see `access_point_keys`
    rssi: NDArray[np.int8]  # (n, m) dBm, or NOT_HEARD; C order
    off_wrist: NDArray[np.bool_]  # (n,) the watch said that it was charging or not worn

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Scans":
        return Scans(self.times[rows], self.access_points, self.rssi[rows], self.off_wrist[rows])


@dataclass(frozen=True, slots=True)
class Survey:
    """Scans in order of time, each labelled with the place where it was taken."""

    scans: Scans
    rooms: tuple[str, ...]  # (r,) as `room_name` spells them
    labels: NDArray[np.int16]  # (n,) indexes into `rooms`
    coordinates: NDArray[np.float64] | None = None  # (r, 2) metres, where places have them


@kernel()
def tabulate(
    counts: NDArray[np.int64], keys: NDArray[np.int64], dbm: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int8], int]:
    """Lay out k readings, `counts[i]` of them for scan i, as the `access_points` and `rssi` of `Scans`.

    Also counts the impossible readings, which are dropped. Of two readings of one access point in one scan,
    the stronger is kept.
    """
    usable = np.empty(len(dbm), np.bool_)
    dropped = 0
    for i in range(len(dbm)):
        silent = dbm[i] in NOT_HEARD_DBM
        usable[i] = not silent and WEAKEST_DBM <= dbm[i] <= STRONGEST_DBM
        dropped += not silent and not usable[i]
    access_points = np.unique(keys[usable])
    columns = np.searchsorted(access_points, keys)
    rssi = np.full((len(counts), len(access_points)), NOT_HEARD, np.int8)
    first = 0
    for scan, count in enumerate(counts):
        for i in range(first, first + count):
            if usable[i]:
                whole = round(dbm[i])
                if whole in NOT_HEARD_DBM:  # once written out, it would read as not heard
                    whole += 1 if dbm[i] > whole else -1
                rssi[scan, columns[i]] = max(rssi[scan, columns[i]], whole)
        first += count
    return access_points, rssi, dropped
