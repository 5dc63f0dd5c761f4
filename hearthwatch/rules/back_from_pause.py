"""Whether a paused resident is home again, which ends the pause."""

from itertools import pairwise

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.rhythm.places import NOT_WORN, OUT_OF_HOME
from hearthwatch.rhythm.profile import LONGEST_REST
from hearthwatch.rules.limits import RESTING_PLACES
from hearthwatch.rules.timeline import Situation

# A pause is often set before the resident leaves, so moving about ends it only after a lull.
LULL = 3 * HOUR  # in which the watch was out, silent, or lay in one place
MOVES_AN_HOUR = 4  # more than a watch being carried in and put down


def is_back(situation: Situation, paused_at: int) -> bool:
    """True once they move about, after a lull that ended during the pause and was not a night's sleep."""
    stays = situation.timeline.steady_stays(0, situation.now)
    at_home = [stay for stay in stays if stay.place != OUT_OF_HOME]
    lulls_ended = [after.start for before, after in pairwise(at_home) if after.start - before.end >= LULL]
    lulls_ended += [stay.start for stay in at_home[:1] if stay.start - paused_at >= LULL]
    for stay in at_home:
        lasted = stay.end - stay.start
        overnight = situation.next_at(situation.limits.night_until, stay.start) <= stay.end + LULL
        slept = stay.place in RESTING_PLACES and overnight and lasted < LONGEST_REST * MINUTE
        if lasted >= LULL and not slept:
            lulls_ended.append(stay.end)
    back_at = min((ended for ended in lulls_ended if ended > paused_at), default=situation.now)
    lately = max(back_at, situation.now - HOUR)
    return sum(stay.start > lately and stay.place != NOT_WORN for stay in at_home) >= MOVES_AN_HOUR
