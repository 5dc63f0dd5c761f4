"""Who is told of an alert, and when: each contact on duty in turn, then the operator, then round again."""

from hearthwatch.clock import MINUTE
from hearthwatch.domain.alarms import CallKind
from hearthwatch.domain.alerts import Alert, AlertEvent
from hearthwatch.store.alerts import alerts, contacts, outbox
from hearthwatch.store.alerts.outbox import OPERATOR
from hearthwatch.store.alerts.watchdog import read_watchdog
from hearthwatch.store.connection import Connection

SYSTEM = "Hearthwatch"  # who did what no person did

ESCALATE_AFTER = 10 * MINUTE  # time to wake, read and answer
REOPEN_AFTER = 30 * MINUTE  # time to call or to get there, after acknowledging
BATCH = 500  # alerts a transaction


def tell_next(db: Connection, alert: Alert, now: int) -> None:
    """Write a locked alert's next message to the outbox."""
    rota = _rota(db, alert.team_id, now)
    if alert.kind in tuple(CallKind):
        _tell_everyone(db, alert, rota, now)
        return
    untold = [recipient for recipient in rota if recipient not in alert.told]
    told = [*alert.told, untold[0]] if untold else rota[:1]
    alerts.mark_told(db, alert.id, told, now + ESCALATE_AFTER)
    outbox.queue_alert(db, alert.id, told[-1:], now)


def escalate_due(db: Connection, now: int) -> None:
    with db.transaction():
        for alert in alerts.lock_due_alerts(db, now, BATCH):
            if alert.state == "acknowledged":
                alerts.add_event(db, alert.id, AlertEvent(now, "reopened", SYSTEM, "It still holds."))
            tell_next(db, alert, now)


def pass_over(db: Connection, alert: Alert, recipient: int, now: int) -> None:
    """A message failed, so tell the next person at once; but start no new round, which could spin."""
    awaited = alert.due_at is not None and alert.told[-1:] == [recipient]
    if awaited and not set(_rota(db, alert.team_id, now)) <= set(alert.told):
        tell_next(db, alert, now)


def queue_digests(db: Connection, now: int) -> None:
    with db.transaction():
        for team_id in alerts.mark_digested(db, now):
            outbox.queue_digest(db, team_id, contacts.on_duty(db, team_id, now) or [OPERATOR], now)


def _tell_everyone(db: Connection, alert: Alert, rota: list[int], now: int) -> None:
    """A call for help goes to all on duty at once, and to the operator too once they have not answered."""
    on_duty = [recipient for recipient in rota if recipient != OPERATOR]
    told = on_duty if on_duty and not alert.told else rota
    alerts.mark_told(db, alert.id, told, now + ESCALATE_AFTER)
    outbox.queue_alert(db, alert.id, told, now)
    outbox.wake_notifiers(db)


def _rota(db: Connection, team_id: int, now: int) -> list[int]:
    rota = contacts.on_duty(db, team_id, now)
    return [*rota, OPERATOR] if not rota or read_watchdog(db).has_operator else rota
