"""Where the resident has been, and for how long, once noise is set aside. There are three clocks.

The *steady stay* survives a flicker to another room, and `unknown` or a gap with the same room on both sides.
That is not enough for someone who lies where two rooms look alike: their estimates then change between the
two for many minutes at a time. The *main room* is the one that has had most of the time, for as long as there
has been a steady stay in only one other. Limits are learned and checked on both.

A watch on the floor may read as `unknown`. So the third runs from entering a bathroom, however briefly, until
the resident is seen somewhere else.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.records import Record, Records
from hearthwatch.rhythm.places import IN_BATHROOM, IN_BEDROOM, MOSTLY, NOT_WORN, OUT_OF_HOME, UNSURVEYED

FLICKER = 2 * MINUTE  # two bursts of scans in a row can be wrong; a real errand mostly takes longer
BRIDGE = 35 * MINUTE  # the most of one gap that counts: just over the slowest watch's wait between scans
OVERTAKEN = 20 * MINUTE  # the lead that makes the other room the main one; runs of errors seldom last so long
THIRD_ROOM = 12 * MINUTE  # of lead for a flicker to any other: two close together are real movement


class Track(NamedTuple):
    """n stays in order, each with its place. Every array is (n,)."""

    start: NDArray[np.int64]
    end: NDArray[np.int64]
    presence: NDArray[np.int64]
    place: NDArray[np.int64]


class Clocks(NamedTuple):
    """The clocks after some stays. Times and durations are milliseconds, and all is 0 before the first."""

    latest: int  # the presence of the latest stay,
    latest_from: int  # and its start, over any short gaps
    seen: int  # its end

    presence: int  # of the steady stay
    place: int
    start: int
    last_there: int
    skipped: int  # between those two, and not counted
    strayed: int  # in other rooms, since it was last seen
    adrift_from: int  # when the resident was last in it for more than a flicker
    adrift: int  # the time with data since then

    main: int  # the presence of the main room
    main_place: int
    main_from: int
    other: int  # the one other that there has been a steady stay in
    other_place: int
    lead: int  # of the other room over the main one
    lead_from: int

    bathroom: int  # the presence of the one entered last
    bathroom_from: int  # 0 once the resident is seen elsewhere
    bathroom_skipped: int  # long gaps
    elsewhere: int  # the time in other places, in a row

    roamed: int  # one more than the presence of the latest move: see `count_move`
    repeats: int


class SteadyStay(NamedTuple):
    start: int
    end: int
    place: int
    is_move: int  # see `count_move`


CLOCKS = np.dtype([(name, np.int64) for name in Clocks._fields])  # as kernels hold them


def read_clocks(track: Track, count: int, until: int) -> Clocks:
    """The clocks after the first `count` stays, cut off at `until`."""
    clocks = np.zeros(1, CLOCKS)
    _run_clocks(*track, count, until, clocks)
    return Clocks._make(clocks.item())


def steady_stays(track: Track, count: int, until: int, since: int) -> list[SteadyStay]:
    """Those that end after `since`, among the first `count` stays cut off at `until`."""
    table = _run_clocks(*track, count, until, np.zeros(1, CLOCKS))
    return list(map(SteadyStay._make, table[table[:, 1] > since].tolist()))


@kernel()
def _run_clocks(
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    presence: NDArray[np.int64],
    place: NDArray[np.int64],
    count: int,
    until: int,
    clocks: Records,
) -> NDArray[np.int64]:
    """Move `clocks[0]` through a track. Gives (k, 4): the fields of each `SteadyStay`."""
    state, table, row = clocks[0], np.empty((count, 4), np.int64), -1
    for i in range(count):
        if take_stay(state, start[i], min(end[i], until), presence[i], place[i]):
            row += 1
            table[row, 0], table[row, 2], table[row, 3] = state["start"], state["place"], count_move(state)
        table[row, 1] = state["last_there"]
    return table[: row + 1]


@kernel()
def take_stay(state: Record, start: int, end: int, presence: int, place: int) -> bool:
    """Move the clocks through the next stay. True if a new steady stay begins with it."""
    left, left_place, left_from = state.presence, state.place, state.last_there - lasted(state)
    unseen = start - state.seen > BRIDGE
    if presence == state.latest and not unseen:  # a watch that scans less at rest leaves such gaps
        start = state.seen
    else:
        state.latest, state.latest_from = presence, start
    state.bathroom_skipped += start - state.seen if unseen else 0
    _follow_bathroom(state, start, end, presence, place)
    state.seen = end
    began = _follow_steady(state, start, end, presence, place)
    if unseen or (began and min(presence, left) < 0):  # they may have been anywhere meanwhile
        _pair(state, state.presence, state.place, state.latest_from, state.presence, state.place)
    elif began and presence != state.main and presence != state.other:
        _pair(state, left, left_place, left_from, presence, place)
    _follow_main(state, start, end, presence)
    return began


@kernel()
def _follow_steady(state: Record, start: int, end: int, presence: int, place: int) -> bool:
    if state.start and presence == state.presence:
        state.skipped += max(start - state.last_there - BRIDGE, 0)
        state.last_there, state.strayed = end, 0
        if end - state.latest_from > FLICKER:
            state.adrift_from, state.adrift = end, 0
        return False
    state.adrift += end - start
    state.strayed = 0 if place == UNSURVEYED else state.strayed + end - start
    if state.start and state.strayed <= FLICKER:
        return False
    state.presence, state.place = presence, place
    state.start, state.last_there, state.adrift_from = state.latest_from, end, end
    state.skipped, state.strayed, state.adrift = 0, 0, 0
    return True


@kernel()
def _follow_bathroom(state: Record, start: int, end: int, presence: int, place: int) -> None:
    state.elsewhere = 0 if place in (IN_BATHROOM, UNSURVEYED) else state.elsewhere + end - start
    if state.elsewhere > FLICKER:
        state.bathroom_from = 0
    elif place == IN_BATHROOM and not state.bathroom_from:
        state.bathroom, state.bathroom_from, state.bathroom_skipped = presence, start, 0


@kernel()
def _pair(state: Record, main: int, main_place: int, since: int, other: int, other_place: int) -> None:
    state.main, state.main_place, state.main_from = main, main_place, since
    state.other, state.other_place, state.lead = other, other_place, 0


@kernel()
def _follow_main(state: Record, start: int, end: int, presence: int) -> None:
    """A CUSUM of the time in the other room against that in the main one."""
    if not state.lead:
        state.lead_from = start
    if presence == state.main:
        state.lead = max(state.lead - (end - start), 0)
    elif presence == state.other:
        state.lead += end - start
        if state.lead > OVERTAKEN:
            _pair(state, state.other, state.other_place, state.lead_from, state.main, state.main_place)
    elif presence >= 0 and state.other != state.main:
        state.lead += THIRD_ROOM
        if state.lead > OVERTAKEN:
            _pair(state, state.presence, state.place, state.start, state.presence, state.place)


@kernel()
def lasted(state: Record) -> int:
    """The time on the steady stay's clock."""
    return int(state.last_there - state.start - state.skipped)


@kernel()
def mostly(state: Record) -> tuple[int, int]:
    """The place and time on the main room's clock. The time is 0 unless the resident is in that room now."""
    if state.latest < 0 or state.latest != state.main or state.latest != state.presence:
        return MOSTLY, 0
    return MOSTLY + state.main_place, state.seen - state.main_from


@kernel()
def count_move(state: Record) -> int:
    """1 if the steady stay that has just begun is more than a trip to the bathroom and back, else 0.

    Coming back to the same room counts every second time, since that is also what errors look like.
    """
    if state.place in (IN_BEDROOM, IN_BATHROOM, NOT_WORN, OUT_OF_HOME):
        return 0
    state.repeats = 1 - state.repeats if state.presence + 1 == state.roamed else 0
    state.roamed = state.presence + 1
    return int(1 - state.repeats)
