"""All that a watch sends, as arrays. An entry is a scan, or a sign of life: "alive, and not moved"."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import Scans

# The columns of `Entries.status`.
TIME = 0  # milliseconds since 1970
WATCH = 1
HEARD = 2  # how many access points, or NO_SCAN
DIGEST = 3  # of the readings: equal for scans that heard the same
CHARGING = 4  # UNSAID, YES or NO
WORN = 5
BATTERY = 6  # in 200ths, or NO_BATTERY
STEPS = 7  # a running count that resets, or NO_STEPS
STATUS_COLUMNS = 8

UNSAID, YES, NO = range(3)
NO_SCAN = NO_STEPS = -1
FULL_BATTERY, NO_BATTERY = 200, 255


@dataclass(frozen=True, slots=True)
class Entries:
    """n entries of one watch, in order of time."""

    scans: Scans  # a sign of life has a row too, in which nothing is heard; no model may be given it
    status: NDArray[np.int64]  # (n, STATUS_COLUMNS)

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Entries":
        return Entries(self.scans[rows], self.status[rows])

    def at(self, times: NDArray[np.int64]) -> "Entries":
        """The same, with other times."""
        status = self.status.copy()
        status[:, TIME] = times
        return Entries(replace(self.scans, times=times), status)
