"""The passes over a day's stays.

`slots` holds the local half-hour of the clock for each half-hour from `midnight` on.
"""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.presence import AWAY, UNKNOWN
from hearthwatch.domain.records import Record, Records
from hearthwatch.rhythm import stay_clocks
from hearthwatch.rhythm.places import IN_BATHROOM, IN_BEDROOM, NO_DATA, NOT_WORN, UNSURVEYED
from hearthwatch.rhythm.profile import LIMIT_STEP, MOST_STEPS
from hearthwatch.rhythm.stay_clocks import CLOCKS, FLICKER
from hearthwatch.rhythm.summary import SLOT_MINUTES, SLOTS

Integers = NDArray[np.int64]

SLOT = SLOT_MINUTES * MINUTE
UNBROKEN = 10 * MINUTE  # a longer gap may hide a change of room, or a visit
# What a minute adds to the evidence for the night's rest, where a minute in the bedroom adds 1.
UP_WEIGHT = -2.0  # going back to bed continues the night only if it lasts twice as long as being up did
OFF_WRIST_WEIGHT = 0.5  # many charge their watch at night, and some by day
NO_DATA_WEIGHT = 0.1


@kernel()
def without_brief_away(start: Integers, end: Integers, presence: NDArray[np.int16]) -> Integers:
    """The presences, with a flicker of `away` as part of the stay before it: a scan had missed the home."""
    lived = presence.astype(np.int64)
    for i in range(1, len(start)):
        if lived[i] == AWAY and end[i] - start[i] <= FLICKER and start[i] == end[i - 1]:
            lived[i] = lived[i - 1]
    return lived


@kernel()
def minutes_by_slot(
    start: Integers, end: Integers, presence: Integers, columns: int, midnight: int, slots: Integers
) -> NDArray[np.float64]:
    """(SLOTS, columns): the minutes of each presence."""
    minutes = np.zeros((SLOTS, columns))
    for i in range(len(start)):
        for piece in range(max(start[i] - midnight, 0) // SLOT, -((midnight - end[i]) // SLOT)):
            edge = midnight + piece * SLOT
            minutes[slots[piece], presence[i]] += (min(end[i], edge + SLOT) - max(start[i], edge)) / MINUTE
    return minutes


@kernel()
def visits(
    start: Integers, end: Integers, presence: Integers
) -> tuple[Integers, Integers, NDArray[np.bool_]]:
    """Each visit's first and last stay, and whether it began with a change of room at home."""
    first, last = np.empty(len(start), np.int64), np.empty(len(start), np.int64)
    changed, count, before = np.empty(len(start), np.bool_), 0, -1
    for i in range(len(start)):
        if presence[i] == UNKNOWN and end[i] - start[i] <= UNBROKEN:
            continue
        unbroken = before >= 0 and start[i] - end[before] <= UNBROKEN
        if not unbroken or presence[i] != presence[before]:
            first[count], changed[count] = i, unbroken and min(presence[i], presence[before]) >= UNKNOWN
            count += 1
        last[count - 1] = before = i
    return first[:count], last[:count], changed[:count]


@kernel()
def entropy(presence: Integers, changed: NDArray[np.bool_], presences: int) -> float:
    """Bits of uncertainty about the next room, given this one."""
    pairs, departures, changes = np.zeros((presences, presences)), np.zeros(presences), 0
    for i in range(len(presence)):
        if changed[i]:
            pairs[presence[i - 1], presence[i]] += 1
            departures[presence[i - 1]] += 1
            changes += 1
    bits = 0.0
    for source in range(presences):
        for count in pairs[source]:
            bits += count / changes * np.log2(departures[source] / count) if count else 0
    return bits


@kernel()
def summarise_clocks(
    start: Integers,
    end: Integers,
    presence: Integers,
    place: Integers,
    midnight: int,
    slots: Integers,
    out: Records,
) -> None:
    """Fill a summary with what the live rules would have seen: moves, visits, and how long stays lasted."""
    summary, state = out[0], np.zeros(1, CLOCKS)[0]
    for i in range(len(start)):
        if stay_clocks.take_stay(state, start[i], end[i], presence[i], place[i]) and start[i] >= midnight:
            slot = slots[(start[i] - midnight) // SLOT]
            summary["moves"][slot] += stay_clocks.count_move(state)
            summary["visits"][slot] += place[i] == IN_BATHROOM
        if presence[i] == state["presence"]:
            _note(summary, place[i], start[i], end[i], stay_clocks.lasted(state), midnight, slots)
        elif place[i] == UNSURVEYED:
            _note(summary, UNSURVEYED, start[i], end[i], state["adrift"], midnight, slots)
        main, lasted = stay_clocks.mostly(state)
        if lasted:
            _note(summary, main, start[i], end[i], lasted, midnight, slots)
        resumed = start[i + 1] if i + 1 < len(start) else midnight + len(slots) * SLOT
        if resumed > end[i]:
            _note(summary, NO_DATA, end[i], resumed, resumed - end[i], midnight, slots)


@kernel()
def _note(
    summary: Record, place: int, start: int, end: int, lasted: int, midnight: int, slots: Integers
) -> None:
    """A clock that ran from `start`, and showed `lasted` at `end`."""
    for piece in range(max(start - midnight, 0) // SLOT, -((midnight - end) // SLOT)):
        then = lasted - max(end - midnight - (piece + 1) * SLOT, 0)
        hour = slots[piece] * SLOT_MINUTES // 60
        summary.lasted[place, hour] = max(
            summary.lasted[place, hour], min(-(-then // LIMIT_STEP), MOST_STEPS)
        )


@kernel()
def main_rest(start: Integers, end: Integers, place: Integers, earliest: int, latest: int) -> tuple[int, int]:
    """The run of stays between two times with the most evidence of rest, by Kadane's algorithm.

    Its ends are the end of the stay before it and the start of the stay after it: indexes, or (-1, -1).
    """
    best, span = 0.0, (-1, -1)
    total, first = 0.0, 0
    for i in range(len(start)):
        if i:
            total += NO_DATA_WEIGHT * max(min(start[i], latest) - max(end[i - 1], earliest), 0)
            if total > best:
                best, span = total, (first, i)
        weight = 1.0 if place[i] == IN_BEDROOM else OFF_WRIST_WEIGHT if place[i] == NOT_WORN else UP_WEIGHT
        total += weight * max(min(end[i], latest) - max(start[i], earliest), 0)
        if total <= 0:
            total, first = 0.0, i + 1
        elif total > best:
            best, span = total, (first, i + 1)
    return span
