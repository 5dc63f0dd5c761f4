"""The TCP port for care watches, and the limits on its connections.

The link is not encrypted and a watch's id is its only credential, so whoever knows an id can speak for that
watch. Every connection under an id is heard, so that none can shut the real watch out, and the portal says
when there are two.
"""

import asyncio
import resource
import socket
from collections.abc import Collection, Coroutine
from contextlib import suppress
from typing import Any

from prometheus_client import Gauge

from hearthwatch.clock import MINUTE, SECOND, Clock
from hearthwatch.errors import InputError
from hearthwatch.protocols.care_watch.commands import WatchCommand
from hearthwatch.store.people.care_watches import WatchLink

from .connection import WatchConnection
from .devices import Devices
from .wearers import Wearers

MAX_CONNECTIONS = 110_000  # or what the limit on open files leaves
SPARE_FILES = 150  # for the rest of the gateway
ACCEPTED_AT_ONCE = 50
# Connections that have given no paired id yet, beyond one for each paired watch, as all may come at once.
MAX_STRANGERS = 5000  # a further one pushes out the oldest
MAX_PER_WATCH = 3  # a reconnecting watch leaves dead connections behind
STRANGER_TIME = MINUTE
IDLE_TIME = 30 * MINUTE  # three of the slowest heartbeats
OVERLAP = 5 * SECOND  # a watch takes longer to give up one connection and open the next
SURVEY_BURST_EVERY = 150 * SECOND  # a burst lasts about 170 s
MISSING_BURST_EVERY = 10 * MINUTE  # a watch at rest gives no position unasked, and asking drains its battery

CONNECTED = Gauge("hearthwatch_care_watches_connected", "Care watches with an open connection.")


class Listener:
    def __init__(self, devices: Devices, wearers: Wearers, clock: Clock) -> None:
        self.devices, self.wearers, self.clock = devices, wearers, clock
        self._strangers: dict[WatchConnection, None] = {}  # oldest first
        self._known: dict[int, list[WatchConnection]] = {}  # by watch, oldest first
        self._open = 0
        self._room = 0
        self._tasks: set[asyncio.Task[None]] = set()

    def open(self, host: str, port: int) -> None:
        """Take the port now, and accept connections once it is known which ids are paired."""
        self._room = min(MAX_CONNECTIONS, _allow_open_files(MAX_CONNECTIONS + SPARE_FILES) - SPARE_FILES)
        try:
            bound = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except OSError as error:
            raise InputError(f"cannot listen on HEARTHWATCH_WATCH_PORT, {port}: {error.strerror}") from None
        bound.setblocking(False)
        bound.listen(MAX_CONNECTIONS)  # the system cuts this to its own limit
        self.start(self._serve(bound))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        for connection in [*self._strangers, *(each for known in self._known.values() for each in known)]:
            connection.close()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def opened(self, connection: WatchConnection) -> None:
        self._open += 1
        self._strangers[connection] = None
        if len(self._strangers) > MAX_STRANGERS + len(self.devices) or self._open > self._room:
            oldest = next(iter(self._strangers))
            del self._strangers[oldest]
            oldest.close()

    def identified(self, connection: WatchConnection, watch_id: int) -> None:
        self._strangers.pop(connection, None)
        known = self._known.setdefault(watch_id, [])
        if len(known) >= MAX_PER_WATCH:
            known.remove(quietest := min(known, key=lambda each: each.heard_at))
            quietest.close()
        known.append(connection)

    def closed(self, connection: WatchConnection) -> None:
        self._open -= 1
        self._strangers.pop(connection, None)
        if connection.wearer and connection in (known := self._known.get(connection.wearer.watch.id, [])):
            known.remove(connection)
            if not known:
                del self._known[connection.wearer.watch.id]

    def send(self, watch_id: int, command: WatchCommand) -> bool:
        """False if the watch is not connected here."""
        for connection in self._known.get(watch_id, ()):
            connection.command(command, self.clock())
        return watch_id in self._known

    def sweep(self, missing: Collection[int]) -> None:
        """Close what is idle or revoked, and ask for reports in a survey or of the missing residents."""
        now = self.clock()
        for connection in [each for each in self._strangers if now - each.opened_at > STRANGER_TIME]:
            connection.close()
        for watch_id, known in list(self._known.items()):
            if len(known) > 1 and any(older.heard_at > known[-1].opened_at - OVERLAP for older in known[:-1]):
                heard_at = max(connection.heard_at for connection in known)
                self.wearers.links[watch_id] = WatchLink(watch_id, True, heard_at, contested_at=heard_at)
            for connection in known:
                if now - connection.heard_at > IDLE_TIME or not connection.is_still_paired():
                    connection.close()
                elif _needs_burst(connection, missing, now):
                    connection.command(WatchCommand.REPORT, now)
        CONNECTED.set(len(self._known))

    async def _serve(self, bound: socket.socket) -> None:
        with bound:
            while not self.devices.loaded.is_set():
                await asyncio.sleep(0.05)
            loop = asyncio.get_running_loop()
            loop.add_reader(bound, self._accept, bound)
            try:
                await asyncio.Future()
            finally:
                loop.remove_reader(bound)

    def _accept(self, bound: socket.socket) -> None:
        """uvloop's own server takes one connection a turn, too few for a busy gateway after an outage."""
        with suppress(OSError):  # none is waiting
            for _ in range(ACCEPTED_AT_ONCE):
                self.start(self._take_over(bound.accept()[0]))

    async def _take_over(self, accepted: socket.socket) -> None:
        with suppress(OSError):
            await asyncio.get_running_loop().connect_accepted_socket(lambda: WatchConnection(self), accepted)


def _needs_burst(connection: WatchConnection, missing: Collection[int], now: int) -> bool:
    assert connection.wearer is not None
    watch, asked_at = connection.wearer.watch, connection.asked_at
    if watch.survey_room and watch.surveyed_room(now):
        return now - asked_at >= SURVEY_BURST_EVERY
    return watch.resident_id in missing and now - asked_at >= MISSING_BURST_EVERY


def _allow_open_files(wanted: int) -> int:
    """Raise this process's limit as far towards that as the system allows, and give it."""
    current, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = max(current, wanted if most == resource.RLIM_INFINITY else min(wanted, most))
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
    return allowed
