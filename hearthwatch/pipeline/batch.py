"""What each message of a batch adds. Repeats are left out, and what cannot be believed is set aside."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from hearthwatch.clock import SECOND, to_millis
from hearthwatch.domain.entries import Entries
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import CLOCK_TOLERANCE, Scan, ScanMessage, clock_fault, encode, scans_of
from hearthwatch.protocols.packing import ROW_SPAN, unpack_entries
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import surveys
from hearthwatch.store.scans.states import ResidentState, Sender
from hearthwatch.store.scans.uploads import SetAside
from hearthwatch.topic import PackedUpload, pack, unpack

_INT32 = 2**31 - 1
_STEADY_LAG = 30 * SECOND  # a slow clock's lag changes less from row to row, and a backlog's more
_CLOCK_FAULTS = {
    "future": "scans from the future: the watch's clock is wrong",
    "before_pairing": "scans from before the watch was paired: its clock may be wrong",
}


class Admitted(NamedTuple):
    """New entries of one watch, which will be one row of `uploads`."""

    sender: Sender
    received: int
    upload: PackedUpload
    entries: Entries


@dataclass(slots=True)
class Batch:
    db: Connection
    senders: dict[int, Sender]  # by watch
    seen: defaultdict[int, set[int]]  # the times that each watch has sent already
    now: int

    states: dict[int, ResidentState] = field(default_factory=dict)
    admitted: list[Admitted] = field(default_factory=list)
    heartbeats: list[tuple[int, int, int]] = field(default_factory=list)  # lane, time, number of lanes
    late_scans: list[tuple[int, int]] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    stored: int = 0
    repeated: int = 0
    dropped: int = 0

    def add_packed(self, upload: PackedUpload, lane: int) -> None:
        """It is stored as it came, unless some of it must be left out."""
        entries = unpack_entries(upload.first_at, upload.scans, upload.watch)
        times, received = entries.scans.times.tolist(), min(upload.received, self.now)
        sender, seen = self._sender(upload), self.seen[upload.watch]
        if (
            sender is None
            or clock_fault(times[0], received, sender.paired_at)
            or clock_fault(times[-1], received, sender.paired_at)
            or not seen.isdisjoint(times)
        ):
            self.add(unpack(upload), lane)
            self.dropped += upload.dropped
        else:
            seen.update(times)
            self._hear(sender.state, lane, received, upload.sent)
            self._add_row(sender, received, upload, entries)

    def add(self, message: ScanMessage, lane: int) -> None:
        received = min(to_millis(message.received), self.now)
        sender = self._sender(message)
        if sender is None:
            self._set_aside(message, received, "wrong_watch", "the watch is not this resident's")
        elif message.room is not None:
            self._add_survey(message, message.room, sender, received)
        else:
            sent = None if message.sent is None else to_millis(message.sent)
            self._hear(sender.state, lane, received, sent)
            usable = self._usable(message, sender, received)
            times = sorted(usable)
            while times:
                count = bisect_left(times, times[0] + ROW_SPAN)
                upload = pack(message, [usable[time] for time in times[:count]])
                entries = unpack_entries(upload.first_at, upload.scans, upload.watch)
                self._add_row(sender, received, upload, entries)
                del times[:count]

    def _sender(self, message: PackedUpload | ScanMessage) -> Sender | None:
        sender = self.senders.get(message.watch)
        return sender if sender is not None and sender.state.resident_id == message.resident else None

    def _hear(self, state: ResidentState, lane: int, received: int, sent: int | None) -> None:
        self.states[state.resident_id] = state
        state.lane, state.heard_at = lane, received
        if sent is not None:
            state.clock_error_s = max(-_INT32, min((sent - received) // SECOND, _INT32))

    def _usable(self, message: ScanMessage, sender: Sender, received: int) -> dict[int, Scan]:
        """By time, the scans that are neither repeats nor from a wrong clock."""
        seen, usable, faulty = self.seen[message.watch], {}, defaultdict(list)
        for scan in message.scans:
            time = to_millis(scan.time)
            if fault := clock_fault(time, received, sender.paired_at):
                faulty[fault].append(scan)
            elif time in seen:
                self.repeated += 1
            else:
                seen.add(time)
                usable[time] = scan
        for fault, scans in faulty.items():
            self._set_aside(replace(message, scans=scans), received, fault, _CLOCK_FAULTS[fault])
        return usable

    def _add_row(self, sender: Sender, received: int, upload: PackedUpload, entries: Entries) -> None:
        state, row_at, last = sender.state, upload.first_at, entries.scans.times.item(-1)
        if state.last_entry_at is not None and row_at <= state.last_entry_at:
            self.late_scans.append((upload.resident, row_at))
        if state.last_entry_at is None or last > state.last_entry_at:
            behind, before = max(received - last, 0), state.behind_ms or 0
            state.last_entry_at, state.behind_ms = last, behind
            state.catching_up = behind > CLOCK_TOLERANCE and abs(behind - before) > _STEADY_LAG
        self.admitted.append(Admitted(sender, received, upload, entries))
        self.stored += len(entries)
        self.dropped += upload.dropped

    def _add_survey(self, message: ScanMessage, room: str, sender: Sender, received: int) -> None:
        scans, dropped = scans_of([scan for scan in message.scans if scan.rssi is not None])
        try:
            with self.db.transaction():
                surveys.add_scans(self.db, sender.home_id, room, scans)
        except InputError as error:
            self._set_aside(message, received, "bad_survey", str(error))
        self.dropped += dropped

    def _set_aside(self, message: ScanMessage, received: int, reason: str, detail: str) -> None:
        self.set_aside.append(SetAside(received, message.resident, reason, detail, encode(message)))
