"""Takes in again the messages that could not be read or processed, once this release can.

So neither a fault of ours nor a message from a newer gateway loses a scan: it counts as a late one.
"""

from contextlib import suppress

from hearthwatch.clock import to_millis
from hearthwatch.errors import InputError
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.protocols.messages import ScanMessage
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import uploads
from hearthwatch.topic import Carried, PackedUpload, from_bytes, to_bytes

MESSAGES_AT_A_TIME = 200  # each that fails again costs a few transactions


def retake(db: Connection, models: ModelCache, now: int) -> int:
    """Try those that have waited longest, and go on while any succeeds. Gives how many did."""
    count = 0
    while waiting := uploads.next_undecodable(db, MESSAGES_AT_A_TIME):
        readable: dict[bytes, tuple[int, Carried]] = {}
        for digest, lane, data in waiting:
            with suppress(InputError):
                readable[digest] = lane, from_bytes(data)
        arrivals = sorted((Arrival(*each) for each in readable.values()), key=_received)
        failed = process_batch(db, models, arrivals, now)
        taken = [digest for digest, (_, message) in readable.items() if to_bytes(message) not in failed]
        if not taken:
            break
        uploads.forget_set_aside(db, taken)
        count += len(taken)
    return count


def _received(arrival: Arrival) -> int:
    """Several may have been set aside at one moment."""
    if isinstance(arrival.message, ScanMessage):
        return to_millis(arrival.message.received)
    return arrival.message.received if isinstance(arrival.message, PackedUpload) else 0
