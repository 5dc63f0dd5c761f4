"""What overrides the filter: scans that do not hear the home, and a home that no longer fits its survey.

The home also goes unheard when its routers fail, which leaves the usual strangers, and when they are
replaced, which turns them into strangers. Neither of those counts of strangers is evidence of being away,
unless the home also knew access points that cannot all have been its own. A watch that lists only the
strongest few gives the same count everywhere, so for it a full list of strangers is the evidence.
"""

import math

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.records import Record
from hearthwatch.localization.tracker.state import light_step

HOME, BLINK, LOST, GONE = range(4)  # a scan hears the home; just missed it; has lost it; is elsewhere

BLINK_TIME = 30 * SECOND  # a few failed scans do not end a stay
BLINK_GAP = 2 * MINUTE  # unless the last good one is older than this
RESTART_TIME = 6 * MINUTE  # a router is back within this
HOUSEHOLD = 12  # no one home's routers send as many access points, so these cannot all be replaced at once
LONGEST_QUIET_OUTING = 8 * HOUR  # a longer one that never passed so many is likelier to be new routers
COMPANION_SHARE = 0.15  # of the access points heard at home may travel along, such as a phone's or a car's
STRANGERS_TO_A_COMPANION = 3
HOME_SCANS, ABSENT_SCANS = 50, 10  # over which access points are counted
COUNT_TOLERANCE = 0.25
SHORTEST_LIST, SHORT_LIST = 3, 8  # care watches list from three to six access points
LIST_SCANS = 500  # over which the longest list is forgotten, since the watch may be another

TROUBLE_TIME = 4 * HOUR  # the flag rises after most of this without a fit, longer than a visit to the shed
TROUBLE_LONGEST_STEP = 30 * MINUTE  # a longer silence says no more about the radio
TROUBLE_RISES, TROUBLE_FALLS = 0.6, 0.3


@light_step
def whereabouts(
    memory: Record, time: int, known: int, strangers: int, surveyed: int, has_neighbours: bool
) -> int:
    """HOME, BLINK, LOST or GONE, for a scan that heard so many surveyed access points and so many others."""
    if known > min(COMPANION_SHARE * memory.home_known, strangers / STRANGERS_TO_A_COMPANION):
        memory.absent = memory.away = False
        memory.home_scans = min(memory.home_scans + 1, HOME_SCANS)
        memory.home_known += (known - memory.home_known) / memory.home_scans
        memory.home_strangers += (strangers - memory.home_strangers) / memory.home_scans
        memory.longest_list = max(known + strangers, memory.longest_list * (1 - 1 / LIST_SCANS))
        return HOME

    if not memory.absent:
        memory.absent, memory.absent_since, memory.absent_scans = True, time, 0
        memory.travelled = has_neighbours or memory.home_known >= HOUSEHOLD
    memory.absent_scans = min(memory.absent_scans + 1, ABSENT_SCANS)
    memory.absent_strangers += (strangers - memory.absent_strangers) / memory.absent_scans
    memory.travelled |= strangers >= memory.home_strangers + HOUSEHOLD
    waited = time - memory.absent_since
    if waited >= LONGEST_QUIET_OUTING and not memory.travelled:
        memory.away, memory.trouble = False, 1.0
    elif waited >= RESTART_TIME and (memory.travelled or not memory.radio_changed):
        memory.away |= _is_elsewhere(memory) or _fills_a_short_list(memory, surveyed)
    if memory.away:
        return GONE
    return BLINK if waited < BLINK_TIME and time - memory.filtered_at < BLINK_GAP else LOST


@light_step
def check_radio(memory: Record, time: int, where: int, off_wrist: bool) -> None:
    """Keep the share of recent time at home in which scans did not fit, and raise or lower the flag by it."""
    elapsed = min(max(time - memory.scanned_at, 0), TROUBLE_LONGEST_STEP)
    memory.scanned_at = time
    if where != GONE and not off_wrist:
        poor_fit = 1.0 if where == LOST else memory.poor_fit
        memory.trouble += (poor_fit - memory.trouble) * -math.expm1(-elapsed / TROUBLE_TIME)
        memory.radio_changed = memory.trouble > (TROUBLE_FALLS if memory.radio_changed else TROUBLE_RISES)


@light_step
def _fills_a_short_list(memory: Record, surveyed: int) -> bool:
    """Whether strangers take every place in a list that is too short for the access points of the home."""
    longest = max(memory.longest_list, memory.home_known)  # before any scan at home, the survey's
    is_short = longest < min(surveyed - 0.5, SHORT_LIST)
    return bool(is_short and memory.absent_strangers > max(longest, SHORTEST_LIST) - 0.5)


@light_step
def _is_elsewhere(memory: Record) -> bool:
    """Whether more strangers are heard than at home, and not just as many more as new routers would add."""
    with_new_routers = memory.home_strangers + memory.home_known
    like_new_routers = (
        abs(memory.absent_strangers - with_new_routers) < 0.5 + COUNT_TOLERANCE * with_new_routers
    )
    more = memory.absent_strangers > 1 + (1 + COUNT_TOLERANCE) * memory.home_strangers
    return bool(more and (memory.travelled or not like_new_routers))
