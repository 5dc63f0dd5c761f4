"""A message of scans, opened: the one form in which a batch takes it, however it travelled."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from hearthwatch.clock import to_millis
from hearthwatch.domain.entries import TIME, Entries
from hearthwatch.protocols.messages import ScanMessage, encode
from hearthwatch.protocols.packing import entries_of, reported, unpack_entries
from hearthwatch.topic import PackedUpload, unpack


@dataclass(slots=True)
class Incoming:
    message: PackedUpload | ScanMessage
    received: int
    sent: int | None  # by the watch's clock, as the entries' times are
    entries: Entries  # in order of time, and some may share one
    dropped: int  # impossible readings

    def holding(self, entries: Entries) -> bytes:
        """The message, with these entries in place of its own."""
        message = self.message if isinstance(self.message, ScanMessage) else unpack(self.message)
        return encode(replace(message, scans=reported(entries)))


def open_message(message: PackedUpload | ScanMessage, now: int) -> Incoming:
    """Raises `ValueError` if it is damaged, or was packed by a later release."""
    if isinstance(message, PackedUpload):
        entries = unpack_entries(message.first_at, message.scans, message.watch)
        return Incoming(message, min(message.received, now), message.sent, entries, message.dropped)
    entries, dropped = entries_of(message.scans, message.watch)
    sent = None if message.sent is None else to_millis(message.sent)
    in_order = entries[np.argsort(entries.status[:, TIME], kind="stable")]
    return Incoming(message, min(to_millis(message.received), now), sent, in_order, dropped)
