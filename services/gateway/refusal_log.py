"""Records what the gateway refused of each watch, since nobody reads a watch's own error log."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

import psycopg
from litestar.exceptions import HTTPException
from prometheus_client import Counter

from hearthwatch.clock import Clock
from hearthwatch.protocols.mending import MAX_PROBLEM_LENGTH
from hearthwatch.store.connection import open_pool
from hearthwatch.store.scans import watch_refusals
from hearthwatch.store.scans.watch_refusals import Refused

from .directory import Directory
from .refusals import RefusalError

WRITE_SECONDS = 1  # so a flood of refusals costs the database one statement a second

REFUSALS = Counter("hearthwatch_refusals", "Requests refused.", ["reason"])

log = logging.getLogger(__name__)


class RefusalLog:
    def __init__(self, database_url: str, directory: Directory, clock: Clock) -> None:
        self._directory = directory
        self._pool, self._clock = open_pool(database_url, size=1), clock
        self._thread = ThreadPoolExecutor(1)
        self._waiting: dict[tuple[int, str], Refused] = {}
        self._writer = asyncio.create_task(self._write_forever())

    def refuse(self, error: Exception, credential: str) -> RefusalError:
        """The error as a refusal, counted, and put down to the watch whose token ends the credential."""
        if isinstance(error, HTTPException):
            error = RefusalError(error.status_code, "route", error.detail)
        elif not isinstance(error, RefusalError):
            error = RefusalError(400, "malformed", str(error))
        REFUSALS.labels(error.reason).inc()
        watch = self._directory.known(credential.rpartition(" ")[2])
        if watch is not None and error.status != 503:  # which is our own fault
            self.note(watch.id, error.reason, error.detail)
        return error

    def note(self, watch_id: int, reason: str, detail: str) -> None:
        earlier = self._waiting.get((watch_id, reason))
        printable = "".join(filter(str.isprintable, detail[:MAX_PROBLEM_LENGTH]))
        times = 1 + (earlier.times if earlier else 0)
        self._waiting[watch_id, reason] = Refused(watch_id, reason, printable, times, self._clock())

    def close(self) -> None:
        self._writer.cancel()
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._pool.close(timeout=1)

    async def _write_forever(self) -> None:
        while True:
            await asyncio.sleep(WRITE_SECONDS)
            if self._waiting:
                rows, self._waiting = list(self._waiting.values()), {}
                await asyncio.wrap_future(self._thread.submit(self._write, rows))

    def _write(self, rows: list[Refused]) -> None:
        try:
            with self._pool.connection() as db:
                watch_refusals.record(db, rows)
        except psycopg.Error as error:  # a watch that is refused goes on being so, and is noted again
            log.warning("could not record refusals (%s)", type(error).__name__)
