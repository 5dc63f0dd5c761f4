"""`long_stay`: a stay has passed the limit for its place and hour."""

from zoneinfo import ZoneInfo

from hearthwatch.rhythm.places import MOSTLY, NOT_WORN
from hearthwatch.rules.findings import Finding, Ruling
from hearthwatch.rules.overdue import ON_THE_FLOOR, judge_stay
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import length, limit_set, no_response, time_of, usual_length, where


def judge(situation: Situation) -> Ruling:
    return judge_stay(situation, "long_stay")


def words(finding: Finding, zone: ZoneInfo) -> str:
    place, lasted, limit = where(finding.room), finding.until - finding.since, finding.own_limit
    if finding.detail == ON_THE_FLOOR:
        place += " or a spot that was not surveyed, such as its floor,"
    elif finding.place is not None and MOSTLY <= finding.place < NOT_WORN:
        place = f"mostly {place}"
    since = time_of(finding.since, zone, finding.until)
    seen = f"{place[0].upper()}{place[1:]} for {length(lasted)}, since {since}"
    more = no_response(finding.asked_at, zone) + limit_set(length(limit) if limit else None)
    return f"{seen}; {usual_length(finding.usual)}.{more}"
