"""What happens to a care watch's reports: alarms go to the desk at once, and entries to the intake."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from hearthwatch.clock import MINUTE, to_datetime
from hearthwatch.domain.alarms import Alarm, Meaning
from hearthwatch.domain.positions import Fix
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.protocols.messages import Scan
from hearthwatch.protocols.report_reader import OUTDOORS, Reading, ReportReader
from hearthwatch.store.people.care_watches import WatchLink
from hearthwatch.store.people.watches import Watch

from ..alarm_desk import AlarmDesk
from ..intake import Intake
from ..refusals import RefusalError

MAX_HELD_ENTRIES = 100_000  # about 70 MB: a watch never resends a report, so they wait here through an outage
RECORD_LINK_EVERY = MINUTE


@dataclass(slots=True)
class Wearer:
    """What is remembered of one watch from one connection to the next."""

    watch: Watch
    reader: ReportReader
    held: list[Scan] = field(default_factory=list)
    link_recorded_at: int = 0


class Wearers:
    def __init__(self, intake: Intake, desk: AlarmDesk) -> None:
        self.intake = intake
        self.links: dict[int, WatchLink] = {}  # by watch, for the next exchange, as are the fixes
        self.fixes: dict[int, Fix] = {}  # by resident
        self._desk = desk
        self._wearers: dict[int, Wearer] = {}  # by watch
        self._holding: dict[int, Wearer] = {}
        self._held = 0
        self._handing_over: set[asyncio.Task[None]] = set()

    def of(self, watch: Watch) -> Wearer:
        if (wearer := self._wearers.get(watch.id)) is None:
            wearer = self._wearers[watch.id] = Wearer(watch, ReportReader(watch.id))
        wearer.watch = watch
        return wearer

    def read(
        self, wearer: Wearer, reports: Sequence[DeviceReport], now: int, *, direct: bool
    ) -> list[Reading]:
        """Each report's entry and alarm, for the caller to keep."""
        watch = wearer.watch
        if not 0 <= now - wearer.link_recorded_at < RECORD_LINK_EVERY:
            wearer.link_recorded_at = now
            self.links[watch.id] = WatchLink(watch.id, direct, now, None)
        if surveying := watch.surveyed_room(now):
            self.hold(wearer, wearer.reader.set_worn(True, now))
        readings = wearer.reader.read(reports, now)
        for reading in readings:
            if reading.fix:
                self.fixes[watch.resident_id] = reading.fix
                self._desk.offer_fix(watch.resident_id, reading.fix)
        if surveying:
            return [reading._replace(entry=_for_survey(reading.entry)) for reading in readings]
        return readings

    async def hear(self, wearer: Wearer, alarm: Alarm) -> Meaning | None:
        """As `AlarmDesk.hear`. An alarm also shows whether the watch is being worn."""
        meaning = await self._desk.hear(alarm, wearer.watch.resident_id)
        if meaning in (Meaning.TAKEN_OFF, Meaning.BUTTON):
            self.hold(wearer, wearer.reader.set_worn(meaning is Meaning.BUTTON, self.intake.clock()))
        return meaning

    async def keep(self, wearer: Wearer, entries: Sequence[Scan]) -> None:
        """As `Intake.accept`. Their times are by our own clock, so none needs correcting."""
        await self.intake.accept(wearer.watch, entries, sent=to_datetime(self.intake.clock()))

    def hold(self, wearer: Wearer, entries: Sequence[Scan]) -> None:
        """Have the intake keep these, now or when it can."""
        if entries and self._held + len(entries) <= MAX_HELD_ENTRIES:
            self._held += len(entries)
            wearer.held += entries
            if wearer.watch.id not in self._holding:
                self._holding[wearer.watch.id] = wearer
                task = asyncio.create_task(self._hand_over(wearer))
                self._handing_over.add(task)
                task.add_done_callback(self._handing_over.discard)

    async def finish(self, seconds: float) -> None:
        """Give what is held so long to be kept."""
        if self._handing_over:
            for task in (await asyncio.wait(self._handing_over, timeout=seconds))[1]:
                task.cancel()

    async def _hand_over(self, wearer: Wearer) -> None:
        try:
            while entries := wearer.held[:]:
                with suppress(RefusalError):
                    await self.keep(wearer, entries)
                    del wearer.held[: len(entries)]
                    self._held -= len(entries)
                    continue
                await asyncio.sleep(1)
        finally:
            self._held -= len(wearer.held)
            wearer.held.clear()
            del self._holding[wearer.watch.id]


def _for_survey(entry: Scan) -> Scan:
    """Only real networks describe a room."""
    return replace(entry, rssi=entry.rssi if entry.rssi and entry.rssi != OUTDOORS else None)
