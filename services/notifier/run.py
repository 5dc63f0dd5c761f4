"""The notifier's loops: the courier's, the outage monitor's, the relay's and Home Assistant's."""

import logging
import threading
import time
from collections.abc import Callable

import psycopg
from prometheus_client import Gauge

from hearthwatch.alerts.channels import check_operator_urls
from hearthwatch.alerts.providers import check_providers
from hearthwatch.clock import Clock, wall_clock
from hearthwatch.liveness import must_progress
from hearthwatch.rhythm.last_night import compile_last_night
from hearthwatch.settings import Settings
from hearthwatch.store.alerts.outbox import WAKE_CHANNEL
from hearthwatch.store.connection import Pool, open_pool
from hearthwatch.store.listening import listen

from ..home_assistant.run import run_bridge
from .delivery import Courier
from .outage_monitor import OutageMonitor
from .relay import Relay

COURIER_SECONDS = 1
MONITOR_SECONDS = 10
FAREWELL_SECONDS = 5  # for messages on their way when asked to stop; any that take longer are sent again

LAST_ROUND = Gauge("hearthwatch_notifier_last_round_timestamp_seconds", "When the outbox was last worked.")
log = logging.getLogger(__name__)


class Notifier:
    def __init__(self, settings: Settings, stop: threading.Event, clock: Clock = wall_clock) -> None:
        check_operator_urls(settings.operator_url or "")
        check_providers(settings)
        self._courier = Courier(settings)
        self._monitor = OutageMonitor(settings, clock())
        self._relay = Relay(settings, clock()) if settings.prometheus_url and settings.operator_url else None
        self._settings = settings
        self._stop = stop
        self._clock = clock
        self._delivered_at = 0

    def run(self, database_url: str) -> None:
        """Until `stop` is set."""
        threading.Thread(target=compile_last_night, daemon=True).start()
        with open_pool(database_url, size=2) as pool:
            self._repeat(lambda _: self._watch(pool))
            if self._relay:
                self._repeat(self._relay.pass_on)
            if self._settings.mqtt_url:
                arguments = self._settings, database_url, self._stop, self._clock
                threading.Thread(target=run_bridge, args=arguments, name="mqtt", daemon=True).start()
            wake = self._courier.finished.set
            listen(database_url, [WAKE_CHANNEL], lambda db, notes: wake(), self._stop)
            failing = False
            while not self._stop.is_set():
                try:
                    self._deliver(pool)
                    failing = False
                except psycopg.Error as error:
                    if not failing:
                        log.warning("the outbox cannot be worked (%s); trying again", type(error).__name__)
                    failing = True
                    self._stop.wait(COURIER_SECONDS)
            self._finish(pool)

    def _deliver(self, pool: Pool) -> None:
        with must_progress("the outbox"), pool.connection() as db:
            self._courier.step(db, self._clock())
        self._delivered_at = self._clock()
        LAST_ROUND.set(self._delivered_at / 1000)
        self._courier.finished.wait(COURIER_SECONDS)

    def _watch(self, pool: Pool) -> None:
        """One after the other, so that "resumed" cannot overtake "stopped"."""
        try:
            with must_progress("the outage monitor"):
                self._monitor.look(pool, self._clock, self._delivered_at)
        finally:
            self._monitor.sound_alarm(self._clock())

    def _repeat(self, step: Callable[[int], None]) -> None:
        def loop() -> None:
            while not self._stop.is_set():
                try:
                    step(self._clock())
                except Exception:
                    log.exception("the watchdog's round failed")
                self._stop.wait(MONITOR_SECONDS)

        threading.Thread(target=loop, daemon=True).start()

    def _finish(self, pool: Pool) -> None:
        deadline = time.monotonic() + FAREWELL_SECONDS
        while self._courier.busy and self._courier.finished.wait(deadline - time.monotonic()):
            with pool.connection() as db:
                self._courier.record_outcomes(db, self._clock())
