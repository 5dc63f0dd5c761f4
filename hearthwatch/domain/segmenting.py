"""Estimates to stays. Time comes from the clock, never from counting scans, and a long gap is no data."""

from dataclasses import dataclass
from datetime import time
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import HOUR, MINUTE, SECOND, to_datetime
from hearthwatch.compiling import kernel
from hearthwatch.domain.evidence import FRESH_SCAN, PACED, SCORED, SIGN, TAKEN_OFF, VOUCHES
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.domain.stays import Stays
from hearthwatch.domain.timezones import within_hours

BURST = 30 * SECOND  # scans closer than this count once towards the cadence
SLOWEST_CADENCE = 30 * MINUTE  # Android's limit for an app in the background
GAP_IN_CADENCES = 2.5  # cadences: a stay survives one lost burst
SHORTEST_GAP = 5 * MINUTE  # a few failed scans in a row are normal, however fast the watch
SCAN_LENGTH = SECOND  # how long the last scan before a gap vouches for

# A watch at rest may send only signs of life, at a pace of their own: its pulse.
SHORTEST_GAP_BEFORE_SIGN = 15 * MINUTE  # "not moved" speaks for the time before it
FIRST_PULSE = 10 * MINUTE  # until it is known: the slowest that care watches are known to have
PULSE_MEMORY = 12 * HOUR  # without a sign of life, after which the watch is taken to send none

# A state is these int64 values. A pace is when the last burst began, the median of the last five intervals
# between bursts, and those intervals.
_NEWEST, _SINCE, _PRESENCE, _ENTRIES_PACE = range(4)
_BURST_START, _MEDIAN, _INTERVALS, _PACE_LENGTH = 0, 1, 2, 7
_PLACE = _ENTRIES_PACE + _PACE_LENGTH  # where the last scan of a worn watch was
_SIGNS_PACE = _PLACE + 1
_NEVER = -(2**62)
_NOWHERE = -(2**15)
_NO_PACE = [_NEVER] + [0] * (_PACE_LENGTH - 1)
_FRESH = np.array([_NEVER, 0, 0, *_NO_PACE, _NOWHERE, *_NO_PACE], np.int64).tobytes()


class Segmented(NamedTuple):
    # (k, 4) start, end, presence, and the cadence at the start or else 0. The last is still open, and will be
    # given again.
    table: NDArray[np.int64]
    cadence: int | None  # milliseconds from one burst of entries to the next, once known
    state: bytes

    @property
    def stays(self) -> Stays:
        start, end, presence, _ = self.table.T.copy()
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
    return segment_entries(times, np.full(len(times), FRESH_SCAN, np.uint8), presence, None, state)


def segment_entries(
    times: NDArray[np.int64],
    marks: NDArray[np.uint8],
    presence: NDArray[np.int16],
    habit: ChargingHabit | None,
    state: bytes,
) -> Segmented:
    """As `segment`, for entries as `weigh` marked them. `presence` is of those that are marked as scored."""
    carried = bytearray(state + _FRESH[len(state) :])  # a state from before signs of life is shorter
    lived, table = np.empty(len(times), np.int16), np.empty((len(times) + 1, 4), np.int64)
    _carry_place(marks, presence, carried, lived)
    if habit is not None:
        lived = habit.applied(times, lived)
    count, cadence = _segment(times, marks, lived, carried, table)
    return Segmented(table[:count], cadence or None, bytes(carried))


@kernel()
def _carry_place(
    marks: NDArray[np.uint8], presence: NDArray[np.int16], carried: bytearray, lived: NDArray[np.int16]
) -> None:
    """Give each entry a presence: a sign of life is where the last scan was, if there has been one."""
    state = np.frombuffer(carried, np.int64)
    if state[_PLACE] == _NOWHERE and state[_NEWEST] != _NEVER and state[_PRESENCE] != OFF_WRIST:
        state[_PLACE] = state[_PRESENCE]
    scan = 0
    for i, mark in enumerate(marks):
        where = state[_PLACE]
        if mark & SCORED:
            where = presence[scan]
            scan += 1
            if where != OFF_WRIST:
                state[_PLACE] = where
        lived[i] = _NOWHERE if not mark & VOUCHES else OFF_WRIST if mark & TAKEN_OFF else where


@kernel()
def _segment(
    times: NDArray[np.int64],
    marks: NDArray[np.uint8],
    lived: NDArray[np.int16],
    carried: bytearray,
    table: NDArray[np.int64],
) -> tuple[int, int]:
    state = np.frombuffer(carried, np.int64)
    start, end, where, cadence = table[:, 0], table[:, 1], table[:, 2], table[:, 3]
    last = -1
    if state[_NEWEST] != _NEVER:
        last = 0
        start[0], where[0], cadence[0] = state[_SINCE], state[_PRESENCE], 0
    for i, taken in enumerate(times):
        if lived[i] == _NOWHERE or taken == state[_NEWEST]:  # another watch, at the same instant
            continue
        now = max(taken, state[_NEWEST])  # one that a sign of life overtook counts from that sign on
        gap = _take_entry(state, now, marks[i])
        if gap or lived[i] != where[last]:
            if last < 0 or start[last] < now:
                if last >= 0:
                    end[last] = state[_NEWEST] + SCAN_LENGTH if gap else now
                last += 1
            start[last], where[last], cadence[last] = now, lived[i], _cadence(state)
        state[_NEWEST] = now
    if last >= 0:
        end[last] = state[_NEWEST] + SCAN_LENGTH
        state[_SINCE], state[_PRESENCE] = start[last], where[last]
    return last + 1, _cadence(state)


@kernel()
def _take_entry(state: NDArray[np.int64], now: int, mark: int) -> bool:
    """Count it towards the paces, and say whether a gap comes before it."""
    pulse = state[_SIGNS_PACE:]
    if pulse[_MEDIAN] and now - pulse[_BURST_START] > PULSE_MEMORY:
        pulse[_BURST_START], pulse[_MEDIAN] = _NEVER, 0
    if mark & SIGN and not pulse[_MEDIAN]:
        pulse[_MEDIAN:] = FIRST_PULSE
    shortest = SHORTEST_GAP_BEFORE_SIGN if mark & SIGN else SHORTEST_GAP
    gap = now - state[_NEWEST] > max(shortest, GAP_IN_CADENCES * _cadence(state))
    if mark & PACED:
        _keep_pace(state[_ENTRIES_PACE:_PLACE], now)
    if mark & SIGN:
        _keep_pace(pulse, now)
    return bool(gap)


@kernel()
def _cadence(state: NDArray[np.int64]) -> int:
    """How long the watch may well take to be heard again: one that is moving can come to rest."""
    return int(max(state[_ENTRIES_PACE + _MEDIAN], state[_SIGNS_PACE + _MEDIAN]))


@kernel()
def _keep_pace(pace: NDArray[np.int64], now: int) -> None:
    if pace[_BURST_START] == _NEVER:
        pace[_BURST_START] = now
    elif now - pace[_BURST_START] >= BURST:
        intervals = pace[_INTERVALS:]
        for i in range(len(intervals) - 1):
            intervals[i] = intervals[i + 1]
        intervals[-1] = min(now - pace[_BURST_START], SLOWEST_CADENCE)
        pace[_BURST_START], pace[_MEDIAN] = now, 0
        for interval in intervals:  # the median: the longest that most of them reach
            reaching = 0
            for other in intervals:
                reaching += other >= interval
            if 2 * reaching > len(intervals):
                pace[_MEDIAN] = max(pace[_MEDIAN], interval)
