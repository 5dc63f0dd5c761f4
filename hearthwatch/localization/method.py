"""What every localization method takes and gives. The stream, the jobs and `locate` know no more of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.scans import NOT_HEARD, Scans

# Settling works in blocks of the clock. A scan is smoothed over the rest of its block and all of the next,
# so it looks at most ten minutes ahead, and its answer does not depend on where a run began or ended.
SETTLING_BLOCK = 5 * MINUTE

FRESH_STATE = b""  # the state of a resident before any scan


class EarlierScans(NamedTuple):
    """The k scans that the window holds, oldest first, as the bytes of their arrays."""

    times: bytes = b""
    rssi: bytes = b""


_NO_EARLIER_SCANS = EarlierScans()


@dataclass(slots=True)  # not frozen, which would cost every upload a microsecond at each stage
class Readings:
    """n scans in order of time (ties allowed), seen through a model's m access points."""

    times: NDArray[np.int64]  # (n,) milliseconds since 1970
    rssi: NDArray[np.int8]  # (n, m) dBm, or NOT_HEARD
    strangers: NDArray[np.int16]  # (n,) how many access points were heard that the model does not know
    off_wrist: NDArray[np.bool_]  # (n,)
    first_stranger: NDArray[np.int64]  # (n,) where those strangers begin in the next
    stranger_pool: NDArray[np.int64]  # each is a key and a reading: see `stranger_key` and `stranger_dbm`
    earlier: EarlierScans = _NO_EARLIER_SCANS  # from `slide_window`; a selection of rows has none

    def series(self) -> NDArray[np.int8]:
        """(k + n, m) the earlier scans and then these. A scan's window is the S rows that end with it."""
        cells = bytearray(self.earlier.rssi + self.rssi.tobytes())
        return np.ndarray(
            (len(self.earlier.times) // 8 + len(self.times), self.rssi.shape[1]), np.int8, cells
        )

    def series_times(self) -> NDArray[np.int64]:
        """(k + n,) the times of `series`."""
        return np.concatenate([np.frombuffer(self.earlier.times, np.int64), self.times])

    def strangers_of(self, scan: int) -> dict[int, int]:
        """dBm by key."""
        heard = self.stranger_pool[self.first_stranger[scan] :][: self.strangers[scan]]
        return {stranger_key(stranger): stranger_dbm(stranger) for stranger in heard.tolist()}

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Readings":
        return Readings(
            self.times[rows],
            self.rssi[rows],
            self.strangers[rows],
            self.off_wrist[rows],
            self.first_stranger[rows],
            self.stranger_pool,
        )


@dataclass(frozen=True, slots=True)
class Estimates:
    """One answer for each of n scans."""

    presence: NDArray[np.int16]  # (n,) see `hearthwatch.domain.presence`
    probability: NDArray[np.float32]  # (n,) of that presence
    scores: NDArray[np.float32]  # (n, r) each room's probability
    radio_changed: NDArray[np.bool_]  # (n,) the model no longer fits the home: it needs a new survey


class Model(Protocol):
    """A home's radio model. It is immutable: whatever adapts to a resident is in the state.

    A state is a bounded string of bytes that only the model that made it can read. However a series of scans
    is cut into calls, the answers are the same to the bit. Its attribute `window`, if it has one, is the S
    that its readings are windowed with.
    """

    @property
    def method(self) -> str: ...

    @property
    def rooms(self) -> tuple[str, ...]: ...

    @property
    def access_points(self) -> NDArray[np.int64]:
        """(m,) keys, ascending."""

    @property
    def coordinates(self) -> NDArray[np.float64] | None:
        """(r, 2) metres, where the survey had them."""

    def parameters(self) -> Mapping[str, NDArray[Any]]:
        """The rest of what a model file must hold."""

    def live(self, state: bytes, readings: Readings) -> tuple[Estimates, bytes]:
        """Estimates that use only the past, and the state after the last scan."""

    def settled(self, state: bytes, readings: Readings, final: int) -> tuple[Estimates, bytes]:
        """Smoothed estimates for every scan, and the state after the first `final` of them.

        The caller cuts at the start of a settling block, and gives the remaining scans again next time.
        """


def settled_until(newest: int) -> int:
    """The time before which no scan later than `newest` can change a settled estimate."""
    return (newest // SETTLING_BLOCK - 1) * SETTLING_BLOCK


def permille(probability: NDArray[np.float32]) -> NDArray[np.int16]:
    """Probabilities in thousandths, as they are both stored and printed."""
    thousandths = np.empty(len(probability), np.int16)
    _permille(probability, thousandths)
    return thousandths


def align(scans: Scans, access_points: NDArray[np.int64]) -> Readings:
    """The scans with a column for each of `access_points`, in the order in which they were given."""
    count = len(scans.times)
    rssi = np.empty((count, len(access_points)), np.int8)
    strangers, firsts = np.empty(count, np.int16), np.empty(count, np.int64)
    pool = _align(scans.access_points, scans.rssi, access_points, rssi, strangers, firsts)
    return Readings(scans.times, rssi, strangers, scans.off_wrist, firsts, pool)


def join(parts: Sequence[Readings]) -> Readings:
    """One or more readings of the same access points, end to end."""
    starts = accumulate((len(part.stranger_pool) for part in parts), initial=0)
    return Readings(
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.rssi for part in parts]),
        np.concatenate([part.strangers for part in parts]),
        np.concatenate([part.off_wrist for part in parts]),
        np.concatenate([part.first_stranger + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.stranger_pool for part in parts]),
    )


@kernel()
def stranger_key(stranger: int) -> int:
    return stranger >> 8


@kernel()
def stranger_dbm(stranger: int) -> int:
    return -(stranger & 0xFF)


@kernel()
def _permille(probability: NDArray[np.float32], thousandths: NDArray[np.int16]) -> None:
    for i in range(len(probability)):
        thousandths[i] = np.rint(probability[i] * np.float32(1000))


@kernel()
def _align(
    heard: NDArray[np.int64],
    dbm: NDArray[np.int8],
    known: NDArray[np.int64],
    rssi: NDArray[np.int8],
    strangers: NDArray[np.int16],
    firsts: NDArray[np.int64],
) -> NDArray[np.int64]:
    """Fill the last three arrays, and give the pool of strangers."""
    columns = np.searchsorted(known, heard)
    for i in range(len(heard)):
        if columns[i] == len(known) or known[columns[i]] != heard[i]:
            columns[i] = -1
    rssi[:] = NOT_HEARD
    strangers[:] = 0
    for scan in range(len(dbm)):
        for i in range(len(heard)):
            if columns[i] >= 0:
                rssi[scan, columns[i]] = dbm[scan, i]
            elif dbm[scan, i] != NOT_HEARD:
                strangers[scan] += 1
    pool, filled = np.empty(strangers.sum(), np.int64), 0
    for scan in range(len(dbm)):
        firsts[scan] = filled
        for i in range(len(heard) if strangers[scan] else 0):
            if columns[i] < 0 and dbm[scan, i] != NOT_HEARD:
                pool[filled] = heard[i] << 8 | -np.int64(dbm[scan, i])
                filled += 1
    return pool
