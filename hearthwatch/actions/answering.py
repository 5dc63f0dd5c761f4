"""Answering an alert, adding a note to it, and saying how it turned out."""

from hearthwatch.actions.actor import Actor
from hearthwatch.alerts import lifecycle
from hearthwatch.domain import parse
from hearthwatch.domain.alerts import AlertEvent, Outcome
from hearthwatch.errors import FieldError, InputError
from hearthwatch.store.alerts import alerts
from hearthwatch.store.connection import Connection

MOST_NOTES = 200  # and outcomes, on one alert: whoever has its link can add them

_STEPS = {"acknowledge": lifecycle.acknowledge, "resolve": lifecycle.resolve}
_WITH_NOTES = ("acknowledged", "resolved", "noted")  # events


def answer_alert(
    db: Connection, actor: Actor, alert_id: int, answer: str, note: str = "", outcome: str = ""
) -> bool:
    """`answer` is `acknowledge`, `resolve` or only `note`. False if that left the alert's state as it was.

    The note and the outcome are kept in any case, also when somebody else has answered first.
    """
    answer = parse.choice(answer, "answer", [*_STEPS, "note"])
    chosen = parse.choice(outcome, "outcome", Outcome) if outcome.strip() else None
    note = parse.note(note, "note", required=answer == "note" and not chosen)
    with db.transaction():
        if (alert := alerts.lock_alert(db, alert_id)) is None:
            raise InputError(f"there is no alert {alert_id}")
        did = []
        if changed := answer in _STEPS and _STEPS[answer](db, alert_id, actor.name, actor.now, note):
            did.append(f"{answer}d")
        elif note and not _has_said(db, alert_id, actor, note):
            _add(db, alert_id, AlertEvent(actor.now, "noted", actor.name, note))
            alerts.keep_note(db, alert_id, note)
            did.append("added a note to")
        if chosen and chosen != alert.outcome:
            _add(db, alert_id, AlertEvent(actor.now, "outcome", actor.name, chosen))
            alerts.keep_outcome(db, alert_id, chosen)
            did.append("gave the outcome of")
        if did:
            actor.record(db, alert.team_id, f"{' and '.join(did)} alert {alert_id}", alert.resident_id)
    return changed


def _has_said(db: Connection, alert_id: int, actor: Actor, note: str) -> bool:
    """Whether the newest note is this one of theirs, as when a program sends its answer again."""
    written = [event for event in alerts.events_of(db, alert_id) if event.what in _WITH_NOTES and event.note]
    return any((event.who, event.note) == (actor.name, note) for event in written[-1:])


def _add(db: Connection, alert_id: int, event: AlertEvent) -> None:
    if sum(earlier.what == event.what for earlier in alerts.events_of(db, alert_id)) >= MOST_NOTES:
        raise FieldError(
            "note", f"cannot be added: an alert takes {MOST_NOTES}. Write one about the resident"
        )
    alerts.add_event(db, alert_id, event)
