"""`recalibrate`: the home's model no longer fits its scans."""

from zoneinfo import ZoneInfo

from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation


def judge(situation: Situation) -> Ruling:
    return situation.found("recalibrate") if situation.timeline.watch.radio_changed else ALL_WELL


def words(finding: Finding, zone: ZoneInfo) -> str:
    return "The home's Wi-Fi no longer matches its survey, so rooms may be wrong. Survey it again."
