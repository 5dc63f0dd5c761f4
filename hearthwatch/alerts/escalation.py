"""Who is told of an alert, and when: each in the circle who is on duty, the operator, then round again."""

from hearthwatch.clock import MINUTE
from hearthwatch.domain.alarms import CallKind
from hearthwatch.domain.alerts import Alert, AlertEvent
from hearthwatch.store.alerts import alerts, contacts, outbox
from hearthwatch.store.alerts.outbox import OPERATOR
from hearthwatch.store.alerts.watchdog import read_watchdog
from hearthwatch.store.connection import Connection

SYSTEM = "Hearthwatch"  # who did what no person did
PAGERDUTY = "Pager Duty"  # as Apprise names the channel

ESCALATE_AFTER = 10 * MINUTE  # time to wake, read and answer
RING_AFTER = 5 * MINUTE  # time to read and answer, for someone who heard the message arrive
RING_FOR_HELP_AFTER = MINUTE  # when the resident has asked for help, or fallen
REOPEN_AFTER = 30 * MINUTE  # time to call or to get there, after acknowledging
BATCH = 500  # alerts a transaction


def tell_next(db: Connection, alert: Alert, now: int) -> None:
    """Write a locked alert's next message to the outbox."""
    rota = _rota(db, alert, now)
    if alert.kind in tuple(CallKind):
        _tell_everyone(db, alert, rota, now)
        return
    untold = [recipient for recipient in rota if recipient not in alert.told]
    told = [*alert.told, untold[0]] if untold else rota[:1]
    alerts.mark_told(db, alert.id, told, now + ESCALATE_AFTER)
    outbox.queue_alert(db, alert.id, told[-1:], now)
    outbox.queue_voice_calls(db, alert.id, told[-1:], now + RING_AFTER)


def escalate_due(db: Connection, now: int) -> None:
    with db.transaction():
        for alert in alerts.lock_due_alerts(db, now, BATCH):
            if alert.state == "acknowledged":
                alerts.add_event(db, alert.id, AlertEvent(now, "reopened", SYSTEM, "It still holds."))
            tell_next(db, alert, now)


def pass_over(db: Connection, alert: Alert, recipient: int, now: int) -> None:
    """A message failed, so ring, and tell the next person, now; but start no new round, which could spin."""
    outbox.ring_now(db, alert.id, recipient, now)
    awaited = alert.due_at is not None and alert.told[-1:] == [recipient]
    if awaited and not set(_rota(db, alert, now)) <= set(alert.told):
        tell_next(db, alert, now)


def tell_of_answer(db: Connection, alert: Alert, who: str, now: int) -> None:
    """Someone has taken or resolved it, so the others who were told need not set out too."""
    if alert.resident_id is None:
        return
    themselves = {
        contact.id
        for contact in contacts.contacts_in_circle(db, alert.resident_id)
        if contact.name == who and contact.channel != PAGERDUTY  # which would go on paging them
    }
    outbox.queue_alert(db, alert.id, set(outbox.reached_by(db, alert.id)) - themselves, now)


def queue_digests(db: Connection, now: int) -> None:
    with db.transaction():
        for team_id, resident_ids in alerts.mark_digested(db, now).items():
            rotas = contacts.on_duty(db, team_id, resident_ids, now).values()
            outbox.queue_digest(db, team_id, {one for rota in rotas for one in rota or [OPERATOR]}, now)


def _tell_everyone(db: Connection, alert: Alert, rota: list[int], now: int) -> None:
    """A call for help goes to all on duty at once, and to the operator too once they have not answered."""
    on_duty = [recipient for recipient in rota if recipient != OPERATOR]
    told = on_duty if on_duty and not alert.told else rota
    alerts.mark_told(db, alert.id, told, now + ESCALATE_AFTER)
    outbox.queue_alert(db, alert.id, told, now)
    outbox.queue_voice_calls(db, alert.id, told, now + RING_FOR_HELP_AFTER)
    outbox.wake_notifiers(db)


def _rota(db: Connection, alert: Alert, now: int) -> list[int]:
    assert alert.resident_id is not None  # a test goes to its one contact, and no further
    [rota] = contacts.on_duty(db, alert.team_id, [alert.resident_id], now).values()
    return [*rota, OPERATOR] if not rota or read_watchdog(db).has_operator else rota
