"""Robust statistics over past days, in which NaN is a day that was not measured."""

import math

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.rhythm.circadian import Series
from hearthwatch.rhythm.summary import SLOT_MINUTES, SLOTS

LEARNING_DAYS = 14  # two of each weekday
COVERED = 0.7  # of a part of the day, for what happened in it to be compared


def quantiles(values: Series, *shares: float) -> Series:
    """(shares, columns) of (days, columns); NaN for a column without values. `nanquantile` is far slower."""
    ordered = np.array(values.T, np.float64, order="C")
    ordered.sort()  # NaN goes last
    return _interpolated(ordered, np.array(shares))


@kernel()
def _interpolated(ordered: Series, shares: Series) -> Series:
    found = np.empty((len(shares), len(ordered)))
    for column, values in enumerate(ordered):
        last = len(values) - 1
        while last and math.isnan(values[last]):
            last -= 1
        for row, share in enumerate(shares):
            below = int(share * last)
            low, high = values[below], values[min(below + 1, last)]
            found[row, column] = low + (share * last - below) * (high - low)
    return found


@kernel()
def within(by_slot: NDArray[np.uint8], start: int, end: int) -> Series:
    """Each date's total between two times of day (minutes). One that spans midnight belongs to its end."""
    first, last = start // SLOT_MINUTES % SLOTS, (end - 1) // SLOT_MINUTES % SLOTS + 1
    totals = np.empty(len(by_slot))
    for date in range(len(by_slot)):
        total = 0
        for slot in range(first if first < last else 0, last):
            total += by_slot[date, slot]
        for slot in range(first if first >= last and date else SLOTS, SLOTS):
            total += by_slot[date - 1, slot]
        totals[date] = total
    return totals


def covered_minutes(covered: NDArray[np.uint8], start: int, end: int) -> Series:
    """Each date's minutes with data between two times of day, or NaN if they are too few."""
    minutes = within(covered, start, end)
    minutes[minutes < COVERED * ((end - start) % (24 * 60))] = np.nan
    return minutes
