"""The Faust app. It acknowledges a message only after the transaction that stores it has committed."""

import asyncio
import logging
from collections.abc import Sequence
from itertools import islice
from typing import Any

import faust
import mode
import psycopg
from aiokafka import ConsumerRecord

from hearthwatch.clock import wall_clock
from hearthwatch.errors import InputError
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, Undecodable, process_batch
from hearthwatch.store.connection import open_pool
from hearthwatch.topic import from_bytes

from .transport import Transport

RUN_RECORDS = 500  # at most, from one fetch; see `transport`
BATCH_RUNS, BATCH_SECONDS = 16, 0.1
TRANSACTION_RECORDS = 1000
WRITE_SECONDS = 120  # then the worker exits, to be started again: a rebalance cannot wait for ever

log = logging.getLogger(__name__)


def create_app(group: str, topic: str, database_url: str, **connection: Any) -> faust.App:
    """`connection` is Faust's own settings for the broker and the data folder."""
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
        broker_heartbeat_interval=1,
        broker_session_timeout=10,  # how long a killed worker's partitions wait
        consumer_metadata_max_age_ms=10_000,  # how long one waits whose broker did not know the topic yet
    )
    app.transport = Transport(app.conf.broker_consumer, app)
    pool, models = open_pool(database_url, size=1), ModelCache()

    def write(records: Sequence[ConsumerRecord]) -> None:
        with pool.connection() as db:
            process_batch(db, models, [_arrival(record) for record in records], wall_clock())

    async def write_when_possible(records: Sequence[ConsumerRecord]) -> None:
        while True:
            try:
                return await asyncio.to_thread(write, records)
            except psycopg.OperationalError as error:
                log.warning("waiting for the database (%s)", type(error).__name__)
                await asyncio.sleep(1)

    # Raw values: a codec's error would acknowledge the message, and throw into the agent.
    @app.agent(app.topic(topic, key_serializer="raw", value_serializer="raw"), concurrency=1)
    async def store_scans(stream: Any) -> None:  # Faust's own types have no `noack_take`
        # `take` and plain iteration acknowledge even when the agent raises.
        async for events in stream.noack_take(BATCH_RUNS, within=BATCH_SECONDS):
            records = (record for event in events for record in event.message.value.records)
            while batch := list(islice(records, TRANSACTION_RECORDS)):
                await asyncio.wait_for(write_when_possible(batch), WRITE_SECONDS)
            for event in events:
                event.message.value.stored = True
                await stream.ack(event)

    return app


def _arrival(record: ConsumerRecord) -> Arrival:
    try:
        return Arrival(record.partition, from_bytes(record.value or b""))
    except InputError as error:
        key = record.key or b""
        resident = int(key) if key.isdigit() and len(key) < 10 else None
        return Arrival(record.partition, Undecodable(resident, record.value or b"", ascii(str(error))[1:-1]))
