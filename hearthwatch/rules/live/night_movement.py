"""`night_movement`: too many rooms other than bedroom and bathroom have been entered tonight."""

from zoneinfo import ZoneInfo

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.rhythm.places import IN_BEDROOM
from hearthwatch.rules.findings import ALL_WELL, Finding, Ruling
from hearthwatch.rules.timeline import Situation
from hearthwatch.text.phrases import STILL_LEARNING, limit_set, time_of
from hearthwatch.text.quantities import count

BACK_IN_BED = 30 * MINUTE  # ends an episode, after which the count starts again


def judge(situation: Situation) -> Ruling:
    limits, clocks, seen = situation.limits, situation.clocks, situation.seen
    if not situation.is_night(seen):
        return ALL_WELL
    since, moves = situation.next_at(limits.night_from, seen) - DAY, 0
    for stay in situation.timeline.steady_stays(since, situation.now):
        moves += stay.is_move and stay.start >= since
        if moves > limits.night_moves and stay.place == IN_BEDROOM and stay.end - stay.start >= BACK_IN_BED:
            since, moves = stay.end, 0
    if moves <= limits.night_moves:
        return ALL_WELL
    finding = Finding(
        kind="night_movement",
        since=since,
        until=seen,
        amount=moves,
        usual=limits.usual_moves if limits.learned else None,
        own_limit=limits.own.night_moves,
    )
    dawn = situation.next_at(limits.night_until, seen)
    return Ruling(finding, min(dawn, clocks.start + BACK_IN_BED) if clocks.place == IN_BEDROOM else dawn)


def words(finding: Finding, zone: ZoneInfo) -> str:
    moves = count(finding.amount or 0, "room change")
    seen = f"at least {moves} between {time_of(finding.since, zone)} and {time_of(finding.until, zone)}"
    usual = STILL_LEARNING if finding.usual is None else f"usually {finding.usual or 'none'} in a night"
    limit = None if finding.own_limit is None else count(finding.own_limit, "room change")
    return f"Moving about at night: {seen}; {usual}.{limit_set(limit)}"
