"""`not_home`: the resident is still out, later than they are usually back."""

from zoneinfo import ZoneInfo

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.domain.presence import AWAY
from hearthwatch.rhythm.profile import EVENING_ENDS
from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import limit_set, time_of
from hearthwatch.text.quantities import clock_time

LATE_ERRAND = 60 * MINUTE  # allowed to whoever leaves about that time or after it: the dog, or a neighbour
NOON = 12 * 60  # minutes; a time to be home before this is on the morning after


def judge(situation: Situation) -> Ruling:
    clocks, limits, standing = situation.clocks, situation.limits, situation.standing.get("not_home")
    if clocks.presence != AWAY or (not standing and situation.is_told(("night_exit", "long_stay"))):
        return ALL_WELL
    own_limit = None if limits.own.home_by is None else limits.home_by
    already_found = standing and clocks.start <= standing.found_at and standing.own_limit == own_limit
    due = expected_home(situation)
    if due > clocks.last_there and not already_found:
        return Ruling(None, situation.seen + due - clocks.last_there)
    usual = limits.home_by if limits.learned and own_limit is None else None
    return Ruling(
        Finding(kind="not_home", since=clocks.start, until=situation.seen, usual=usual, own_limit=own_limit)
    )


def expected_home(situation: Situation) -> int:
    """When the outing that is under way becomes too late."""
    left, limits = situation.clocks.start, situation.limits
    # An outing that begins in the small hours belongs to the evening before.
    last_dawn = situation.next_at(min(limits.night_until, EVENING_ENDS), left) - DAY
    noon = situation.next_at(NOON, last_dawn)
    return max(situation.next_at(limits.home_by, noon), left + LATE_ERRAND)


def words(finding: Finding, zone: ZoneInfo) -> str:
    left = time_of(finding.since, zone, finding.until)
    seen = f"Not home: left at {left}, and still out at {time_of(finding.until, zone)}"
    if finding.usual is not None:
        return f"{seen}; usually back before {clock_time(finding.usual)}."
    return f"{seen}.{limit_set(None if finding.own_limit is None else clock_time(finding.own_limit))}"
