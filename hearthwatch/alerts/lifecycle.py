"""An alert's life: raised, acknowledged, ended and resolved. Each step commits with its messages."""

from hearthwatch.alerts.escalation import REOPEN_AFTER, SYSTEM, tell_next, tell_of_answer
from hearthwatch.domain.alerts import Alert, AlertEvent
from hearthwatch.errors import InputError
from hearthwatch.rules.findings import Finding
from hearthwatch.store.alerts import alerts, contacts, outbox
from hearthwatch.store.connection import Connection


def raise_alert(
    db: Connection,
    resident_id: int,
    kind: str,
    urgency: str,
    message: str,
    began_at: int,
    now: int,
    *,
    raised_at: int | None = None,
    ended_at: int | None = None,
    facts: Finding | None = None,
) -> int | None:
    """Give the episode that began then its alert, or return None if it has one.

    One that has `ended_at` was found late: it wakes nobody, and goes in the digest. Its `raised_at` is when
    it would have been raised.
    """
    urgency = urgency if ended_at is None else "digest"
    with db.transaction():
        alert_id = alerts.add_alert(
            db, resident_id, kind, urgency, message, began_at, raised_at or now, ended_at, now, facts
        )
        if alert_id is not None:
            alerts.add_event(db, alert_id, AlertEvent(now, "raised", SYSTEM, ""))
            if urgency == "urgent" and (alert := _lock(db, alert_id)).due_at is not None:
                tell_next(db, alert, now)
    return alert_id


def acknowledge(db: Connection, alert_id: int, who: str, now: int, note: str = "") -> bool:
    """Somebody is on it, so nobody else is told for now. False if it was not open."""
    with db.transaction():
        alert = _lock(db, alert_id)
        if alert.state != "open":
            return False
        again_at = None if alert.due_at is None else now + REOPEN_AFTER
        alerts.mark_acknowledged(db, alert_id, who, now, again_at)
        _answer(db, alert, AlertEvent(now, "acknowledged", who, note))
        if alert.kind == "test":
            alerts.mark_resolved(db, alert_id, who, now, seen=True)
    return True


def resolve(db: Connection, alert_id: int, who: str, now: int, note: str = "") -> bool:
    """A person closes it. False if it was resolved already."""
    with db.transaction():
        alert = _lock(db, alert_id)
        if alert.state == "resolved":
            return False
        alerts.mark_resolved(db, alert_id, who, now, seen=True)
        _answer(db, alert, AlertEvent(now, "resolved", who, note))
    return True


def reopen(db: Connection, alert_id: int, now: int, why: str = "It still holds.") -> None:
    """It was answered, but its condition has held ever since, or its watch has called again."""
    with db.transaction():
        alerts.mark_reopened(db, alert_id, now)
        alerts.add_event(db, alert_id, AlertEvent(now, "reopened", SYSTEM, why))
        if (alert := _lock(db, alert_id)).due_at is not None:
            tell_next(db, alert, now)


def end(db: Connection, alert_id: int, ended_at: int, now: int) -> None:
    """Data shows that its condition is over. Those who were told of it are told that too."""
    with db.transaction():
        alert = _lock(db, alert_id)
        alerts.mark_ended(db, alert_id, ended_at)
        alerts.add_event(db, alert_id, AlertEvent(now, "ended", SYSTEM, ""))
        if alert.state != "resolved":
            alerts.mark_resolved(db, alert_id, SYSTEM, now, seen=False)
            outbox.queue_alert(db, alert_id, outbox.reached_by(db, alert_id), now)


def send_test(db: Connection, contact_id: int, who: str, now: int) -> int:
    """An alert for one contact alone, which takes the place of an unanswered one."""
    with db.transaction():
        alerts.drop_unanswered_tests(db, contact_id)
        alert_id = alerts.add_test(db, contact_id, "This is a test. Nothing is wrong.", now)
        if alert_id is None:
            raise InputError(f"there is no contact {contact_id}")
        alerts.add_event(db, alert_id, AlertEvent(now, "raised", who, ""))
        outbox.queue_alert(db, alert_id, [contact_id], now)
        outbox.queue_voice_calls(db, alert_id, [contact_id], now)
    return alert_id


def _lock(db: Connection, alert_id: int) -> Alert:
    alert = alerts.lock_alert(db, alert_id)
    if alert is None:
        raise InputError(f"there is no alert {alert_id}")
    return alert


def _answer(db: Connection, alert: Alert, event: AlertEvent) -> None:
    alerts.add_event(db, alert.id, event)
    if event.note:
        alerts.keep_note(db, alert.id, event.note)
    # Answering a test that never left proves nothing about the channel.
    if alert.contact_id is not None and event.what == "acknowledged" and outbox.reached_by(db, alert.id):
        contacts.mark_tested(db, alert.contact_id, event.at)
    outbox.withdraw(db, alert.id)
    tell_of_answer(db, alert, event.who, event.at)
