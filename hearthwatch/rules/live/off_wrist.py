"""`off_wrist`: the watch has been off for longer than is usual at this hour."""

from zoneinfo import ZoneInfo

from hearthwatch.rules.findings import Finding, Ruling
from hearthwatch.rules.overdue import judge_stay
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import length, time_of, usual_length


def judge(situation: Situation) -> Ruling:
    return judge_stay(situation, "off_wrist")


def words(finding: Finding, zone: ZoneInfo) -> str:
    lasted, since = length(finding.until - finding.since), time_of(finding.since, zone, finding.until)
    return f"The watch has been off the wrist for {lasted}, since {since}; {usual_length(finding.usual)}."
