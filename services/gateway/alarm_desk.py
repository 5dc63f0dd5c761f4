"""The short way for alarms: straight to the database, on connections and threads that no scan uses.

While the database is down, an alarm is tried again from memory every second. In a cluster it is also put on
the topic, where it outlives this gateway. Hearing it twice changes nothing.
"""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import prometheus_client
import psycopg

from hearthwatch.alerts.calls import correct_place, hear_alarm
from hearthwatch.clock import Clock
from hearthwatch.domain.alarms import Alarm, Meaning
from hearthwatch.domain.positions import Fix
from hearthwatch.errors import InputError
from hearthwatch.liveness import must_progress
from hearthwatch.protocols.mending import Mended, read_upload
from hearthwatch.protocols.uploaded_alarms import alarms_in
from hearthwatch.settings import Settings
from hearthwatch.store.connection import open_pool
from hearthwatch.store.people.watches import Watch
from hearthwatch.topic import alarm_to_bytes

from .kafka_sink import KafkaSink
from .refusals import unavailable

STORE_SECONDS = 2  # then the database is taken to be down, and the topic is tried
ANSWER_SECONDS = 15  # then the watch is left to send it again
RETRY_SECONDS = 1
MAX_WAITING, MAX_WAITING_OF_ONE = 10_000, 50  # alarms held in memory, of all watches and of one
BURST_ALARMS = 30  # after so many in a row, a watch's alarms are heard one a second
LOOK_AGAIN_SECONDS = (1, 2, 4, 8, 15, 30, 30, 30, 60)  # between looks for a better place: 3 minutes in all

ALARMS = prometheus_client.Counter("hearthwatch_alarms", "Alarms from watches, with resends.", ["meaning"])
log = logging.getLogger(__name__)

Result = TypeVar("Result")


class AlarmDesk:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        assert settings.database_url is not None
        self._clock = clock
        self._pool = open_pool(settings.database_url, size=3)
        self._topic = KafkaSink(settings) if settings.kafka else None
        self._storing, self._parking, self._looking = (ThreadPoolExecutor(size) for size in (2, 1, 1))
        self._tasks: set[asyncio.Task[Any]] = set()
        self._waiting: Counter[int] = Counter()  # by watch, as are the next two
        self._turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._paid_until: dict[int, float] = {}
        self._looks: dict[int, asyncio.Task[None]] = {}  # by resident, as is the next
        self._fixes: dict[int, Fix] = {}

    async def hear(self, alarm: Alarm, resident_id: int) -> Meaning | None:
        """Return once the alarm is safe, or raise `RefusalError`. None if its meaning is not known yet."""
        if self._waiting[alarm.watch] >= MAX_WAITING_OF_ONE or len(self._tasks) >= MAX_WAITING:
            raise unavailable("too many alarms are waiting")
        self._waiting[alarm.watch] += 1
        stored = self._start(self._store_in_turn(alarm, resident_id))
        await asyncio.wait([stored], timeout=STORE_SECONDS)
        if not stored.done() and await self._park(alarm, resident_id):
            return stored.result() if stored.done() else None
        try:
            return await asyncio.wait_for(asyncio.shield(stored), ANSWER_SECONDS)
        except TimeoutError:
            raise unavailable("the alarm could not be kept yet") from None

    async def hear_upload(self, watch: Watch, upload: Mended) -> None:
        for alarm in alarms_in(upload.scans, watch.id, upload.sent, self._clock()):
            await self.hear(alarm, watch.resident_id)

    async def hear_refused_upload(self, watch: Watch, body: bytes) -> None:
        if b"alarm" in body:
            with suppress(InputError):
                await self.hear_upload(watch, read_upload(body, self._clock()))

    def offer_fix(self, resident_id: int, fix: Fix) -> None:
        """It is used only in the minutes after a call."""
        if resident_id in self._looks:
            self._fixes[resident_id] = fix

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for threads in (self._storing, self._parking, self._looking):
            threads.shutdown(wait=False, cancel_futures=True)
        self._pool.close(timeout=1)
        if self._topic:
            self._topic.close()

    def _start(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _store_in_turn(self, alarm: Alarm, resident_id: int) -> Meaning | None:
        """One at a time for each watch, so that one which floods us delays no other."""
        try:
            async with self._turns[alarm.watch]:
                paid_until = max(time.monotonic(), self._paid_until.get(alarm.watch, 0)) + 1
                self._paid_until[alarm.watch] = paid_until
                await asyncio.sleep(max(0, paid_until - BURST_ALARMS - time.monotonic()))
                meaning = await self._store(alarm)
        finally:
            self._waiting[alarm.watch] -= 1
            if not self._waiting[alarm.watch]:
                del self._waiting[alarm.watch], self._turns[alarm.watch]
        ALARMS.labels(meaning or "erased").inc()
        if meaning and meaning.is_call:
            if earlier := self._looks.get(resident_id):
                earlier.cancel()
            self._looks[resident_id] = self._start(self._look_again(resident_id, alarm.received))
        return meaning

    async def _store(self, alarm: Alarm) -> Meaning | None:
        def store() -> Meaning | None:
            with must_progress("storing an alarm"), self._pool.connection() as db:
                return hear_alarm(db, alarm, self._clock())

        reported = False
        while True:
            try:
                return await asyncio.wrap_future(self._storing.submit(store))
            except psycopg.Error as error:
                if not reported:
                    log.error(
                        "an alarm of watch %d waits for the database (%s)", alarm.watch, type(error).__name__
                    )
                reported = True
                await asyncio.sleep(RETRY_SECONDS)

    async def _park(self, alarm: Alarm, resident_id: int) -> bool:
        """Whether the topic has it."""
        if self._topic is None:
            return False
        record = (alarm_to_bytes(alarm), b"%d" % resident_id)
        try:
            await asyncio.wrap_future(self._parking.submit(self._topic.write, [record]))
        except Exception as error:
            log.error(
                "an alarm of watch %d could not be put on the topic (%s)", alarm.watch, type(error).__name__
            )
            return False
        return True

    async def _look_again(self, resident_id: int, since: int) -> None:
        def look(fix: Fix | None) -> None:
            with suppress(psycopg.Error), self._pool.connection() as db:
                correct_place(db, resident_id, fix, since, self._clock())

        for seconds in LOOK_AGAIN_SECONDS:
            await asyncio.sleep(seconds)
            await asyncio.wrap_future(self._looking.submit(look, self._fixes.get(resident_id)))
        del self._looks[resident_id]
        self._fixes.pop(resident_id, None)
