"""Tells an entry that was sent before from a new one. An entry is its watch, its time and what it heard."""

from collections import defaultdict
from collections.abc import Iterable

from hearthwatch.domain.entries import CHARGING, DIGEST, HEARD, NO_SCAN, TIME, WORN, Entries
from hearthwatch.pipeline.incoming import Incoming
from hearthwatch.protocols.packing import ROW_SPAN
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import uploads
from hearthwatch.store.scans.states import Sender
from hearthwatch.store.scans.uploads import Period

MOST_AT_ONE_TIME = 250  # different entries; a watch that scans each second and stamps the minute has 60

Content = int | tuple[int, int]


def contents(entries: Entries) -> list[Content]:
    """What tells each from another of the same time: a scan's readings, or the word of a sign of life."""
    return [
        (entry[CHARGING], entry[WORN]) if entry[HEARD] == NO_SCAN else entry[DIGEST]
        for entry in entries.status.tolist()
    ]


def periods_of(sender: Sender, times: Iterable[int]) -> set[Period]:
    """Where to look for stored entries with these times. None is later than the resident's last."""
    last = sender.state.last_entry_at
    blocks = {
        (time + later) // ROW_SPAN
        for time in times
        if last is not None and 0 <= time <= last
        for later in (0, MOST_AT_ONE_TIME)
    }
    return {Period(sender.state.resident_id, block * ROW_SPAN, (block + 1) * ROW_SPAN) for block in blocks}


class StoredEntries:
    """Those in the database and those that the batch has added, read only once they are asked for."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._fetched: set[Period] = set()
        self._unread: defaultdict[int, list[Entries]] = defaultdict(list)
        self._by_watch: defaultdict[int, dict[int, Content]] = defaultdict(dict)

    def fetch(self, periods: set[Period]) -> None:
        for rows in uploads.scans_around(self._db, periods - self._fetched).values():
            for watch_id, entries in rows:
                self.add(watch_id, entries)
        self._fetched |= periods

    def add(self, watch_id: int, entries: Entries) -> None:
        self._unread[watch_id].append(entries)

    def near(self, sender: Sender, times: Iterable[int]) -> dict[int, Content]:
        """By time, the watch's entries: at least all that these times may repeat."""
        self.fetch(periods_of(sender, times))
        known = self._by_watch[sender.watch_id]
        for entries in self._unread.pop(sender.watch_id, ()):
            known.update(zip(entries.status[:, TIME].tolist(), contents(entries), strict=True))
        return known


def stored_near(db: Connection, batch: Iterable[Incoming], senders: dict[int, Sender]) -> StoredEntries:
    """With all that a batch is likely to ask for read in one query."""
    stored, periods = StoredEntries(db), set()
    for upload in batch:
        sender, times = senders.get(upload.message.watch), upload.entries.scans.times
        if sender is not None and times.item(0) <= (sender.state.last_entry_at or 0):
            offset = sender.clock.offsets[0] if sender.clock else 0
            periods |= periods_of(sender, (times + offset).tolist())
    stored.fetch(periods)
    return stored


def own_time(known: dict[int, Content], time: int, content: Content) -> int | None:
    """The millisecond at which the entry is stored, or else is to be: the first free one from its time on."""
    for moment in range(time, time + MOST_AT_ONE_TIME):
        if known.get(moment, content) == content:
            return moment
    return None
