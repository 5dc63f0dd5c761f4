"""`not_up`: a night in the bedroom, or with the watch off, has gone on too long into the morning."""

from zoneinfo import ZoneInfo

from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.rules.findings import Finding, Ruling
from hearthwatch.rules.overdue import judge_stay
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import limit_set, no_response, time_of, where
from hearthwatch.text.quantities import clock_time


def judge(situation: Situation) -> Ruling:
    return judge_stay(situation, "not_up")


def words(finding: Finding, zone: ZoneInfo) -> str:
    still = (
        "the watch has not been put on" if finding.presence == OFF_WRIST else f"still {where(finding.room)}"
    )
    seen = f"{still} at {time_of(finding.until, zone)} (since {time_of(finding.since, zone, finding.until)})"
    limit = limit_set(None if finding.own_limit is None else clock_time(finding.own_limit))
    more = no_response(finding.asked_at, zone) + limit
    if finding.usual is None:
        return f"Not up: {seen}; the usual time is still being learned.{more}"
    return f"Usually up by {clock_time(finding.usual)}; {seen}.{more}"
