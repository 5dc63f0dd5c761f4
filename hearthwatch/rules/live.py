"""The live rules: one round over any number of residents.

A stored state has taken in the stays that have ended. The open stay is taken into a copy, so that a state
changes only when a stay ends or a condition begins or ends. Rules about the resident are judged at the time
of the newest scan, never at "now": no data neither starts nor ends them.
"""

import numpy as np

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain import presence
from hearthwatch.domain.alert_kinds import BITS, AlertKind
from hearthwatch.rhythm import stay_clocks
from hearthwatch.rhythm.records import (
    AWAY,
    BATHROOM,
    BEDROOM,
    MOST_STEPS,
    NO_DATA,
    OFF_WRIST,
    STATE,
    UNKNOWN,
    Record,
    Records,
    int64,
)
from hearthwatch.rules.contact import judge_clock, judge_gap, judge_silence, judge_watch
from hearthwatch.rules.deadlines import is_night, may_be_asleep, next_at, stay_allowed
from hearthwatch.rules.events import (
    NOT_LEARNED,
    Change,
    Event,
    begin,
    changes_of,
    finish,
    limit_of,
    usual_duration,
)
from hearthwatch.rules.tuning import tuned

OUT_AT_NIGHT = 10 * MINUTE  # twice a router's restart, during which only the neighbours are heard
BACK_IN_BED = 30 * MINUTE  # ends a night's moving about
LINGERS = 30 * MINUTE  # in `unknown` at this hour on one day in four: a room was left out of the survey

_LONG_STAY = BITS[AlertKind.LONG_STAY]
_NOT_UP = BITS[AlertKind.NOT_UP]
_NIGHT_MOVEMENT = BITS[AlertKind.NIGHT_MOVEMENT]
_NIGHT_EXIT = BITS[AlertKind.NIGHT_EXIT]
_OFF_WRIST = BITS[AlertKind.OFF_WRIST]
_OVERDUE = _LONG_STAY | _NOT_UP | _OFF_WRIST


def check(
    facts: Records, profiles: Records, tunings: Records, states: Records, ended: Records
) -> list[Change]:
    """What began and ended since the last round. `states` is updated in place.

    The first four have a row for each resident. `ended` has the stays that ended meanwhile, in order of row
    and start; one that was given before is passed over.
    """
    if not len(facts) == len(profiles) == len(tunings) == len(states):
        raise ValueError("facts, profiles, tunings and states must have the same length")
    if np.any(np.diff(ended["row"], prepend=0, append=len(facts)) < 0):
        raise ValueError("ended stays must be in order of row")
    # The kernel is compiled for each mix of writable and read-only arrays, so it always gets the same.
    facts, ended = (np.require(array, requirements=("C", "W")) for array in (facts, ended))
    return changes_of(run_round(facts, tuned(profiles, tunings), states, ended, np.empty(1, STATE)))


@kernel()
def run_round(
    facts: Records, profiles: Records, states: Records, ended: Records, copy: Records
) -> list[Event]:
    """The kernel of `check`. `copy` is room for one state."""
    events = [Event(0, 0, False, 0, 0, 0, 0, 0, 0) for _ in range(0)]
    position = 0
    for row in range(len(facts)):
        fact, profile, state = facts[row], profiles[row], states[row]
        while position < len(ended) and ended[position]["row"] == row:
            stay = ended[position]
            position += 1
            if stay["end"] > state["seen"]:
                judge_gap(events, row, fact, profile, state, stay["start"])
                _take(fact, profile, state, stay["start"], stay["end"], stay["presence"], stay["kind"])
                _judge_resident(events, row, fact, profile, state, state, int64(stay["presence"]))
        copy[0] = state
        if fact["since"] and fact["newest"] >= state["seen"]:
            _take(fact, profile, copy[0], fact["since"], fact["newest"], fact["presence"], fact["kind"])
            _judge_resident(events, row, fact, profile, state, copy[0], int64(fact["presence"]))
        if fact["newest"]:
            judge_silence(events, row, fact, profile, state, copy[0])
            judge_clock(events, row, fact, profile, state)
            judge_watch(events, row, fact, profile, state)
    return events


@kernel()
def _take(fact: Record, profile: Record, state: Record, start: int, end: int, where: int, kind: int) -> None:
    place, start = stay_clocks.place_of(where, kind), max(start, state.seen)
    if stay_clocks.follow(state, start, end, where, place) and is_night(profile, start, fact.utc_offset):
        if start >= state.night_end:
            state.night_end = next_at(profile.night_until, start, fact.utc_offset)
            state.moves, state.repeats = 0, 1  # so that the first counts, wherever it leads
        state.moves += stay_clocks.count_move(state)


@kernel()
def _judge_resident(
    events: list[Event], row: int, fact: Record, profile: Record, state: Record, view: Record, where: int
) -> None:
    """`view` has taken in the resident's latest stay, which is at `where`; `state` keeps the conditions."""
    _judge_night(events, row, fact, profile, state, view)
    place, where, since = _overdue(fact, profile, view, where)
    moved_on = since > state.overdue_at or not _is_still_there(state.overdue_in, view)
    in_bathroom = state.overdue_in == view.bathroom and 0 < view.bathroom_from <= state.overdue_at
    if moved_on and not in_bathroom:
        finish(events, row, state, _OVERDUE, view.seen)
    if not since or state.holding & (_OVERDUE | _NIGHT_EXIT):
        return
    bits = _OFF_WRIST if place == OFF_WRIST else _LONG_STAY
    usual = usual_duration(profile, limit_of(place, where), view.seen + fact.utc_offset)
    if may_be_asleep(place) and _slept_on(profile, since, view.seen, fact.utc_offset):
        bits, usual = _NOT_UP, int64(profile.rise) if profile.rested else NOT_LEARNED
    state.overdue_in, state.overdue_at = where, view.seen
    event = Event(row, bits, True, view.seen, where, since, view.seen - since, usual, place)
    begin(events, profile, state, event)


@kernel()
def _overdue(fact: Record, profile: Record, view: Record, where: int) -> tuple[int, int, int]:
    """The place, presence and start of a stay that is too long by any clock. The start is 0 if none is."""
    if _is_overdue(fact, profile, int64(view.place), stay_clocks.lasted(view), view.last_there):
        return int64(view.place), int64(view.presence), view.start
    if where == presence.UNKNOWN and _is_lost_in_bathroom(fact, profile, view):
        return UNKNOWN, int64(view.bathroom), view.bathroom_from
    if _is_overdue(fact, profile, UNKNOWN, view.adrift, view.seen):
        return UNKNOWN, presence.UNKNOWN, view.adrift_from
    place, lasted = stay_clocks.mostly(view, where)
    hour = (view.seen + fact.utc_offset) // HOUR % 24
    habitual = profile.limit[place, hour] == MOST_STEPS  # as in a bedsit
    if lasted and not habitual and _is_overdue(fact, profile, place, lasted, view.seen):
        return place, where, view.main_from
    return 0, 0, 0


@kernel()
def _is_lost_in_bathroom(fact: Record, profile: Record, view: Record) -> bool:
    if not view.bathroom_from or usual_duration(profile, UNKNOWN, view.seen + fact.utc_offset) >= LINGERS:
        return False
    lasted = view.seen - view.bathroom_from - view.bathroom_skipped
    return _is_overdue(fact, profile, BATHROOM, lasted, view.seen)


@kernel()
def _is_still_there(where: int, view: Record) -> bool:
    """A few minutes in the room next door may be errors, and must not call off an alarm."""
    if where == presence.UNKNOWN and view.adrift:
        return True
    return bool(where == view.presence or where == view.main)


@kernel()
def _is_overdue(fact: Record, profile: Record, place: int, lasted: int, time: int) -> bool:
    return lasted >= stay_allowed(profile, place, time - lasted, fact.utc_offset)


@kernel()
def _slept_on(profile: Record, start: int, end: int, utc_offset: int) -> bool:
    """Whether a stay has lasted from before the time to get up until after it."""
    return (
        min(next_at(profile.rise, start, utc_offset), next_at(profile.night_until, start, utc_offset)) <= end
    )


@kernel()
def _judge_night(
    events: list[Event], row: int, fact: Record, profile: Record, state: Record, view: Record
) -> None:
    time, where, lasted = view.seen, int64(view.presence), stay_clocks.lasted(view)
    if view.place != AWAY:
        finish(events, row, state, _NIGHT_EXIT, time)
    elif lasted >= OUT_AT_NIGHT and is_night(profile, view.start, fact.utc_offset):
        event = Event(row, _NIGHT_EXIT, True, time, where, view.start, lasted, 0, NO_DATA)
        begin(events, profile, state, event)

    dusk = view.night_end - (profile.night_until - profile.night_from) % (24 * 60) * MINUTE
    if view.moves > profile.night_moves and state.moves_told != view.night_end:
        state.moves_told = view.night_end
        usual = int64(profile.usual_moves) if profile.learned else NOT_LEARNED
        event = Event(row, _NIGHT_MOVEMENT, True, time, where, dusk, int64(view.moves), usual, NO_DATA)
        begin(events, profile, state, event)

    if time > state.moves_told or (view.place == BEDROOM and lasted >= BACK_IN_BED):
        finish(events, row, state, _NIGHT_MOVEMENT, time)
