"""From a watch's scans to kept messages, whichever protocol they came by."""

import asyncio
import time
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter

from prometheus_client import Counter

from hearthwatch.clock import SECOND, Clock, to_datetime, to_millis
from hearthwatch.liveness import must_progress
from hearthwatch.protocols.messages import (
    CLOCK_TOLERANCE,
    MAX_SCANS_PER_MESSAGE,
    Heartbeat,
    Receipt,
    Scan,
    ScanMessage,
    Time,
    clock_fault,
)
from hearthwatch.store.people.watches import Watch
from hearthwatch.store.scans.heartbeats import BEAT_INTERVAL
from hearthwatch.topic import Carried, compact, make_one_row, pack

from .batching import Batcher
from .directory import Directory
from .limits import SCANS_PER_UNIT, RateLimits
from .refusals import RefusalError, unavailable

# A reading takes at most 420 bytes of JSON, so a message stays under Kafka's default limit of 1 MiB.
MAX_READINGS_PER_MESSAGE = 2400
RETRY_INTERVAL = SECOND // 4  # of heartbeats, while nothing can be kept
DOUBT_SECONDS = 120  # after a lost batch, for a watch to try again and show that uploads are kept

UPLOADS = Counter("hearthwatch_uploads", "Uploads kept.")
SCANS = Counter("hearthwatch_scans_accepted", "Scans in the uploads kept.")


class Intake:
    def __init__(self, directory: Directory, batcher: Batcher, clock: Clock) -> None:
        self.directory = directory
        self.limits = RateLimits()
        self.clock = clock
        self.batcher = batcher
        self._doubtful_until = 0.0

    def accept(
        self,
        watch: Watch,
        scans: Sequence[Scan],
        sent: Time | None = None,
        room: str | None = None,
        location: str | None = None,
    ) -> Awaitable[Receipt]:
        """Keep a known watch's decoded entries, whichever protocol they came by, or raise `RefusalError`.

        `room` and `location` are those of `ScanMessage`. This is not a coroutine, so that the decoded scans
        are freed while they are still in the CPU's cache.
        """
        if not self.batcher.working:  # refuse at once; heartbeats find out when it works again
            raise unavailable("scans cannot be kept just now")
        self.limits.charge(watch, len(scans) // SCANS_PER_UNIT)
        now = self.clock()
        received = to_datetime(now)
        times = [to_millis(scan.time) for scan in scans]
        messages: list[Carried]
        if room is None and location is None and _fit_one_message(scans) and make_one_row(times):
            messages = [pack(watch.resident_id, watch.id, now, sent, scans, times)]  # as nearly always
        else:
            messages = [
                compact(ScanMessage(1, watch.resident_id, watch.id, received, part, sent, room, location))
                for part in _parts(sorted(scans, key=attrgetter("time")))
            ]
        faulty = 0 if room else _undatable(times, sent, now, watch.paired_at)
        receipt = Receipt(len(scans) - faulty, faulty, watch.surveyed_room(now) is not None, received)
        return self._once_kept(self.batcher.keep(messages, in_turns=not watch.recorded), receipt)

    async def beat_forever(self) -> None:
        """A heartbeat says that watches could have uploaded, so none is sent before they are known.

        Nor is one sent just after an upload has failed: on a full disk a heartbeat still fits where scans do
        not. An empty batch then finds out whether uploads are worth trying.
        """
        while True:
            if self.directory.loaded.is_set():
                beat = Heartbeat(1, to_datetime(self.clock()), lanes=1)
                with must_progress("the heartbeat"), suppress(RefusalError):
                    await self.batcher.keep([] if time.monotonic() < self._doubtful_until else [beat])
            for _ in range(BEAT_INTERVAL // RETRY_INTERVAL):
                await asyncio.sleep(RETRY_INTERVAL / SECOND)
                if not self.batcher.working:
                    break

    async def _once_kept(self, kept: Awaitable[None], receipt: Receipt) -> Receipt:
        try:
            await kept
        except RefusalError:
            self._doubtful_until = time.monotonic() + DOUBT_SECONDS
            raise
        self._doubtful_until = 0.0
        UPLOADS.inc()
        SCANS.inc(receipt.accepted + receipt.set_aside)
        return receipt


def _undatable(times: Sequence[int], sent: Time | None, now: int, paired_at: int) -> int:
    """How many of the times are impossible, both as given and as corrected by `sent`."""
    if not clock_fault(min(times), now, paired_at) and not clock_fault(max(times), now, paired_at):
        return 0
    slow_by = 0 if sent is None else now - to_millis(sent)
    offsets = (0, slow_by) if abs(slow_by) > CLOCK_TOLERANCE else (0,)
    return sum(all(clock_fault(time + offset, now, paired_at) for offset in offsets) for time in times)


def _fit_one_message(scans: Sequence[Scan]) -> bool:
    readings = sum([len(scan.rssi) for scan in scans if scan.rssi])
    return len(scans) <= MAX_SCANS_PER_MESSAGE and readings <= MAX_READINGS_PER_MESSAGE


def _parts(scans: Sequence[Scan]) -> Iterator[list[Scan]]:
    part: list[Scan] = []
    readings = 0
    for scan in scans:
        readings += len(scan.rssi or ())
        if len(part) == MAX_SCANS_PER_MESSAGE or readings > MAX_READINGS_PER_MESSAGE:
            yield part
            part, readings = [], len(scan.rssi or ())
        part.append(scan)
    yield part
