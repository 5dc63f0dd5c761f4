"""Ask first: before an alert, a care watch is asked for a fresh report, and its wearer to move.

No alert waits for an answer. Steps or a change of room call it off, and the resident's history says so.
"""

from msgspec.structs import replace

from hearthwatch.protocols.care_watch.commands import WatchCommand
from hearthwatch.rhythm.stay_clocks import FLICKER
from hearthwatch.rules.episodes import Followed
from hearthwatch.rules.findings import NEVER, NEXT_SCAN
from hearthwatch.rules.questions import ASK_AHEAD, Question
from hearthwatch.rules.registry import RULES
from hearthwatch.rules.timeline import Situation
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.checks import Stored
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import watch_commands
from hearthwatch.text.phrases import called_off

QUIET_HOURS = (22 * 60, 7 * 60)  # minutes after midnight between which the watch is not rung

_FOREWARNED = {kind for kind, rule in RULES.items() if rule.before}


def hear_answer(db: Connection, stored: Stored, now: int) -> Question | None:
    """The resident's latest question, with what has come of it since the last check."""
    question = stored.question
    if question is None or not (question.open and question.spoken):
        return question
    if stored.stepped_at is not None and stored.stepped_at > question.asked_at:
        _call_off(db, stored, question, "took some steps", now)
        return replace(question, answered_at=stored.stepped_at, open=False)
    return replace(question, delivered=watch_commands.was_sent(db, stored.resident_id, WatchCommand.ASK))


def ask_if_near(db: Connection, stored: Stored, followed: Followed, now: int) -> tuple[Question | None, int]:
    """Ask, if an alert is about to fall due. Gives the question to keep, and when to look again."""
    situation = followed.last
    question, told = situation.timeline.watch.question, {finding.kind for finding in followed.holding}
    skipped = told | situation.limits.own.muted
    due, kind = min(
        (
            (look, kind)
            for kind, look in followed.looks.items()
            if kind in _FOREWARNED and kind not in skipped
        ),
        default=(NEVER, ""),
    )
    if question and question.open:
        moved = situation.clocks.start > question.asked_at - FLICKER
        if kind == question.kind and due <= situation.now + 2 * ASK_AHEAD and not moved:
            return question, NEXT_SCAN
        if question.spoken and moved and question.kind not in told:
            _call_off(db, stored, question, "changed room", now)
        question = replace(question, open=False)
    if due > situation.now + ASK_AHEAD:
        return question, due - ASK_AHEAD
    return _ask(db, stored.resident_id, situation, kind, now) or question, NEXT_SCAN


def _ask(db: Connection, resident_id: int, situation: Situation, kind: str, now: int) -> Question | None:
    """None if the watch cannot be reached just now."""
    if not watch_commands.queue_command(db, resident_id, WatchCommand.REPORT, now):
        return None
    spoken = RULES[kind].before == "ask" and situation.limits.own.ask_first
    if spoken:
        watch_commands.queue_command(db, resident_id, WatchCommand.ASK, now)
    evening, morning = (situation.next_at(minute, situation.now) for minute in QUIET_HOURS)
    if spoken and evening < morning and not situation.is_night(situation.now):
        watch_commands.queue_command(db, resident_id, WatchCommand.RING, now)
    clocks, earlier = situation.clocks, situation.timeline.watch.question
    answered_at = earlier.answered_at if earlier else 0
    return Question(kind, min(clocks.start, clocks.main_from), situation.now, spoken, answered_at=answered_at)


def _call_off(db: Connection, stored: Stored, question: Question, answer: str, now: int) -> None:
    message = called_off(RULES[question.kind].title, question.asked_at, stored.zone, answer)
    alerts.add_called_off(db, stored.resident_id, message, question.asked_at, now)
