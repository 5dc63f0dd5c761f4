"""The Faust app. Its one agent takes uploads through five steps.

1. Decode each Kafka record.
2. Window: put each resident's new scans behind their last ones, making S-length sequences.
3. Estimate a room from each scan's window.
4. Store the scans, the estimates and the windows.
5. Acknowledge the records, only now that those have been committed.

Steps 2 to 4 are one transaction, `hearthwatch.pipeline.transaction`. The windows are kept in it, not in a
Faust table, so that no crash or rebalance can part them from the estimates that they gave.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar, cast

import faust
import mode
import psycopg
from aiokafka import ConsumerRecord

from hearthwatch.alerts.calls import hear_alarm
from hearthwatch.clock import to_millis, wall_clock
from hearthwatch.domain.alarms import Alarm
from hearthwatch.errors import InputError
from hearthwatch.liveness import must_progress, watch_event_loop
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, Undecodable, process_batch
from hearthwatch.protocols.messages import ScanMessage
from hearthwatch.protocols.uploaded_alarms import alarms_in
from hearthwatch.store.connection import open_pool
from hearthwatch.topic import alarm_from_bytes, from_bytes

from .transport import Run, Transport

RUN_RECORDS = 500  # at most, from one fetch; see `transport`
BATCH_RUNS, BATCH_SECONDS = 16, 0.1
TRANSACTION_RECORDS = 1000
WEEK_SECONDS = 7 * 24 * 3600
REBALANCE_SECONDS = 120  # a worker that has waited so long for the database exits rather than hold one up

Item = TypeVar("Item")

log = logging.getLogger(__name__)


def create_app(group: str, topic: str, database_url: str, **connection: Any) -> faust.App:
    """`connection` is Faust's own settings for the broker and the data folder."""
    app = faust_app(group, **connection)
    app.task(watch_event_loop)
    pool, models = open_pool(database_url, size=1), ModelCache()

    # Raw values: a codec's error would acknowledge the message, and throw into the agent.
    @app.agent(app.topic(topic, key_serializer="raw", value_serializer="raw"), concurrency=1)
    async def locate_residents(stream: Any) -> None:  # Faust's own types have no `noack_take`
        # `take` and plain iteration acknowledge even when the agent raises.
        async for events in stream.noack_take(BATCH_RUNS, within=BATCH_SECONDS):
            for records in _transactions(events):
                alarms, arrivals = _decode(records)
                if alarms:
                    await _when_database_answers(app, hear, alarms)
                await _when_database_answers(app, window_estimate_and_store, arrivals)
            await _acknowledge(stream, events)

    def hear(alarms: Sequence[Alarm]) -> None:
        with must_progress("storing alarms"), pool.connection() as db:
            for alarm in alarms:
                hear_alarm(db, alarm, wall_clock())

    def window_estimate_and_store(arrivals: Sequence[Arrival]) -> None:
        with must_progress("storing scans"), pool.connection() as db:
            process_batch(db, models, arrivals, wall_clock())

    return app


def faust_app(group: str, **connection: Any) -> faust.App:
    """An app with no agent yet, whose every message is a `Run`."""
    app = faust.App(
        group,
        **connection,
        agent_supervisor=mode.CrashingSupervisor,  # a restarted agent would skip the batch that failed
        env_prefix="HEARTHWATCH_FAUST_",  # or a stray BROKER_URL would win
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        table_standby_replicas=0,
        stream_recovery_delay=0,
        stream_buffer_maxsize=BATCH_RUNS,
        broker_max_poll_records=RUN_RECORDS,
        broker_commit_interval=1,
        # Past these Faust fills the log with guesses at why it is slow. We say when the database is down.
        stream_processing_timeout=WEEK_SECONDS,
        broker_commit_livelock_soft_timeout=WEEK_SECONDS,
        broker_heartbeat_interval=1,
        broker_session_timeout=10,  # how long a killed worker's partitions wait
        consumer_metadata_max_age_ms=10_000,  # how long one waits whose broker did not know the topic yet
    )
    app.transport = Transport(app.conf.broker_consumer, app)
    return app


def _transactions(events: Sequence[faust.EventT[Any]]) -> Iterator[list[ConsumerRecord]]:
    records = (record for event in events for record in _run_of(event).records)
    while some := list(islice(records, TRANSACTION_RECORDS)):
        yield some


def _decode(records: Sequence[ConsumerRecord]) -> tuple[list[Alarm], list[Arrival]]:
    """Alarms are here only if the database was down when they came, or the message is not a gateway's."""
    alarms, arrivals = [], []
    for record in records:
        if alarm := alarm_from_bytes(record.value or b""):
            alarms.append(alarm)
            continue
        arrivals.append(arrival := _arrival(record))
        if isinstance(message := arrival.message, ScanMessage):
            received = min(to_millis(message.received), wall_clock())
            alarms += alarms_in(message.scans, message.watch, message.sent, max(received, 0))
    return alarms, arrivals


def _arrival(record: ConsumerRecord) -> Arrival:
    try:
        return Arrival(record.partition, from_bytes(record.value or b""))
    except InputError as error:
        key = record.key or b""
        resident = int(key) if key.isdigit() and len(key) < 10 else None
        return Arrival(record.partition, Undecodable(resident, record.value or b"", ascii(str(error))[1:-1]))


async def _when_database_answers(
    app: faust.App, work: Callable[[Sequence[Item]], None], items: Sequence[Item]
) -> None:
    began = time.monotonic()
    while True:
        try:
            return await asyncio.to_thread(work, items)
        # The server also ends a transaction during which a slow machine first compiles the kernels.
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            if app.rebalancing and time.monotonic() - began > REBALANCE_SECONDS:
                raise TimeoutError("the database is down during a rebalance") from None
            log.warning("waiting for the database (%s)", type(error).__name__)
            await asyncio.sleep(1)


async def _acknowledge(stream: Any, events: Sequence[faust.EventT[Any]]) -> None:
    for event in events:
        _run_of(event).stored = True
        await stream.ack(event)


def _run_of(event: faust.EventT[Any]) -> Run:
    return cast(Run, event.message.value)
