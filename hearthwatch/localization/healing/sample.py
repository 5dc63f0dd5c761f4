"""A bounded sample of scans from as many places as possible, since a night in bed shows only one."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD

MOST_SCANS = 48
MOST_STRANGERS = 16  # the loudest are kept
FAINT_DBM = -90  # below this, being heard or missed is chance, and does not make a place new
FLOOR_DBM = -101  # from which a stranger's loudness is counted
NEW_PLACE_DB = 4.0  # root mean square by which a scan must differ from every other: more than a watch at rest


class Sample(msgspec.Struct, frozen=True, array_like=True):
    """n scans in order of time, of a model's m access points and then c strangers."""

    keys: tuple[int, ...] = ()  # (c,) of the strangers
    cells: bytes = b""

    def readings(self, known: int) -> NDArray[np.int8]:
        """(n, m + c) dBm, given m."""
        return np.frombuffer(self.cells, np.int8).reshape(-1, known + len(self.keys))

    def with_scan(self, scan: NDArray[np.int8], strangers: dict[int, int]) -> Self | None:
        """The sample with one more scan, or None if that adds nothing. `strangers` is dBm by key."""
        known, before = len(scan), self.readings(len(scan))
        keys = [*self.keys, *(key for key in strangers if key not in self.keys)]
        rows = np.full((len(before) + 1, known + len(keys)), NOT_HEARD, np.int8)
        rows[:-1, : before.shape[1]] = before
        rows[-1, :known], rows[-1, known:] = scan, [strangers.get(key, NOT_HEARD) for key in keys]

        levels = np.maximum(rows.astype(np.float64) - FAINT_DBM, 0)
        loudness = (np.maximum(rows[:, known:] - np.float64(FLOOR_DBM), 0) ** 4).sum(axis=0)
        loudest = np.sort(
            np.argsort(-loudness, kind="stable")[: min(MOST_STRANGERS, np.count_nonzero(loudness))]
        )
        columns = np.concatenate([np.arange(known), known + loudest])
        rows, apart = rows[:, columns], _distances(levels[:, columns])
        if apart[-1].min() < NEW_PLACE_DB:
            return None
        if len(rows) > MOST_SCANS:
            if apart[-1].min() == apart.min():
                return None
            rows = np.delete(rows, apart.min(axis=1).argmin(), axis=0)
        return type(self)(tuple(keys[i] for i in loudest), rows.tobytes())


def _distances(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, n) root mean square differences, over as many access points as two scans hear on average."""
    squares, heard = (levels**2).sum(axis=1), np.count_nonzero(levels, axis=1)
    apart = (squares + squares[:, None] - 2 * levels @ levels.T) / np.maximum((heard + heard[:, None]) / 2, 1)
    np.fill_diagonal(apart, np.inf)
    return np.asarray(np.sqrt(apart))
