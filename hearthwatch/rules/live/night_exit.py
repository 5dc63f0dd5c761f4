"""`night_exit`: the resident left at night, and is still out."""

from zoneinfo import ZoneInfo

from hearthwatch.clock import MINUTE
from hearthwatch.domain.presence import AWAY
from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import time_of

OUT_AT_NIGHT = 10 * MINUTE  # twice a router's restart, during which only the neighbours are heard


def judge(situation: Situation) -> Ruling:
    clocks, standing = situation.clocks, situation.standing.get("night_exit")
    already_found = standing and clocks.start <= standing.found_at
    if clocks.presence != AWAY or not (already_found or situation.is_night(clocks.start)):
        return ALL_WELL
    to_go = OUT_AT_NIGHT - (clocks.last_there - clocks.start)
    if to_go > 0:
        return Ruling(None, situation.seen + to_go)
    return Ruling(Finding(kind="night_exit", since=clocks.start, until=situation.seen))


def words(finding: Finding, zone: ZoneInfo) -> str:
    left = time_of(finding.since, zone, finding.until)
    return f"Left home at {left}, when usually in bed, and still out at {time_of(finding.until, zone)}."
