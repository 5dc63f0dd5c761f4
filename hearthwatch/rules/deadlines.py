"""How long a stay or a silence may last, given when it began."""

from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.segmenting import SLOWEST_CADENCE
from hearthwatch.rhythm.records import (
    AWAY,
    BATHROOM,
    BEDROOM,
    LONGEST_REST,
    MOSTLY,
    NO_DATA,
    OFF_WRIST,
    STEP_MINUTES,
    Record,
)

STEP = STEP_MINUTES * MINUTE
STIRRED = 60 * MINUTE  # more in the morning for someone who has been seen out of bed, rightly or not
ASLEEP = 60  # minutes after the usual bedtime; an early night that is overdue before then is reported

LONGEST_SILENCE = 12 * HOUR  # whatever is usual
MISSED_BURSTS = 3  # before a watch counts as silent: phones skip a scan or two to save power
LOST_AT_NIGHT = 10 * MINUTE  # twice a router's restart, and leaves five minutes for delivery
JUST_MOVED = 10 * MINUTE  # in the bedroom for less than this, they may have only fetched a coat


@kernel()
def next_at(minute_of_day: int, after: int, utc_offset: int) -> int:
    """The first moment later than `after` at which the local clock shows this time."""
    return after + DAY - (after + utc_offset - minute_of_day * MINUTE) % DAY


@kernel()
def is_night(profile: Record, time: int, utc_offset: int) -> bool:
    return next_at(profile.night_until, time, utc_offset) <= next_at(profile.night_from, time, utc_offset)


@kernel()
def may_be_asleep(place: int) -> bool:
    return place in (BEDROOM, MOSTLY + BEDROOM, OFF_WRIST)


@kernel()
def stay_allowed(profile: Record, place: int, start: int, utc_offset: int) -> int:
    """The time from `start` until the stay is longer than the limit of the hour that it has reached."""
    time = start
    while True:
        hour = (time + utc_offset) // HOUR
        due = max(start + profile.limit[place, hour % 24] * STEP, time)
        time = (hour + 1) * HOUR - utc_offset
        if due < time:
            break
    if may_be_asleep(place):
        # Sleeping well is no reason to wake anybody: a stay that reaches the night is due in the morning.
        up_by = next_at(profile.up_by, start, utc_offset)
        if due >= up_by - (profile.up_by - profile.bedtime - ASLEEP) * MINUTE % DAY:
            up_from = up_by - (profile.up_by - profile.up_from) * MINUTE % DAY
            if place == MOSTLY + BEDROOM:
                return int(max(due, up_by + STIRRED) - start)
            due = max(min(max(due, up_from), up_by), start + profile.lie_in * MINUTE)
            due = min(due, start + LONGEST_REST * MINUTE)
    return int(due - start)


@kernel()
def was_up_at_night(profile: Record, state: Record, newest: int, utc_offset: int) -> bool:
    if not state.start or state.place == OFF_WRIST or not is_night(profile, newest, utc_offset):
        return False
    return bool(state.place != BEDROOM or state.adrift > 0 or newest - state.start < JUST_MOVED)


@kernel()
def silence_allowed(profile: Record, state: Record, newest: int, facts: Record) -> int:
    """How long the watch may be silent after its scan at `newest`, given where the resident then was."""
    cadence = facts.cadence or SLOWEST_CADENCE  # until the watch's own is known
    if was_up_at_night(profile, state, newest, facts.utc_offset):
        return int(min(max(LOST_AT_NIGHT, 2 * cadence), LONGEST_SILENCE))
    allowed = stay_allowed(profile, NO_DATA, newest, facts.utc_offset)
    if state.place == BATHROOM:  # no habit of going out explains silence here
        allowed = min(allowed, stay_allowed(profile, BATHROOM, newest, facts.utc_offset))
    elif state.place == AWAY or state.place == OFF_WRIST:  # out of reach, or switched off to charge
        due = state.start + stay_allowed(profile, state.place, state.start, facts.utc_offset)
        allowed = max(allowed, due - newest)
    return int(min(max(allowed, MISSED_BURSTS * cadence), LONGEST_SILENCE))
