"""`unchecked`: the home's model has failed, so that no rule sees a room. Failing checks raise it too."""

from zoneinfo import ZoneInfo

from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation

MESSAGE = "A fault keeps Hearthwatch from checking this person. Check on them another way."


def judge(situation: Situation) -> Ruling:
    watch = situation.timeline.watch
    return situation.found("unchecked") if watch.radio_changed and not watch.located else ALL_WELL


def words(finding: Finding, zone: ZoneInfo) -> str:
    return MESSAGE
