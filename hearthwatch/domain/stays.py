"""Stays as arrays: the form that files, the store, the simulator and the rhythm code share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Stays:
    """n unbroken presences, in order and never overlapping. Time between two of them is no data."""

    start: NDArray[np.int64]  # (n,) milliseconds since 1970
    end: NDArray[np.int64]  # (n,) exclusive
    presence: NDArray[np.int16]  # (n,) see `hearthwatch.domain.presence`

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Stays":
        return Stays(self.start[rows], self.end[rows], self.presence[rows])

    def until(self, time: int) -> "Stays":
        """As they would have been known at that time."""
        begun = self[: self.start.searchsorted(time)]
        return Stays(begun.start, np.minimum(begun.end, time), begun.presence)
