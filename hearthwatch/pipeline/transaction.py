"""A batch of messages to one transaction. The Faust processor and the one-machine gateway both call this."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psycopg
from prometheus_client import Counter, Histogram
from psycopg.errors import DeadlockDetected, ForeignKeyViolation

from hearthwatch.clock import SECOND, to_millis
from hearthwatch.pipeline.batch import Batch
from hearthwatch.pipeline.incoming import open_message
from hearthwatch.pipeline.live_estimates import LiveEstimator
from hearthwatch.pipeline.live_stays import advance
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.news import changes_since, news_of
from hearthwatch.pipeline.repeats import stored_near
from hearthwatch.protocols.messages import Heartbeat, ScanMessage
from hearthwatch.store.alerts import checks
from hearthwatch.store.connection import Connection, join_by_key
from hearthwatch.store.scans import heartbeats, states, stays, uploads
from hearthwatch.store.scans.states import StaleStateError
from hearthwatch.store.scans.stays import StayRow
from hearthwatch.store.scans.uploads import SetAside, UploadRow
from hearthwatch.topic import Carried, PackedUpload, to_bytes

ATTEMPTS = 5  # two workers share a resident only while a partition changes hands

STORED = Counter("hearthwatch_scans_stored", "Scans stored.")
REPEATED = Counter("hearthwatch_scans_repeated", "Scans that had been stored already.")
DROPPED = Counter("hearthwatch_readings_dropped", "Impossible readings.")
SET_ASIDE = Counter("hearthwatch_set_aside", "Messages set aside, wholly or in part.", ["reason"])
LATENCY = Histogram(
    "hearthwatch_scan_to_row_seconds",
    "From an upload's receipt to the commit of its estimates.",
    buckets=(0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30, 60, 300, 1800),
)


log = logging.getLogger(__name__)


class Undecodable(NamedTuple):
    resident: int | None  # as the message's key says
    data: bytes
    detail: str


class Arrival(NamedTuple):
    lane: int
    message: Carried | Undecodable


def process_batch(db: Connection, models: ModelCache, arrivals: Sequence[Arrival], now: int) -> set[bytes]:
    """Store the batch, or raise. Storing it again changes nothing.

    A message that cannot be read, or on whose values we fail, is set aside and stops no other. Those are
    returned, and `pipeline.retaking` tries them again. Any other failure leaves the scans where they are.
    """
    started = time.monotonic()
    try:
        batch = _commit(db, models, arrivals, now)
    except (ValueError, OverflowError, psycopg.DataError) as error:
        parts = _without_culprit(arrivals, error)
        return {message for part in parts for message in process_batch(db, models, part, now)}
    _report(batch, now + (time.monotonic() - started) * SECOND)
    return {row.message for row in batch.set_aside if row.reason == "undecodable"}


def _commit(db: Connection, models: ModelCache, arrivals: Sequence[Arrival], now: int) -> Batch:
    for _ in range(ATTEMPTS):
        with suppress(StaleStateError, DeadlockDetected, ForeignKeyViolation), db.transaction():
            return _write(db, models, arrivals, now)
    raise StaleStateError


def _write(db: Connection, models: ModelCache, arrivals: Sequence[Arrival], now: int) -> Batch:
    join_by_key(db)
    batch = _admit(db, models, arrivals, now)
    rows, ended_stays = _window_and_estimate(LiveEstimator(db, models), batch)
    _store(db, batch, rows, ended_stays)
    return batch


def _admit(db: Connection, models: ModelCache, arrivals: Sequence[Arrival], now: int) -> Batch:
    """Load the senders' states and models, and sort what is new from what is repeated or cannot be used."""
    messages = [message for _, message in arrivals if isinstance(message, (PackedUpload, ScanMessage))]
    senders = states.senders(db, {message.watch for message in messages})
    models.fetch(db, (sender.newest_model_id for sender in senders.values()))

    opened = [open_message(message, now) for message in messages]
    batch, in_turn = Batch(db, senders, stored_near(db, opened, senders), now), iter(opened)
    batch.old_news = news_of(sender.state for sender in senders.values())
    for lane, message in arrivals:
        if isinstance(message, (PackedUpload, ScanMessage)):
            batch.add(next(in_turn), lane)
        elif isinstance(message, Heartbeat):
            batch.heartbeats.append((lane, min(to_millis(message.time), now), message.lanes))
        else:
            batch.set_aside.append(
                SetAside(now, message.resident, "undecodable", message.detail, message.data)
            )
    return batch


def _window_and_estimate(estimator: LiveEstimator, batch: Batch) -> tuple[list[UploadRow], list[StayRow]]:
    """Take each upload through `localization.stages`. Gives the rows to store, and the stays that ended."""
    rows, ended_stays = [], []
    for sender, received, entries, packed in batch.admitted:
        row_at = entries.scans.times.item(0)
        estimates, ended = advance(estimator, sender, row_at, entries)
        rows.append(UploadRow(received, row_at, sender.state.resident_id, sender.watch_id, packed, estimates))
        ended_stays += ended
    return rows, ended_stays


def _store(db: Connection, batch: Batch, rows: Sequence[UploadRow], ended_stays: Sequence[StayRow]) -> None:
    states.save(db, batch.states.values())  # fails if another worker got there first
    uploads.insert(db, rows)
    uploads.set_aside(db, batch.set_aside)
    stays.add_live_stays(db, ended_stays)
    stays.queue_late_scans(db, batch.late_scans)
    checks.ask_for_checks(db, changes_since(batch.old_news, batch.states.values()))
    heartbeats.record(db, batch.heartbeats)


def _without_culprit(arrivals: Sequence[Arrival], error: Exception) -> list[Sequence[Arrival]]:
    """What to try next, after a batch failed: its halves, or at last the one message as undecodable."""
    if len(arrivals) > 1:
        return [arrivals[: len(arrivals) // 2], arrivals[len(arrivals) // 2 :]]
    if not arrivals or isinstance(message := arrivals[0].message, Undecodable):
        raise error
    detail = f"it could not be processed ({type(error).__name__})"
    log.error("a message was set aside: %s", detail)
    resident = None if isinstance(message, Heartbeat) else message.resident
    return [[Arrival(arrivals[0].lane, Undecodable(resident, to_bytes(message), detail))]]


def _report(batch: Batch, committed: float) -> None:
    STORED.inc(batch.stored)
    REPEATED.inc(batch.repeated)
    DROPPED.inc(batch.dropped)
    for row in batch.set_aside:
        SET_ASIDE.labels(row.reason).inc()
    for upload in batch.admitted:
        LATENCY.observe((committed - upload.received) / SECOND)
