"""`clock`: scans keep coming long after their time. The clock is slow, or the watch cannot catch up."""

from zoneinfo import ZoneInfo

from hearthwatch.clock import MINUTE
from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import length

KEEPING_TIME = 2 * MINUTE  # well below the lag that is noticed, so that a clock near it makes one alert
STEADILY = 30 * MINUTE  # without catching up, as a backlog does
FAR_BEHIND = 30 * MINUTE  # if the scans are really that old, every urgent alert comes too late


def judge(situation: Situation) -> Ruling:
    watch, seen, standing = situation.timeline.watch, situation.seen, situation.standing.get("clock")
    if watch.behind <= KEEPING_TIME:
        return ALL_WELL
    if not standing and watch.behind_for < STEADILY:
        return Ruling(None, seen + STEADILY - watch.behind_for)
    urgent = watch.behind >= FAR_BEHIND or bool(standing and standing.urgent)
    since = standing.since if standing and bool(standing.urgent) == urgent else seen  # urgent is a new alert
    return Ruling(Finding(kind="clock", since=since, until=seen, amount=watch.behind, urgent=urgent))


def words(finding: Finding, zone: ZoneInfo) -> str:
    return (
        f"The watch's scans arrive {length(finding.amount or 0)} after their time. Either its clock is slow "
        "and the times shown are wrong, or it cannot keep up and alerts come that late. Check the watch."
    )
