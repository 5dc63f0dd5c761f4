"""From the outbox to people. A message is marked as sent only afterwards: a crash repeats it at worst."""

import logging
import threading
from dataclasses import replace
from queue import SimpleQueue

import psycopg
from prometheus_client import Counter

from hearthwatch.alerts import channels, escalation, mornings
from hearthwatch.alerts.fields import alert_fields
from hearthwatch.clock import DAY, MINUTE, SECOND
from hearthwatch.domain.alerts import Alert, AlertEvent
from hearthwatch.settings import Settings
from hearthwatch.store.alerts import alerts, contacts, outbox
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.alerts.outbox import OPERATOR, Delivery
from hearthwatch.store.connection import Connection
from hearthwatch.text.notifications import Message, alert_message, digest_message, spoken_message

LEASE = 10 * SECOND  # renewed every round; a dead notifier's messages wait this long for another
THREADS = 128
SPARE_THREADS = 32  # kept for new alerts, however many digests and retries are stuck
FIRST_RETRY = 15 * SECOND
LONGEST_RETRY = 5 * MINUTE
GIVE_UP_AFTER = DAY  # an alert that is still open goes on being sent afresh

DELIVERIES = Counter("hearthwatch_deliveries", "Attempts to send a message.", ["purpose", "outcome"])
log = logging.getLogger(__name__)


class Courier:
    """Sends to each recipient on a thread of their own, so that a dead channel delays no other.

    Only the thread that calls `step` uses the database.
    """

    def __init__(self, settings: Settings) -> None:
        self.finished = threading.Event()  # set when an outcome is waiting for the next step
        self._settings = settings
        self._sending: dict[int, Delivery] = {}  # by recipient
        self._outcomes: SimpleQueue[tuple[Delivery, str | None]] = SimpleQueue()
        self._unrecorded: list[tuple[Delivery, str | None]] = []  # kept while the database is down

    @property
    def busy(self) -> bool:
        return bool(self._sending)

    def step(self, db: Connection, now: int) -> None:
        self.record_outcomes(db, now)
        escalation.escalate_due(db, now)
        escalation.queue_digests(db, now)
        mornings.queue_mornings(db, now)
        room = THREADS - len(self._sending)
        for delivery in outbox.lease(db, now, now + LEASE, self._sending, room, SPARE_THREADS):
            self._start(db, delivery, now)

    def record_outcomes(self, db: Connection, now: int) -> None:
        self.finished.clear()
        while not self._outcomes.empty():
            self._unrecorded.append(self._outcomes.get())
        while self._unrecorded:
            _record(db, *self._unrecorded[0], now)
            del self._sending[self._unrecorded.pop(0)[0].recipient]
        if self._sending:
            outbox.renew(db, [delivery.id for delivery in self._sending.values()], now + LEASE)

    def _start(self, db: Connection, delivery: Delivery, now: int) -> None:
        try:
            message = self._compose(db, delivery, now)
        except psycopg.OperationalError:
            raise
        except Exception as error:  # one broken message must not hold up the rest
            _record(db, delivery, f"writing it failed with {type(error).__name__}", now)
            return
        if message is None:
            outbox.mark_failed(db, delivery.id, "it is no longer wanted", None)
            return
        delivery = self._sending[delivery.recipient] = replace(delivery, urgent=message.urgent)
        threading.Thread(target=self._send, args=(delivery, message), daemon=True).start()

    def _compose(self, db: Connection, delivery: Delivery, now: int) -> Message | None:
        """None if there is no longer anything to say, or this recipient may no longer hear it."""
        contact_id = delivery.recipient or None
        if not delivery.allowed:
            return None
        if delivery.purpose in mornings.PURPOSES:
            return mornings.write_message(
                db, delivery.purpose, delivery.recipient, self._settings.base_url, now
            )
        if delivery.team_id is not None:
            digest = alerts.digest_of(db, delivery.team_id, delivery.created_at, contact_id)
            return digest_message(digest, self._settings.base_url) if digest else None
        if delivery.alert_id is None:
            return Message(delivery.title, delivery.body, delivery.urgent, delivery.incident)
        with db.transaction():
            if (alert := alerts.lock_alert(db, delivery.alert_id)) is None:
                return None
            if delivery.purpose == "voice":
                return spoken_message(alert_message(alert, "", now)) if alert.state == "open" else None
            token = issue_link(db, alert.id, contact_id, now)
        link = f"{self._settings.base_url}/a/{token}"
        incident = f"hearthwatch-alert-{alert.id}-{alert.raised_at}"
        return replace(alert_message(alert, link, now), incident=incident, fields=alert_fields(alert, link))

    def _send(self, delivery: Delivery, message: Message) -> None:
        try:
            if delivery.url is None:
                failure = channels.send_to_operator(self._settings.operator_url, message)
            elif delivery.purpose == "voice":
                failure = channels.call(delivery.url, message, self._settings)
            else:
                failure = channels.send_to_contact(delivery.url, delivery.trusted, message, self._settings)
        except Exception as error:  # its text may quote the URL
            failure = f"sending failed with {type(error).__name__}"
        self._outcomes.put((delivery, failure))
        self.finished.set()


def _record(db: Connection, delivery: Delivery, failure: str | None, now: int) -> None:
    outcome = "failed" if failure else "sent"
    with db.transaction():
        # The alert is locked before its deliveries, here as everywhere.
        alert = alerts.lock_alert(db, delivery.alert_id) if delivery.alert_id else None
        if delivery.purpose == "voice":
            _record_voice_call(db, delivery, alert, failure, now)
        else:
            _record_message(db, delivery, alert, failure, now)
    DELIVERIES.labels(delivery.purpose, outcome).inc()
    if failure and not delivery.attempts:
        log.warning("delivery %d to contact %d failed: %s", delivery.id, delivery.recipient, failure)


def _record_message(
    db: Connection, delivery: Delivery, alert: Alert | None, failure: str | None, now: int
) -> None:
    if delivery.recipient != OPERATOR:
        contacts.mark_outcome(db, delivery.recipient, failure, now)
    if failure:
        outbox.mark_failed(db, delivery.id, failure, _retry_at(delivery, now))
    else:
        outbox.mark_sent(db, delivery.id, now)
        if alert and alert.ended_at is not None and delivery.urgent:  # it ended on the way
            outbox.queue_alert(db, alert.id, [delivery.recipient], now)
    if alert and not (failure and delivery.attempts):
        event = AlertEvent(now, "failed" if failure else "sent", delivery.name, failure or "")
        alerts.add_event(db, alert.id, event)
    if alert and failure:
        escalation.pass_over(db, alert, delivery.recipient, now)


def _record_voice_call(
    db: Connection, delivery: Delivery, alert: Alert | None, failure: str | None, now: int
) -> None:
    """A call is not tried again: by then the next person has been told, and the next round makes another."""
    if failure:
        outbox.mark_failed(db, delivery.id, failure, None)
    else:
        outbox.mark_sent(db, delivery.id, now)
    if alert:
        whom = f"{delivery.name} by a voice call"
        alerts.add_event(db, alert.id, AlertEvent(now, "failed" if failure else "sent", whom, failure or ""))


def _retry_at(delivery: Delivery, now: int) -> int | None:
    if delivery.attempts and now - delivery.created_at > GIVE_UP_AFTER:
        return None
    return now + min(FIRST_RETRY << delivery.attempts, LONGEST_RETRY)
