"""`battery`: the watch's battery is low, and it is not charging."""

from zoneinfo import ZoneInfo

from msgspec.structs import replace

from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import time_of

LOW = 15  # per cent: a few hours are left
RECHARGED = 30  # well above, so that a wavering gauge makes one alert


def judge(situation: Situation) -> Ruling:
    watch, seen, standing = situation.timeline.watch, situation.seen, situation.standing.get("battery")
    per_cent = None if watch.battery is None else round(100 * watch.battery)
    if watch.charging or (per_cent or 0) >= RECHARGED:
        return ALL_WELL
    if standing:
        return Ruling(replace(standing, until=seen))
    if per_cent is None or per_cent > LOW:
        return ALL_WELL
    return Ruling(Finding(kind="battery", since=seen, until=seen, amount=per_cent))


def words(finding: Finding, zone: ZoneInfo) -> str:
    when = time_of(finding.since, zone, finding.until)
    return f"The watch's battery was at {finding.amount}% at {when}, and not charging."
