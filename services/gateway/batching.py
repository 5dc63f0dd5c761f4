"""Group commit: a request to Kafka or a transaction costs as much as tens of uploads, so they share one."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hearthwatch.liveness import must_progress
from hearthwatch.topic import Carried

from .refusals import unavailable
from .sinks import Sink

GATHER_SECONDS = 0.08
# A batch costs the broker, the processor and the database too, so a busy gateway makes fewer and larger ones.
BUSY_REQUESTS, BUSY_GATHER_SECONDS = 50, 0.25
TURN_MESSAGES = 4  # a day's backlog takes 2 to 6 seconds
KEEP_SECONDS = 15  # then watches are told to try again; if the scans were kept after all, that does no harm

log = logging.getLogger(__name__)


class Batcher:
    def __init__(self, sink: Sink[Any]) -> None:
        self.working = False  # the last batch was kept
        self._sink = sink
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[list[object], asyncio.Future[None]]] = []
        self._arrived = asyncio.Event()
        self._reported = False
        self._writer = asyncio.create_task(self._write_batches())

    def keep(self, messages: Sequence[Carried], in_turns: bool = False) -> Awaitable[None]:
        """It finishes once the messages are safe, or with `RefusalError`.

        In turns, each batch takes only a few of them, so that a backlog holds up nobody else. The turns
        begin when it is awaited.
        """
        items = [self._sink.prepare(message) for message in messages]
        return self._keep_in_turns(items) if in_turns and len(items) > TURN_MESSAGES else self._keep(items)

    def close(self) -> None:
        self._writer.cancel()
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._sink.close()

    def _keep(self, items: list[object]) -> Awaitable[None]:
        kept = asyncio.get_running_loop().create_future()
        self._waiting.append((items, kept))
        self._arrived.set()
        return kept

    async def _keep_in_turns(self, items: list[object]) -> None:
        while items:
            await self._keep(items[:TURN_MESSAGES])
            del items[:TURN_MESSAGES]

    async def _write_batches(self) -> None:
        is_busy = False
        while await self._arrived.wait():
            await asyncio.sleep(BUSY_GATHER_SECONDS if is_busy else GATHER_SECONDS)
            self._arrived.clear()
            batch, self._waiting = self._waiting, []
            is_busy = len(batch) >= BUSY_REQUESTS
            self.working = await self._write([item for items, _ in batch for item in items])
            for _, kept in batch:
                if kept.cancelled():
                    continue
                if self.working:
                    kept.set_result(None)
                else:
                    kept.set_exception(unavailable("the scans could not be kept"))

    async def _write(self, items: Sequence[object]) -> bool:
        write = must_progress("keeping uploads")(self._sink.write)
        written = asyncio.wrap_future(self._thread.submit(write, items))
        try:
            await asyncio.wait_for(written, KEEP_SECONDS)
        except Exception as error:
            if not self._reported:  # once an outage, and without the error's text, which may quote a row
                log.warning("refusing uploads, which cannot be kept (%s)", type(error).__name__)
            self._reported = True
            return False
        self._reported = False
        return True
