"""Estimates to stays. Time comes from the clock, never from counting scans, and a long gap is no data."""

from dataclasses import dataclass
from datetime import time
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, SECOND, to_datetime
from hearthwatch.compiling import kernel
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.domain.stays import Stays
from hearthwatch.domain.timezones import within_hours

BURST = 30 * SECOND  # scans closer than this count once towards the cadence
SLOWEST_CADENCE = 30 * MINUTE  # Android's limit for an app in the background
GAP_IN_CADENCES = 2.5  # cadences: a stay survives one lost burst
SHORTEST_GAP = 5 * MINUTE  # a few failed scans in a row are normal, however fast the watch
SCAN_LENGTH = SECOND  # how long the last scan before a gap vouches for

# A state is these int64 values. The cadence is the median of the last five intervals between bursts.
_NEWEST, _SINCE, _PRESENCE, _BURST_START, _CADENCE, _INTERVALS = range(6)
_NEVER = -(2**62)
_FRESH = np.array([_NEVER] + [0] * 9, np.int64).tobytes()


class Segmented(NamedTuple):
    table: NDArray[np.int64]  # (k, 3) start, end, presence. The last is still open, and will be given again
    cadence: int | None  # milliseconds from one burst of scans to the next, once known
    state: bytes

    @property
    def stays(self) -> Stays:
        start, end, presence = self.table.T.copy()
        return Stays(start, end, presence.astype(np.int16))


@dataclass(frozen=True, slots=True)
class ChargingHabit:
    """Where and when a watch that cannot say so itself lies on its charger."""

    room: int
    start: time
    end: time
    timezone: str

    def applied(self, times: NDArray[np.int64], presence: NDArray[np.int16]) -> NDArray[np.int16]:
        """The presences, with that room as `off_wrist` during those local hours."""
        zone = ZoneInfo(self.timezone)
        marked = presence.copy()
        for scan in np.flatnonzero(presence == self.room):
            if within_hours(to_datetime(times[scan]).astimezone(zone).time(), self.start, self.end):
                marked[scan] = OFF_WRIST
        return marked


def segment(times: NDArray[np.int64], presence: NDArray[np.int16], state: bytes = b"") -> Segmented:
    """The stays that estimates in order of time make, from the stay that was open in `state` onwards."""
    carried, table = bytearray(state or _FRESH), np.empty((len(times) + 1, 3), np.int64)
    count, cadence = _segment(times, presence, carried, table)
    return Segmented(table[:count], cadence or None, bytes(carried))


def cadences_at(moments: NDArray[np.int64], times: NDArray[np.int64], state: bytes = b"") -> list[int | None]:
    """The cadence at each moment, if it is known. It is not before the first of these scans."""
    after_each = _cadences(times, np.frombuffer(bytearray(state or _FRESH), np.int64))
    found = np.r_[0, after_each][np.searchsorted(times, moments, "right")]
    return [cadence or None for cadence in found.tolist()]


@kernel()
def _segment(
    times: NDArray[np.int64], presence: NDArray[np.int16], carried: bytearray, table: NDArray[np.int64]
) -> tuple[int, int]:
    state = np.frombuffer(carried, np.int64)
    start, end, where = table[:, 0], table[:, 1], table[:, 2]
    last = -1
    if state[_NEWEST] != _NEVER:
        last = 0
        start[0], where[0] = state[_SINCE], state[_PRESENCE]
    for scan, now in enumerate(times):
        if now == state[_NEWEST]:  # another watch, at the same instant
            continue
        gap = now - state[_NEWEST] > max(SHORTEST_GAP, GAP_IN_CADENCES * state[_CADENCE])
        if gap or presence[scan] != where[last]:
            if last >= 0:
                end[last] = state[_NEWEST] + SCAN_LENGTH if gap else now
            last += 1
            start[last], where[last] = now, presence[scan]
        _take_scan(state, now)
    if last >= 0:
        end[last] = state[_NEWEST] + SCAN_LENGTH
        state[_SINCE], state[_PRESENCE] = start[last], where[last]
    return last + 1, state[_CADENCE]


@kernel()
def _cadences(times: NDArray[np.int64], state: NDArray[np.int64]) -> NDArray[np.int64]:
    cadences = np.empty(len(times), np.int64)
    for scan, now in enumerate(times):
        _take_scan(state, now)
        cadences[scan] = state[_CADENCE]
    return cadences


@kernel()
def _take_scan(state: NDArray[np.int64], now: int) -> None:
    if state[_NEWEST] == _NEVER:
        state[_BURST_START] = now
    elif now - state[_BURST_START] >= BURST:
        intervals = state[_INTERVALS:]
        for i in range(len(intervals) - 1):
            intervals[i] = intervals[i + 1]
        intervals[-1] = min(now - state[_BURST_START], SLOWEST_CADENCE)
        state[_BURST_START] = now
        state[_CADENCE] = 0
        for interval in intervals:  # the median: the longest that most of them reach
            reaching = 0
            for other in intervals:
                reaching += other >= interval
            if 2 * reaching > len(intervals):
                state[_CADENCE] = max(state[_CADENCE], interval)
    state[_NEWEST] = now
