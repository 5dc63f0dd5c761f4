"""The live rules for losing sight of someone: silence, a slow clock, a low battery, a model that is off."""

import numpy as np

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.alert_kinds import BITS, AlertKind
from hearthwatch.rhythm.records import NO_DATA, Record, int64
from hearthwatch.rules.deadlines import silence_allowed, was_up_at_night
from hearthwatch.rules.events import FAR_BEHIND, NOWHERE, UP_AT_NIGHT, Event, begin, finish, usual_duration

LOW_BATTERY = 0.15  # of a full charge: a few hours are left
RECHARGED = 0.30  # well above, so that a wavering gauge makes one alert
BEHIND = 5 * MINUTE  # as much as a clock may be ahead
KEEPING_TIME = 2 * MINUTE  # well below, so that a clock near the limit makes one alert
STEADILY = 30 * MINUTE  # without catching up, as a backlog does

_SILENCE = BITS[AlertKind.SILENCE]
_CLOCK = BITS[AlertKind.CLOCK]
_BATTERY = BITS[AlertKind.BATTERY]
_RECALIBRATE = BITS[AlertKind.RECALIBRATE]


@kernel()
def _is_silent(fact: Record, profile: Record, view: Record, newest: int, time: int) -> bool:
    return bool(time - max(newest, fact.unbroken_since) >= silence_allowed(profile, view, newest, fact))


@kernel()
def _silence(row: int, fact: Record, profile: Record, view: Record, newest: int, time: int) -> Event:
    up = was_up_at_night(profile, view, newest, fact.utc_offset)
    usual = UP_AT_NIGHT if up else usual_duration(profile, NO_DATA, time + fact.utc_offset)
    where = int64(fact.presence if newest == fact.newest else view.presence) if view.start else NOWHERE
    return Event(row, _SILENCE, True, time, where, newest, time - newest, usual, NO_DATA)


@kernel()
def judge_silence(
    events: list[Event], row: int, fact: Record, profile: Record, state: Record, view: Record
) -> None:
    if _is_silent(fact, profile, view, fact.newest, fact.now):
        state.silent_until = fact.newest
        begin(events, profile, state, _silence(row, fact, profile, view, fact.newest, fact.now))
    elif state.holding & _SILENCE and fact.newest > state.silent_until:
        state.silent_until = fact.newest
        finish(events, row, state, _SILENCE, fact.newest)


@kernel()
def judge_gap(events: list[Event], row: int, fact: Record, profile: Record, state: Record, end: int) -> None:
    """A silence that no round saw, since it lay inside a backlog."""
    if state.holding & (_SILENCE | _CLOCK) or state.seen <= state.silent_until:
        return
    if _is_silent(fact, profile, state, state.seen, end):
        begin(events, profile, state, _silence(row, fact, profile, state, state.seen, end))
        finish(events, row, state, _SILENCE, end)


@kernel()
def judge_clock(events: list[Event], row: int, fact: Record, profile: Record, state: Record) -> None:
    """Scans that keep coming long after their time: the clock is slow, or the watch cannot catch up."""
    time, behind = fact.newest, fact.behind
    if behind <= KEEPING_TIME:
        if state.holding & _CLOCK:
            state.silent_until = time  # setting the clock right leaves a gap that was no silence
        state.behind_from = 0
        finish(events, row, state, _CLOCK, time)
    elif behind > BEHIND and (not state.behind_from or behind < state.behind_by - BEHIND):
        state.behind_from, state.behind_by = time + behind, behind
    elif behind > BEHIND and time + behind - state.behind_from >= STEADILY:
        if state.behind_by < FAR_BEHIND <= behind:  # it has become urgent, which is a new alert
            state.behind_by = behind
            state.holding &= ~_CLOCK
        begin(events, profile, state, Event(row, _CLOCK, True, time, 0, time, behind, 0, NO_DATA))


@kernel()
def judge_watch(events: list[Event], row: int, fact: Record, profile: Record, state: Record) -> None:
    time = fact.newest
    if fact.charging or fact.battery >= RECHARGED:
        finish(events, row, state, _BATTERY, time)
    elif fact.battery <= np.float32(LOW_BATTERY):
        per_cent = round(100 * fact.battery)
        begin(events, profile, state, Event(row, _BATTERY, True, time, 0, time, per_cent, 0, NO_DATA))
    if fact.radio_changed:
        begin(events, profile, state, Event(row, _RECALIBRATE, True, time, 0, time, 0, 0, NO_DATA))
    else:
        finish(events, row, state, _RECALIBRATE, time)
