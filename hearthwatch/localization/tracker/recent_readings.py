"""Each access point's last few readings, and what they say about the next scan.

Signal at one spot is strongly autocorrelated, so a scan that differs from the window before it means
movement. The same traces show which readings to ignore: those that a scanner repeats from its cache, and
those of access points that have died or been moved.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.state import TRACE, Record, Records, step

IGNORED = 127  # in place of a reading: neither heard nor missed
FLOOR_DBM = -100  # about the least that receivers report

JITTER_DB = 4.0  # between scans by a watch at rest
RESTING_CHANGE = 0.6  # a scan's change up to this is jitter
STALE_CHANGE = 1.0  # a live reading would have moved by the time that the others have moved this far
DEAD_MISSES = 20.0
STRONG_DBM = -75  # above this a scan hardly ever misses an access point that works
MISSES_PER_STRONG_DB = 0.5
STRAY_DB = 8.0  # a reading further than this from its spot's is not that spot's
STRAY_SECONDS = 1200.0  # of walking, over which strays are averaged; most of a day for a usual resident
MOVED_STRAYS = 0.5  # an access point that strays more often than this has been moved

_TICKS = 10  # the counters are bytes, in tenths
_MOST_TICKS = 255
_STEPS_A_DB = 128  # of a level
_NEVER_HEARD = NOT_HEARD * _STEPS_A_DB
_WHOLE_SHARE = 65_535


@step
def start(traces: Records) -> None:
    for trace in traces:
        trace.last, trace.level = NOT_HEARD, _NEVER_HEARD


@step
def repeats(traces: Records, scan: NDArray[np.int8]) -> bool:
    """Whether the scan equals the one before in every reading."""
    same = 0
    for i in range(len(scan)):
        same += scan[i] == traces[i].last
    return same == len(scan)


@step
def is_stale(trace: Record) -> bool:
    return bool(trace.stuck > STALE_CHANGE * _TICKS)


@step
def is_dead(trace: Record) -> bool:
    return bool(trace.missed > DEAD_MISSES * _TICKS)


@step
def has_moved(trace: Record) -> bool:
    return bool(trace.strayed > MOVED_STRAYS * _WHOLE_SHARE)


@step
def follow(traces: Records, window: NDArray[np.int8], trusted: NDArray[np.int8]) -> tuple[float, int]:
    """Take in the last scan of an (S, m) window, and copy it to `trusted`, less what is stale, dead or moved.

    Returns its change, the mean of log(1 + (difference / jitter)²), and the number of readings behind that.
    The difference is from the access point's level: its mean over the window before.
    """
    scan, product, compared = window[-1], 1.0, 0
    for i in range(len(scan)):
        trace = traces[i]
        if scan[i] != NOT_HEARD and trace.level == _NEVER_HEARD:  # a first reading is no movement
            trace.level = scan[i] * _STEPS_A_DB
        if scan[i] != NOT_HEARD and (scan[i] != trace.last or not is_stale(trace)):
            product *= 1 + ((scan[i] - trace.level / _STEPS_A_DB) / JITTER_DB) ** 2
            compared += 1
    change = math.log(product) / max(compared, 1)

    moved = int(max(change - RESTING_CHANGE, 0.0) * _TICKS + 0.5)
    for i in range(len(scan)):
        trace = traces[i]
        if scan[i] == NOT_HEARD:
            trusted[i] = IGNORED if is_dead(trace) or has_moved(trace) else NOT_HEARD
        else:
            trace.stuck = min(trace.stuck + moved, _MOST_TICKS) if scan[i] == trace.last else 0
            trace.level = _level(window, i)
            trace.missed = 0
            trusted[i] = IGNORED if is_stale(trace) or has_moved(trace) else scan[i]
        trace.last = scan[i]
    return change, compared


@step
def _level(window: NDArray[np.int8], access_point: int) -> int:
    """The mean of an access point's readings in a window whose last scan heard it."""
    total = heard = 0
    for scan in range(len(window)):
        if window[scan, access_point] != NOT_HEARD:
            total += window[scan, access_point]
            heard += 1
    return int(total * _STEPS_A_DB / heard)


@step
def count_miss(trace: Record, chance: float) -> None:
    """Note that an access point went unheard where it had this chance of being heard."""
    misses = chance * (1 + MISSES_PER_STRONG_DB * max(trace.level / _STEPS_A_DB - STRONG_DBM, 0))
    trace.missed = min(trace.missed + int(misses * _TICKS), _MOST_TICKS)


@step
def count_stray(trace: Record, difference: float, walked: float) -> None:
    """Note how far a reading lay from its spot's, during so many seconds of walking."""
    strayed = _WHOLE_SHARE * (abs(difference) > STRAY_DB)
    trace.strayed += int((strayed - trace.strayed) * walked / STRAY_SECONDS)


def follow_survey(rssi: NDArray[np.int8], window: int) -> tuple[NDArray[np.int8], NDArray[np.float64]]:
    """(n, m) trusted readings and (n,) changes, so that training sees scans as tracking will."""
    trusted, changes = np.empty(rssi.shape, np.int8), np.empty(len(rssi))
    _follow_all(np.zeros(rssi.shape[1], TRACE), np.ascontiguousarray(rssi), window, trusted, changes)
    return trusted, changes


@kernel(nogil=True)
def _follow_all(
    traces: Records,
    rssi: NDArray[np.int8],
    window: int,
    trusted: NDArray[np.int8],
    changes: NDArray[np.float64],
) -> None:
    start(traces)
    for scan in range(len(rssi)):
        changes[scan] = follow(traces, rssi[max(scan + 1 - window, 0) : scan + 1], trusted[scan])[0]
