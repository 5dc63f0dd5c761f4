"""Where the resident has been, and for how long, once noise is set aside. There are three clocks.

The *steady stay* survives a flicker to another room, and `unknown` or a gap with the same room on both sides.
That is not enough for someone who lies where two rooms look alike: their estimates then change between the
two for many minutes at a time. The *main room* is the one that has had most of the time, for as long as there
has been a steady stay in only one other. Limits are learned and checked on both.

A watch on the floor may read as `unknown`. So the third runs from entering a bathroom, however briefly, until
the resident is seen somewhere else.
"""

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.rhythm.records import AWAY, BATHROOM, BEDROOM, MOSTLY, OFF_WRIST, PLACES, UNKNOWN, Record

FLICKER = 2 * MINUTE  # two bursts of scans in a row can be wrong; a real errand mostly takes longer
BRIDGE = 30 * MINUTE  # the most of one interruption that counts: a longer one may have been an outing
OVERTAKEN = 20 * MINUTE  # the lead that makes the other room the main one; runs of errors seldom last so long
THIRD_ROOM = 12 * MINUTE  # of lead for a flicker to any other: two close together are real movement


@kernel()
def place_of(presence: int, kind: int) -> int:
    return kind if presence >= 0 else PLACES + presence


@kernel()
def follow(state: Record, start: int, end: int, presence: int, place: int) -> bool:
    """Take in the next stay. True if a new steady stay begins with it."""
    left, left_place, left_from = state.presence, state.place, state.last_there - lasted(state)
    unseen = start - state.seen > BRIDGE
    state.bathroom_skipped += start - state.seen if unseen else 0
    _follow_bathroom(state, start, end, presence, place)
    state.seen = end
    began = _follow_steady(state, start, end, presence, place)
    if unseen or (began and min(presence, left) < 0):  # they may have been anywhere meanwhile
        _pair(state, state.presence, state.place, start, state.presence, state.place)
    elif began and presence != state.main and presence != state.other:
        _pair(state, left, left_place, left_from, presence, place)
    _follow_main(state, start, end, presence)
    return began


@kernel()
def _follow_steady(state: Record, start: int, end: int, presence: int, place: int) -> bool:
    if state.start and presence == state.presence:
        state.skipped += max(start - state.last_there - BRIDGE, 0)
        state.last_there, state.strayed = end, 0
        if end - start > FLICKER:
            state.adrift_from, state.adrift = end, 0
        return False
    state.adrift += end - start
    state.strayed = 0 if place == UNKNOWN else state.strayed + end - start
    if state.start and state.strayed <= FLICKER:
        return False
    state.presence, state.place = presence, place
    state.start, state.last_there, state.adrift_from = start, end, end
    state.skipped, state.strayed, state.adrift = 0, 0, 0
    return True


@kernel()
def _follow_bathroom(state: Record, start: int, end: int, presence: int, place: int) -> None:
    state.elsewhere = 0 if place in (BATHROOM, UNKNOWN) else state.elsewhere + end - start
    if state.elsewhere > FLICKER:
        state.bathroom_from = 0
    elif place == BATHROOM and not state.bathroom_from:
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
    return int(state.last_there - state.start - state.skipped)


@kernel()
def mostly(state: Record, presence: int) -> tuple[int, int]:
    """The place and time on the main room's clock. The time is 0 unless the resident is in that room now."""
    if presence < 0 or presence != state.main or presence != state.presence:
        return MOSTLY, 0
    return MOSTLY + state.main_place, state.seen - state.main_from


@kernel()
def count_move(state: Record) -> int:
    """1 if the steady stay that has just begun is more than a trip to the bathroom and back, else 0.

    Coming back to the same room counts every second time, since that is also what errors look like.
    """
    if state.place in (BEDROOM, BATHROOM, OFF_WRIST, AWAY):
        return 0
    state.repeats = 1 - state.repeats if state.presence == state.roamed else 0
    state.roamed = state.presence
    return int(1 - state.repeats)
