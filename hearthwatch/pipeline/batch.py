"""What each message of a batch adds. Repeats are left out, and what cannot be believed is set aside."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hearthwatch.clock import SECOND
from hearthwatch.domain.entries import Entries
from hearthwatch.errors import InputError
from hearthwatch.pipeline import surveying
from hearthwatch.pipeline.dating import FAULTS, STEADY_LAG, Dated, date_entries, is_plain, lateness
from hearthwatch.pipeline.incoming import Incoming
from hearthwatch.pipeline.news import News
from hearthwatch.pipeline.repeats import StoredEntries
from hearthwatch.protocols.messages import CLOCK_TOLERANCE, ScanMessage
from hearthwatch.protocols.packing import ROW_SPAN, pack_entries
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import states, surveys, uploads
from hearthwatch.store.scans.states import ResidentState, Sender
from hearthwatch.store.scans.uploads import SetAside
from hearthwatch.topic import PackedUpload

_INT32 = 2**31 - 1


class Admitted(NamedTuple):
    """New entries of one watch, which will be one row of `uploads`."""

    sender: Sender
    received: int
    entries: Entries
    packed: bytes


@dataclass(slots=True)
class Batch:
    db: Connection
    senders: dict[int, Sender]  # by watch
    known: StoredEntries
    now: int

    states: dict[int, ResidentState] = field(default_factory=dict)
    admitted: list[Admitted] = field(default_factory=list)
    heartbeats: list[tuple[int, int, int]] = field(default_factory=list)  # lane, time, number of lanes
    late_scans: list[tuple[int, int]] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    old_news: dict[int, tuple[int, News]] = field(default_factory=dict)  # what the rules had heard before it
    stored: int = 0
    repeated: int = 0
    dropped: int = 0

    def add(self, upload: Incoming, lane: int) -> None:
        message, sender = upload.message, self.senders.get(upload.message.watch)
        if sender is None or sender.state.resident_id != message.resident:
            self._set_aside(upload, upload.entries, "wrong_watch", "the watch is not this resident's")
            return
        self.dropped += upload.dropped
        if isinstance(message, ScanMessage) and message.room is not None:
            self._add_survey(upload, sender, message.room)
            return
        state = self.states[message.resident] = sender.state
        if (
            isinstance(message, PackedUpload)
            and is_plain(upload, sender)
            and not surveying.may_be_surveying(sender, message.first_at)
        ):
            state.clock_error_s, state.late_by_ms = _seconds(_sent_ahead(upload, sender)), None
            self._add_row(sender, upload.received, upload.entries, message.scans)  # stored as it came
        else:
            self._add_with_care(upload, sender)
        state.lane, state.heard_at = lane, max(upload.received, min(state.heard_at or 0, self.now))

    def _add_with_care(self, upload: Incoming, sender: Sender) -> None:
        """Date the entries, leave out repeats and a survey's scans, and cut the rest into rows."""
        dated = date_entries(upload, sender, self.known)
        self._note_clock(upload, sender, dated)
        self.repeated += dated.repeats
        for fault, rows in dated.faulty.items():
            self._set_aside(upload, upload.entries[np.array(rows)], fault, FAULTS[fault])
        if not dated.times:
            return
        rows, times = np.array(sorted(dated.times.items(), key=lambda each: each[1])).T
        entries = self._without_survey(upload, sender, upload.entries[rows].at(times.copy()))
        while entries:
            count = bisect_left(entries.scans.times, entries.scans.times.item(0) + ROW_SPAN)
            self._add_row(sender, upload.received, entries[:count], pack_entries(entries[:count]))
            entries = entries[count:]

    def _note_clock(self, upload: Incoming, sender: Sender, dated: Dated) -> None:
        """Keep the watch's new offset, and how wrong its clock still is, of which a person is told."""
        state = sender.state
        if dated.clock is not None and dated.clock != sender.clock:
            sender.clock = dated.clock
            states.save_clock(self.db, sender.watch_id, dated.clock)
        if "put_back" in dated.faulty and state.late_by_ms is not None and state.heard_at is not None:
            self._take_back(upload, sender, state.heard_at, state.heard_at - state.late_by_ms)
        if dated.times or dated.faulty:
            last = upload.entries.scans.times.item(-1)
            error = _sent_ahead(upload, sender) if dated.times else last - upload.received
            state.clock_error_s, state.late_by_ms = _seconds(error), lateness(upload, sender)

    def _take_back(self, upload: Incoming, sender: Sender, received: int, last: int) -> None:
        """Set aside the first upload after a clock was put back, which passed for a late one."""
        if abs(upload.received - upload.entries.scans.times.item(-1) - (received - last)) >= STEADY_LAG:
            return
        waiting = [row for row in self.admitted if row.sender is sender and row.received == received]
        self.admitted = [row for row in self.admitted if not any(row is each for each in waiting)]
        stored = uploads.take_back(
            self.db, upload.message.resident, sender.watch_id, received, last - ROW_SPAN
        )
        for entries in (*stored, *(row.entries for row in waiting)):
            self._set_aside(upload, entries, "put_back", FAULTS["put_back"])
            self.late_scans.append((upload.message.resident, entries.scans.times.item(0)))

    def _without_survey(self, upload: Incoming, sender: Sender, entries: Entries) -> Entries:
        """Give a survey its scans. Once there is a model they still count, as a survey may be forgotten."""
        location = upload.message.location if isinstance(upload.message, ScanMessage) else None
        if location is None and not surveying.may_be_surveying(sender, entries.scans.times.item(0)):
            return entries
        ahead = _sent_ahead(upload, sender) or 0
        try:
            with self.db.transaction():
                if location is not None:
                    taken = surveying.take_named(self.db, sender, entries, location)
                else:
                    error = ahead if abs(ahead) <= CLOCK_TOLERANCE else 0
                    taken = surveying.take_guided(self.db, sender, entries, error)
        except InputError as refusal:
            self._set_aside(upload, entries, "bad_survey", str(refusal))
            return entries
        return entries[~taken] if sender.newest_model_id is None else entries

    def _add_row(self, sender: Sender, received: int, entries: Entries, packed: bytes) -> None:
        state, times = sender.state, entries.scans.times
        row_at, last = times.item(0), times.item(-1)
        if state.last_entry_at is not None and row_at <= state.last_entry_at:
            self.late_scans.append((state.resident_id, row_at))
        if state.last_entry_at is None or last > state.last_entry_at:
            behind, before = max(received - last, 0), state.behind_ms or 0
            state.last_entry_at, state.behind_ms = last, behind
            state.catching_up = behind > CLOCK_TOLERANCE and abs(behind - before) > STEADY_LAG
            steadily = state.behind_since if behind >= before - CLOCK_TOLERANCE else None
            state.behind_since = (steadily or received) if behind > CLOCK_TOLERANCE else None
        self.known.add(sender.watch_id, entries)
        self.admitted.append(Admitted(sender, received, entries, packed))
        self.stored += len(times)

    def _add_survey(self, upload: Incoming, sender: Sender, room: str) -> None:
        scans = upload.entries.scans[surveying.is_for_survey(upload.entries)]
        try:
            with self.db.transaction():
                surveys.add_scans(self.db, sender.home_id, room, scans)
        except InputError as error:
            self._set_aside(upload, upload.entries, "bad_survey", str(error))

    def _set_aside(self, upload: Incoming, entries: Entries, reason: str, detail: str) -> None:
        message = upload.holding(entries)
        self.set_aside.append(SetAside(upload.received, upload.message.resident, reason, detail, message))


def _sent_ahead(upload: Incoming, sender: Sender) -> int | None:
    """By how much, after the correction of the watch's clock, if the watch says."""
    if upload.sent is None:
        return None
    return upload.sent + (sender.clock.offsets[0] if sender.clock else 0) - upload.received


def _seconds(millis: int | None) -> int | None:
    return None if millis is None else max(-_INT32, min(millis // SECOND, _INT32))
