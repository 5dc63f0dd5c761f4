"""The watchdog's rounds. It keeps who to tell in memory, since the database may be what has failed."""

import logging
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
from prometheus_client import Gauge

from hearthwatch.alerts import channels, watchdog
from hearthwatch.alerts.watchdog import RESUMED_WITHIN, STOPPED_AFTER, Trouble
from hearthwatch.clock import MINUTE, Clock
from hearthwatch.settings import Settings
from hearthwatch.store.alerts import alerts, outbox
from hearthwatch.store.alerts.outbox import OPERATOR
from hearthwatch.store.alerts.watchdog import Address, addresses_of_caregivers, reaching_nobody, record_set_up
from hearthwatch.store.connection import Connection, Pool

PATIENCE = 2 * MINUTE  # for the other processes to start, or to find the database again
MANY_ADDRESSES = 1000  # fewer are read at every look, so that a new contact is told too
ADDRESSES_KEPT_FOR = 5 * MINUTE  # if there are many: there may be 200,000
DELIVERED_WITHIN = MINUTE  # a notice queued so long before the database failed has left
HEARTBEAT_EVERY = MINUTE
HEARTBEAT_SECONDS = 10
THREADS = 32

STOPPED = Gauge("hearthwatch_monitoring_stopped", "1 while the watchdog sees trouble.")
OPEN = Gauge("hearthwatch_alerts_open", "Alerts that nobody has acknowledged.", ["urgency"])
WAITING = Gauge("hearthwatch_outbox_waiting", "Messages that have not been sent.")
OLDEST = Gauge("hearthwatch_outbox_oldest_seconds", "The age of the oldest of them.")
log = logging.getLogger(__name__)


class OutageMonitor:
    def __init__(self, settings: Settings, now: int) -> None:
        self._settings = settings
        self._reached_at = now  # when the database last answered,
        self._reached_since = now  # as it has done since
        self._addresses: list[Address] = []
        self._addresses_at = 0
        self._told: set[int] = set()  # recipients, of an outage of the database
        self._down_since: int | None = None  # of that outage
        self._announced_at: int | None = None  # when everyone was told of trouble that has not ended
        self._called_at = 0
        self._awake_at = now

    def look(self, pool: Pool, clock: Clock, delivered_at: int) -> None:
        """`delivered_at` is when the courier last finished a round."""
        try:
            with pool.connection() as db:
                now = clock()  # only once the database has answered, which may take a while
                working = self._is_working(db, now)
        except psycopg.Error:
            return
        self._reached_at = now
        if working and abs(now - delivered_at) < MINUTE and abs(now - self._called_at) >= HEARTBEAT_EVERY:
            self._called_at = now
            self._call_heartbeat()

    def _is_working(self, db: Connection, now: int) -> bool:
        """Whether live checks and delivery both work."""
        if abs(now - self._reached_at) > MINUTE:  # the database was away, or the clock has been set
            self._reached_since = now
        if len(self._addresses) < MANY_ADDRESSES or abs(now - self._addresses_at) >= ADDRESSES_KEPT_FOR:
            record_set_up(db, bool(self._settings.operator_url), bool(self._settings.heartbeat_url))
            self._addresses, self._addresses_at = addresses_of_caregivers(db), now
        patient = now - self._reached_since < PATIENCE
        trouble = watchdog.announce_trouble(
            db, now, patient=patient, told=self._told, down_since=self._down_since
        )
        self._down_since = None  # the database has it now
        if trouble is None:
            self._told.clear()
            self._announced_at = None
        elif not patient:
            self._announced_at = self._announced_at or now
        STOPPED.set(trouble is not None)
        _measure(db, now)
        fresh = trouble is None and watchdog.find_trouble(db, now, RESUMED_WITHIN) is None
        return fresh and not reaching_nobody(db, now - STOPPED_AFTER)

    def sound_alarm(self, now: int) -> None:
        """If no look has come back for long, send straight to everyone who has not yet been told so."""
        just_woken = now - self._awake_at > STOPPED_AFTER / 2  # this process was frozen, and has yet to look
        self._awake_at = now
        if just_woken or now - self._reached_at < STOPPED_AFTER:
            return
        trouble = Trouble("The database cannot be used.", self._reached_at)
        self._down_since = trouble.since
        STOPPED.set(1)
        if self._announced_at is not None and self._announced_at <= self._reached_at - DELIVERED_WITHIN:
            return

        def tell(address: Address | None) -> None:
            message = watchdog.stopped_message(trouble, address.timezone if address else "UTC")
            if address is None:
                failure = channels.send_to_operator(self._settings.operator_url, message)
            else:
                failure = channels.send_to_contact(address.url, address.trusted, message, self._settings)
            if failure is None:
                self._told.add(address.contact_id if address else OPERATOR)

        with ThreadPoolExecutor(THREADS) as threads:
            if OPERATOR not in self._told:
                threads.submit(tell, None)
            for address in self._addresses:
                if address.contact_id not in self._told:
                    threads.submit(tell, address)

    def _call_heartbeat(self) -> None:
        if self._settings.heartbeat_url:
            try:
                httpx.get(self._settings.heartbeat_url, timeout=HEARTBEAT_SECONDS).raise_for_status()
            except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text quotes the URL
                log.warning("the heartbeat URL could not be called: %s", type(error).__name__)


def _measure(db: Connection, now: int) -> None:
    count, oldest = outbox.waiting(db)
    WAITING.set(count)
    OLDEST.set((now - (oldest or now)) / 1000)
    for urgency, count in ({"urgent": 0, "digest": 0} | alerts.count_open(db)).items():
        OPEN.labels(urgency).set(count)
