"""Each access point's last few readings, and what they say about the next scan.

Signal at one spot is strongly autocorrelated, so a scan that differs from the window before it means
movement. The same traces show which readings to ignore: those that a scanner repeats from its cache, and
those of access points that have died or been moved.

Loops over access points choose between values instead of branching, so that they compile to vector code.
"""

import math

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.state import TRACE_BYTES, Floats, Traces, light_step, open_traces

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

# A trace beyond one of these is stale, dead or moved.
MOST_STUCK = int(STALE_CHANGE * _TICKS)
MOST_MISSED = int(DEAD_MISSES * _TICKS)
MOST_STRAYED = int(MOVED_STRAYS * _WHOLE_SHARE)


@light_step
def start(traces: Traces) -> None:
    traces.last.fill(NOT_HEARD)
    traces.level.fill(_NEVER_HEARD)


@light_step
def repeats(traces: Traces, scan: NDArray[np.int8]) -> bool:
    """Whether the scan equals the one before in every reading."""
    for i in range(len(scan)):  # noqa: SIM110, since numba has no generator expressions
        if scan[i] != traces.last[i]:
            return False
    return True


@light_step
def follow(
    traces: Traces, window: NDArray[np.int8], trusted: NDArray[np.int8], sums: Floats
) -> tuple[float, int]:
    """Take in the last scan of an (S, m) window, and copy it to `trusted`, less what is stale, dead or moved.

    Returns its change, the mean of log(1 + (difference / jitter)²), and the number of readings behind that.
    The difference is from the access point's level: its mean over the window before. `sums` is (2, m) space.
    """
    level, strayed, last, stuck, missed = traces
    scan, product, compared = window[-1], 1.0, 0
    for i in range(len(scan)):
        is_live = (scan[i] != NOT_HEARD) & ((scan[i] != last[i]) | (stuck[i] <= MOST_STUCK))
        jitters = (float32(scan[i]) - float32(level[i]) / float32(_STEPS_A_DB)) / float32(JITTER_DB)
        product *= 1.0 + np.float64(jitters * jitters * float32(is_live & (level[i] != _NEVER_HEARD)))
        compared += is_live
    change = math.log(product) / max(compared, 1)

    moved = int(max(change - RESTING_CHANGE, 0.0) * _TICKS + 0.5)
    for i in range(len(scan)):
        still_stuck = min(stuck[i] + moved, _MOST_TICKS) * (scan[i] == last[i])
        stuck[i] = stuck[i] if scan[i] == NOT_HEARD else still_stuck
    for i in range(len(scan)):
        missed[i] *= scan[i] == NOT_HEARD
        last[i] = scan[i]
    for i in range(len(scan)):
        is_stale = (scan[i] != NOT_HEARD) & (stuck[i] > MOST_STUCK)
        trusted[i] = (
            IGNORED if is_stale | (missed[i] > MOST_MISSED) | (strayed[i] > MOST_STRAYED) else scan[i]
        )
    _average(window, sums, level)
    return change, compared


@light_step
def _average(window: NDArray[np.int8], sums: Floats, level: NDArray[np.int16]) -> None:
    """Write the mean over the window of each access point that its last scan heard."""
    total, count, scan = sums[0], sums[1], window[-1]
    sums.fill(0)
    for row in range(len(window)):
        for i in range(len(scan)):
            heard = float32(window[row, i] != NOT_HEARD)
            total[i] += heard * float32(window[row, i])
            count[i] += heard
    for i in range(len(scan)):
        mean = total[i] * float32(_STEPS_A_DB) / (count[i] + float32(count[i] == 0))
        heard = float32(scan[i] != NOT_HEARD)
        level[i] = np.int32(heard * mean + (float32(1) - heard) * float32(level[i]))


@light_step
def count_misses(traces: Traces, means: Floats, chances: Floats, least_dbm: float) -> None:
    """Note what the last scan missed of a spot's access points, of those that it hears above `least_dbm`."""
    level, _, last, _, missed = traces
    for i in range(len(last)):
        strong_db = max(float32(level[i]) / float32(_STEPS_A_DB) - float32(STRONG_DBM), float32(0))
        ticks = chances[i] * (float32(_TICKS) + float32(_TICKS * MISSES_PER_STRONG_DB) * strong_db)
        ticks *= float32((last[i] == NOT_HEARD) & (means[i] > float32(least_dbm)))
        missed[i] = np.int32(min(float32(missed[i]) + ticks, float32(_MOST_TICKS)))


@light_step
def count_strays(traces: Traces, means: Floats, offset: float, walked: float) -> None:
    """Note which of the last scan's readings lay far from a spot's, during so many seconds of walking."""
    _, strayed, last, _, _ = traces
    for i in range(len(last)):
        strays = abs(float32(last[i]) - float32(offset) - means[i]) > float32(STRAY_DB)
        rate = float32(walked / STRAY_SECONDS) * float32(last[i] != NOT_HEARD)
        strayed[i] += np.int32((float32(_WHOLE_SHARE) * float32(strays) - float32(strayed[i])) * rate)


def trusted_readings(rssi: NDArray[np.int8], window: int) -> NDArray[np.int8]:
    """A survey's (n, m) readings as tracking would trust them."""
    trusted = np.empty(rssi.shape, np.int8)
    _follow_all(np.ascontiguousarray(rssi), window, trusted)
    return trusted


@kernel(nogil=True)
def _follow_all(rssi: NDArray[np.int8], window: int, trusted: NDArray[np.int8]) -> None:
    m = rssi.shape[1]
    traces, sums = open_traces(np.zeros(m * TRACE_BYTES, np.uint8)), np.empty((2, m), float32)
    start(traces)
    for scan in range(len(rssi)):
        follow(traces, rssi[max(scan + 1 - window, 0) : scan + 1], trusted[scan], sums)
