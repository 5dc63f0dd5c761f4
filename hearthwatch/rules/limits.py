"""The limits in force for one resident: what was learned, with whatever a caregiver has set in its place."""

from dataclasses import dataclass
from datetime import time

from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.rhythm.places import IN_BATHROOM, IN_BEDROOM, MOSTLY, NO_DATA, NOT_WORN, OUT_OF_HOME
from hearthwatch.rhythm.profile import BLOCK_HOURS, LIMIT_STEP, LONGEST_REST, MOST_STEPS, read_profile
from hearthwatch.rules.tuning import Tuning

SET_LIE_IN = 60  # minutes: whoever sets a time to be up means it, unless the resident has only just been up
STIRRED = 60 * MINUTE  # more in the morning for someone who has been seen out of bed, rightly or not
ASLEEP = 60  # minutes after the usual bedtime; an early night that is overdue before then is reported

RESTING_PLACES = (IN_BEDROOM, MOSTLY + IN_BEDROOM, NOT_WORN)  # where the resident may be asleep


@dataclass(slots=True)
class Limits:
    """The fields of `rhythm.profile.PROFILE`, tuned. Times of day are minutes after local midnight."""

    learned: bool
    rested: bool
    bedtime: int
    rise: int
    up_from: int
    up_by: int
    lie_in: int
    night_from: int
    night_until: int
    night_moves: int
    usual_moves: int
    home_by: int
    stay_steps: bytes  # (PLACES, 24)
    usual_steps: bytes  # (PLACES, 24 // BLOCK_HOURS)
    own: Tuning

    def own_stay(self, place: int) -> int | None:
        """How long the caregiver allows a stay in this place, or a silence, if they have said."""
        if place in (NOT_WORN, OUT_OF_HOME):
            return None
        if place == NO_DATA:
            minutes = self.own.silence_minutes
        elif place in (IN_BATHROOM, MOSTLY + IN_BATHROOM):
            minutes = self.own.bathroom_minutes
        else:
            minutes = self.own.stay_minutes
        return minutes and minutes * MINUTE

    def stay_due(self, place: int, start: int, utc_offset: int) -> int:
        """When a stay that began at `start` becomes too long."""
        own = self.own_stay(place)
        due = self._learned_due(place, start, utc_offset) if own is None else start + own
        if own and MOSTLY <= place < NOT_WORN and place != MOSTLY + IN_BATHROOM:
            due = max(due, self._learned_due(place, start, utc_offset))  # life in two rooms is not one stay
        return self._after_the_night(place, start, due, utc_offset) if place in RESTING_PLACES else due

    def usual_stay(self, place: int, local_time: int) -> int | None:
        """How long such a stay has usually lasted at most, at this time of day."""
        block = local_time // HOUR % 24 // BLOCK_HOURS
        return self.usual_steps[place * 24 // BLOCK_HOURS + block] * LIMIT_STEP if self.learned else None

    def is_way_of_life(self, place: int) -> bool:
        """Whether stays there have gone on beyond any limit, as in a bedsit."""
        return MOST_STEPS in self.stay_steps[place * 24 : place * 24 + 24]

    def is_night(self, local_time: int) -> bool:
        return (local_time // MINUTE - self.night_from) % 1440 < (self.night_until - self.night_from) % 1440

    def _learned_due(self, place: int, start: int, utc_offset: int) -> int:
        """The first moment at which the stay is longer than the limit of the hour that it has reached."""
        reached = start
        while True:
            hour = (reached + utc_offset) // HOUR
            due = max(start + self.stay_steps[place * 24 + hour % 24] * LIMIT_STEP, reached)
            reached = (hour + 1) * HOUR - utc_offset
            if due < reached:
                return due

    def _after_the_night(self, place: int, start: int, due: int, utc_offset: int) -> int:
        """Sleeping well is no reason to wake anybody: a rest that reaches the night is due in the morning."""
        up_by = next_at(self.up_by, start, utc_offset)
        if due < up_by - (self.up_by - self.bedtime - ASLEEP) * MINUTE % DAY:
            return due
        if place == MOSTLY + IN_BEDROOM:
            return max(due, up_by + STIRRED)
        up_from = up_by - (self.up_by - self.up_from) * MINUTE % DAY
        due = max(min(max(due, up_from), up_by), start + self.lie_in * MINUTE)
        return min(due, start + LONGEST_REST * MINUTE)


def limits_of(stored_profile: bytes | None, own: Tuning) -> Limits:
    _, learned, rested, _, *scalars, stay_steps, usual_steps, home_by = read_profile(stored_profile).item()
    bedtime, rise, up_from, up_by, lie_in, night_from, night_until, night_moves, usual_moves = scalars
    up_by = _minutes(own.up_by, up_by)
    # A limit for the day must not end the night.
    exact = own.up_by is not None or own.stay_minutes is not None
    return Limits(
        learned=learned,
        rested=rested,
        bedtime=bedtime,
        rise=rise,
        up_from=up_by if exact else up_from,
        up_by=up_by,
        lie_in=lie_in if own.up_by is None else SET_LIE_IN,
        night_from=_minutes(own.night_from, night_from),
        night_until=_minutes(own.night_until, night_until),
        night_moves=night_moves if own.night_moves is None else own.night_moves,
        usual_moves=usual_moves,
        home_by=_minutes(own.home_by, home_by),
        stay_steps=stay_steps.tobytes(),
        usual_steps=usual_steps.tobytes(),
        own=own,
    )


def next_at(minute_of_day: int, after: int, utc_offset: int) -> int:
    """The first moment later than `after` at which the local clock shows this time."""
    return after + DAY - (after + utc_offset - minute_of_day * MINUTE) % DAY


def _minutes(given: time | None, learned: int) -> int:
    return learned if given is None else given.hour * 60 + given.minute
