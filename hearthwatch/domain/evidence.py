"""What each entry proves, before any model sees it: where the resident is, that they are still, or nothing.

Live and settled stays both go through `weigh`, whose answers do not depend on where the entries are cut.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.entries import (
    BATTERY,
    CHARGING,
    DIGEST,
    FULL_BATTERY,
    HEARD,
    NO,
    NO_BATTERY,
    NO_SCAN,
    NO_STEPS,
    STEPS,
    TIME,
    UNSAID,
    WATCH,
    WORN,
    YES,
)

# An entry's marks, which are bits.
SCORED = 1  # the model is given it
VOUCHES = 2  # the stay lasts until it
PACED = 4  # it counts towards the cadence
SIGN = 8  # it is a sign of life
TAKEN_OFF = 16
FRESH_SCAN = SCORED | VOUCHES | PACED

STUCK_AFTER = 10 * MINUTE  # of scans that are empty or all alike; a working radio's readings waver in seconds
FEWEST_ALIKE = 2  # access points: a single reading can stay the same by chance

PER_CENT = FULL_BATTERY // 100
CHARGING_RISE = 4 * PER_CENT  # a battery's reading recovers by up to 3 at rest
NEARLY_FULL = 95 * PER_CENT  # from here a charger may keep the level as it is
SLOWEST_RISE = 20 * MINUTE  # a battery that is not full and has not risen for this long is off its charger
BATTERY_MEMORY = 35 * MINUTE  # a rise over a longer silence shows that it was charged, not that it still is

# A state is these int64 values. All but the first two are of one watch.
_NEWEST, _SCANNED_AT, _WATCH, _DIGEST, _STALE_SINCE, _STEPS, _SAID_AT, _CHARGING, _WORN = range(9)
_LOW, _PEAK, _ROSE_AT, _BATTERY_AT = range(9, 13)  # the peak is 0 unless the battery is rising
_NEVER = -(2**62)
_FRESH = np.array([_NEVER, _NEVER] + [0] * 11, np.int64).tobytes()


class Evidence(NamedTuple):
    """Of n entries. A time is that of the last such entry among them, if there is one."""

    marks: NDArray[np.uint8]  # (n,)
    scored: int  # how many are marked so
    vouched_at: int | None
    located_at: int | None
    stepped_at: int | None
    stuck_since: int | None  # the radio has given nothing new from then on
    battery: float | None  # 0 to 1
    charging: bool | None  # none if they do not show whether it is charging or worn
    state: bytes


def weigh(status: NDArray[np.int64], state: bytes = b"") -> Evidence:
    """Mark the entries of `Entries.status`, carrying on from `state`.

    They may be older than a sign of life that was weighed before: a report often arrives after a heartbeat.
    """
    carried, marks = bytearray(state or _FRESH), np.empty(len(status), np.uint8)
    scored, vouched_at, located_at, stepped_at, stuck_since, battery, charging = _weigh(
        status, carried, marks
    )
    return Evidence(
        marks,
        scored,
        vouched_at,
        located_at,
        stepped_at,
        stuck_since,
        None if battery == NO_BATTERY else battery / FULL_BATTERY,
        None if charging == UNSAID else charging == YES,
        bytes(carried),
    )


@kernel()
def _weigh(
    status: NDArray[np.int64], carried: bytearray, marks: NDArray[np.uint8]
) -> tuple[int, int | None, int | None, int | None, int | None, int, int]:
    state = np.frombuffer(carried, np.int64)
    scored, battery, charging = 0, NO_BATTERY, UNSAID
    vouched_at = located_at = stepped_at = None
    for i, entry in enumerate(status):
        now = entry[TIME]
        if now < state[_SCANNED_AT]:
            marks[i] = 0
            continue
        if entry[WATCH] != state[_WATCH]:
            _start_watch(state, entry[WATCH])
        if now >= state[_NEWEST]:
            state[_NEWEST] = now
            if _has_stepped(state, entry[STEPS]):
                stepped_at = state[_SAID_AT] = now
                state[_CHARGING] = state[_WORN] = UNSAID
                state[_PEAK], state[_BATTERY_AT] = 0, _NEVER
            _follow_battery(state, now, entry[BATTERY])
            battery = battery if entry[BATTERY] == NO_BATTERY else entry[BATTERY]
        _take_word(state, entry)

        seems_charging = state[_PEAK] > 0 and state[_CHARGING] == UNSAID and state[_WORN] != YES
        if seems_charging or state[_CHARGING] == YES:
            charging = YES
        elif state[_CHARGING] != UNSAID or state[_WORN] != UNSAID:
            charging = NO
        mark = SIGN | VOUCHES | PACED if entry[HEARD] == NO_SCAN else _mark_scan(state, entry)
        if seems_charging or state[_CHARGING] == YES or state[_WORN] == NO:
            mark |= TAKEN_OFF | VOUCHES  # which is known whatever the radio does

        marks[i] = mark
        scored += mark & SCORED
        if mark & VOUCHES:
            vouched_at = now
        if mark & SCORED and entry[HEARD]:
            located_at = now
    stale_since = state[_STALE_SINCE]
    is_stuck = stale_since != _NEVER and state[_SCANNED_AT] - stale_since >= STUCK_AFTER
    return scored, vouched_at, located_at, stepped_at, stale_since if is_stuck else None, battery, charging


@kernel()
def _start_watch(state: NDArray[np.int64], watch: int) -> None:
    state[_WATCH:] = 0
    state[_WATCH], state[_STEPS] = watch, NO_STEPS
    state[_STALE_SINCE] = state[_SAID_AT] = state[_BATTERY_AT] = _NEVER


@kernel()
def _mark_scan(state: NDArray[np.int64], entry: NDArray[np.int64]) -> int:
    """An empty scan proves nothing, and a copy of the one before soon stops proving anything."""
    is_copy = entry[HEARD] >= FEWEST_ALIKE and entry[DIGEST] == state[_DIGEST]
    state[_SCANNED_AT] = entry[TIME]
    if entry[HEARD] and not is_copy:
        state[_DIGEST], state[_STALE_SINCE] = entry[DIGEST], _NEVER
        return FRESH_SCAN
    if state[_STALE_SINCE] == _NEVER:
        state[_STALE_SINCE] = entry[TIME]
    if entry[TIME] - state[_STALE_SINCE] >= STUCK_AFTER:
        return 0
    return SCORED | VOUCHES if is_copy else SCORED


@kernel()
def _take_word(state: NDArray[np.int64], entry: NDArray[np.int64]) -> None:
    """Whether it is charging and worn. A scan says so afresh, and a sign of life only what has changed."""
    if entry[TIME] >= state[_SAID_AT]:
        for said, kept in ((entry[CHARGING], _CHARGING), (entry[WORN], _WORN)):
            if said != UNSAID or entry[HEARD] != NO_SCAN:
                state[kept], state[_SAID_AT] = said, entry[TIME]


@kernel()
def _has_stepped(state: NDArray[np.int64], steps: int) -> bool:
    """A count that fell was reset, and holds the steps taken since."""
    if steps == NO_STEPS:
        return False
    before, state[_STEPS] = state[_STEPS], steps
    return bool(before != NO_STEPS and steps not in (0, before))


@kernel()
def _follow_battery(state: NDArray[np.int64], now: int, level: int) -> None:
    """Keep the lowest level since it last charged and, while it is rising, the highest."""
    if now - state[_BATTERY_AT] > BATTERY_MEMORY:
        state[_LOW], state[_PEAK] = NO_BATTERY, 0
    if level == NO_BATTERY:
        return
    state[_BATTERY_AT] = now
    if not state[_PEAK]:
        state[_LOW] = min(state[_LOW], level)
        if level - state[_LOW] >= CHARGING_RISE:
            state[_PEAK], state[_ROSE_AT] = level, now
    elif level > state[_PEAK]:
        state[_PEAK], state[_ROSE_AT] = level, now
    elif level < state[_PEAK] or (level < NEARLY_FULL and now - state[_ROSE_AT] > SLOWEST_RISE):
        state[_LOW], state[_PEAK] = level, 0
