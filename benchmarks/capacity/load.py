"""Sends uploads on a fixed schedule, however slowly they are answered, and times some until stored."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from benchmarks.fleet import Design, body_of, token_of
from hearthwatch.clock import MINUTE, SECOND, wall_clock
from hearthwatch.store.connection import Connection

TICK_SECONDS = 0.01
# Connections are kept alive, as by a proxy in front. An upload that finds none free waits, and is late.
MAX_CONNECTIONS = 2000
IDLE_SECONDS = 4  # as in the Caddyfile: the gateway closes a connection after 5, whatever is on its way
PROBES_PER_SECOND = 30
POLL_SECONDS = 0.1  # so a latency is overstated by up to this
DRAIN_SECONDS = 120
_REQUEST = (
    b"POST /v1/scans HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %b\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
)


@dataclass(slots=True)
class Load:
    """Upload i is due i/rate seconds after the start, from resident 1 + i modulo their number."""

    designs: Sequence[Design]
    residents: int
    port: int
    period: int = MINUTE  # between two uploads of one resident
    first_minute: int = 0  # of the designs' morning
    start: int = field(default_factory=wall_clock)
    accepted: int = 0
    refused: Counter[str] = field(default_factory=Counter)  # by status, or as cut off
    latencies: list[tuple[int, float]] = field(default_factory=list)  # when due, and seconds until stored
    _waiting: deque[int] = field(default_factory=deque)
    _idle: deque["_Client"] = field(default_factory=deque)  # the longest idle first
    _connections: int = 0
    _probes: dict[int, int] = field(default_factory=dict)  # by resident, when the upload was due

    async def run(self, seconds: int, db: Connection) -> None:
        total = self.residents * seconds * SECOND // self.period
        every = max(1, self.residents * SECOND // self.period // PROBES_PER_SECOND)
        deadline, scheduled = time.monotonic() + seconds + DRAIN_SECONDS, 0
        async with asyncio.TaskGroup() as tasks:
            polling = tasks.create_task(self._poll(db))
            while self.accepted + self.refused.total() < total or self._probes:
                if time.monotonic() > deadline:
                    break
                due = min(total, (wall_clock() - self.start) * self.residents // self.period + 1)
                for upload in range(scheduled, due):
                    self._waiting.append(upload)
                    if upload % every == 0:
                        self._probes.setdefault(1 + upload % self.residents, self._due_at(upload))
                scheduled = max(scheduled, due)
                while self._idle and self._idle[0].idle_since < time.monotonic() - IDLE_SECONDS:
                    self._idle.popleft().close()
                while self._waiting and self._idle:
                    self._idle.pop().send(self._request(self._waiting.popleft()))
                for _ in range(min(len(self._waiting), MAX_CONNECTIONS - self._connections, 20)):
                    self._connections += 1
                    tasks.create_task(self._connect())
                await asyncio.sleep(TICK_SECONDS)
            polling.cancel()
        self.latencies += [(due, (wall_clock() - due) / SECOND) for due in self._probes.values()]

    def _due_at(self, upload: int) -> int:
        return self.start + upload * self.period // self.residents

    def _request(self, upload: int) -> bytes:
        minute, index = divmod(upload, self.residents)
        body = body_of(self.designs, 1 + index, self.first_minute + minute, self._due_at(upload))
        return _REQUEST % (token_of(1 + index).encode(), len(body), body)

    async def _connect(self) -> None:
        await asyncio.get_running_loop().create_connection(lambda: _Client(self), "127.0.0.1", self.port)

    async def _poll(self, db: Connection) -> None:
        query = "SELECT resident_id, to_millis(newest_at) FROM resident_states WHERE resident_id = ANY(%s)"
        while True:
            await asyncio.sleep(POLL_SECONDS)
            rows = await asyncio.to_thread(
                db.execute, query + " AND presence IS NOT NULL", (list(self._probes),)
            )
            now = wall_clock()
            for resident, newest in rows:
                if newest > (due := self._probes[resident]) - SECOND:
                    self.latencies.append((due, (now - due) / SECOND))
                    del self._probes[resident]


class _Client(asyncio.Protocol):
    """One connection, with one request at a time. Every answer of the gateway ends with its JSON's brace."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._answer: bytes | None = None  # none while idle

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._rest()

    def close(self) -> None:
        self._transport.close()

    def send(self, request: bytes) -> None:
        self._answer = b""
        self._transport.write(request)

    def data_received(self, data: bytes) -> None:
        self._answer = (self._answer or b"") + data
        if self._answer.endswith(b"}"):
            if (status := self._answer.split()[1].decode()) == "202":
                self._load.accepted += 1
            else:
                self._load.refused[status] += 1
            self._rest()

    def connection_lost(self, error: Exception | None) -> None:
        self._load._connections -= 1
        if self._answer is not None:
            self._load.refused["cut off"] += 1
        elif self in self._load._idle:
            self._load._idle.remove(self)

    def _rest(self) -> None:
        self._answer, self.idle_since = None, time.monotonic()
        self._load._idle.append(self)
