"""A stay that has gone on too long by any of the clocks. Three rules share this, and each takes its cases."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from hearthwatch.clock import MINUTE
from hearthwatch.domain.presence import UNKNOWN
from hearthwatch.rhythm.places import IN_BATHROOM, MOSTLY, NO_DATA, NOT_WORN, UNSURVEYED
from hearthwatch.rhythm.stay_clocks import FLICKER, Clocks
from hearthwatch.rules.findings import ALL_WELL, NEVER, Finding, Ruling
from hearthwatch.rules.limits import RESTING_PLACES
from hearthwatch.rules.timeline import Situation

_ONE_OF = frozenset({"long_stay", "not_up", "off_wrist", "night_exit", "not_home"})  # at most, for one stay
ON_THE_FLOOR = "floor"  # as a finding's detail: `unknown` since entering a bathroom
LINGERS = 30 * MINUTE  # in `unknown` at this hour on one day in four: a room was left out of the survey


class _Reading(NamedTuple):
    """What one clock shows."""

    place: int  # whose limit holds
    presence: int
    since: int
    lasted: int  # not counting long gaps
    until: int
    detail: str | None = None


def judge_stay(situation: Situation, kind: str) -> Ruling:
    """The ruling of `long_stay`, `not_up` or `off_wrist`."""
    clocks, standing = situation.clocks, situation.standing.get(kind)
    resting = clocks.place in RESTING_PLACES
    if not standing and (
        not clocks.start or not (resting or kind == "long_stay") or situation.is_told(_ONE_OF)
    ):
        return ALL_WELL
    question, found, look_again = situation.timeline.watch.question, None, NEVER
    answered_at = question.answered_at if question and question.since <= situation.seen else 0
    for reading in _readings(situation):
        due = situation.stay_due(reading.place, max(reading.until - reading.lasted, answered_at))
        if standing and standing.found_at < reading.since == clocks.start and due <= reading.until:
            return ALL_WELL  # a later stay has become too long, and gets its own alert
        if found is None and _kind_of(situation, reading, due) == kind:
            found = _finding(situation, kind, reading) if due <= reading.until else None
            look_again = min(look_again, situation.seen + due - reading.until)
    if standing and _still_stands(situation, standing):
        found = found if found and standing.place in (None, found.place) else _carried_on(standing, clocks)
    if found is None:
        return Ruling(None, look_again)
    next_door = found.presence != clocks.latest  # the main room may soon be another
    return Ruling(replace(found, until=situation.seen), situation.seen + FLICKER if next_door else NEVER)


def _readings(situation: Situation) -> Iterator[_Reading]:
    clocks, limits, local_time = situation.clocks, situation.limits, situation.seen + situation.utc_offset
    lasted = clocks.last_there - clocks.start - clocks.skipped
    yield _Reading(clocks.place, clocks.presence, clocks.start, lasted, clocks.last_there)
    lost_in_bathroom = clocks.latest == UNKNOWN and clocks.bathroom_from
    if lost_in_bathroom and (limits.usual_stay(UNSURVEYED, local_time) or 0) < LINGERS:
        lasted = clocks.seen - clocks.bathroom_from - clocks.bathroom_skipped
        yield _Reading(IN_BATHROOM, clocks.bathroom, clocks.bathroom_from, lasted, clocks.seen, ON_THE_FLOOR)
    if clocks.adrift:
        yield _Reading(UNSURVEYED, UNKNOWN, clocks.adrift_from, clocks.adrift, clocks.seen)
    if 0 <= clocks.latest == clocks.main == clocks.presence and not _lives_in_main_room(situation):
        lasted = clocks.seen - clocks.main_from
        yield _Reading(MOSTLY + clocks.main_place, clocks.main, clocks.main_from, lasted, clocks.seen)


def _lives_in_main_room(situation: Situation) -> bool:
    return situation.clocks.main >= 0 and situation.limits.is_way_of_life(
        MOSTLY + situation.clocks.main_place
    )


def _kind_of(situation: Situation, reading: _Reading, due: int) -> str:
    """`not_up` for a rest that runs from before the time to get up until after it."""
    if reading.place in RESTING_PLACES:
        limits = situation.limits
        mornings = (limits.rise, limits.night_until, limits.up_by if limits.own.up_by else limits.rise)
        if min(situation.next_at(morning, reading.since) for morning in mornings) <= due:
            return "not_up"
    return "off_wrist" if reading.place == NOT_WORN else "long_stay"


def _finding(situation: Situation, kind: str, reading: _Reading) -> Finding:
    limits, local_time = situation.limits, situation.seen + situation.utc_offset
    usual_rise = limits.rise if limits.rested else None
    question = situation.timeline.watch.question
    unanswered = question and question.ignored and question.kind == kind
    return Finding(
        kind=kind,
        since=reading.since,
        until=situation.seen,
        presence=reading.presence,
        place=reading.place,
        usual=usual_rise if kind == "not_up" else limits.usual_stay(reading.place, local_time),
        own_limit=_own_limit(situation, kind, reading.place),
        asked_at=question.asked_at if question and unanswered and question.asked_at > reading.since else None,
        detail=reading.detail,
    )


def _own_limit(situation: Situation, kind: str, place: int | None) -> int | None:
    limits = situation.limits
    if kind == "not_up":
        return None if limits.own.up_by is None else limits.up_by
    return None if place is None else limits.own_stay(place)


def _still_stands(situation: Situation, standing: Finding) -> bool:
    """Only moving, or a caregiver's new limit, calls off an alarm. A limit learned meanwhile does not."""
    same_limit = standing.own_limit == _own_limit(situation, standing.kind, standing.place)
    return same_limit and _there_since(situation, standing.presence) <= standing.found_at


def _carried_on(standing: Finding, clocks: Clocks) -> Finding:
    """After minutes in another room it is only the main room's clock that runs, and the words must say so."""
    in_a_room = standing.place is not None and standing.place < NO_DATA and standing.detail is None
    if in_a_room and clocks.start > standing.found_at:
        return replace(standing, place=MOSTLY + (standing.place or 0))
    return standing


def _there_since(situation: Situation, presence: int | None) -> int:
    """The earliest start of a clock that has the resident there: minutes next door may be errors."""
    clocks = situation.clocks
    running = (
        (clocks.presence, clocks.start),
        (clocks.main, 0 if _lives_in_main_room(situation) else clocks.main_from),
        (clocks.bathroom, clocks.bathroom_from),
        (UNKNOWN, clocks.adrift and clocks.adrift_from),
    )
    return min((start for where, start in running if where == presence and start), default=NEVER)
