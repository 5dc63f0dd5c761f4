"""Where accepted scans go: to Kafka in a cluster, or straight through the pipeline on one machine."""

import threading
from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

from kafka import KafkaProducer
from msgspec.structs import replace

from hearthwatch.clock import Clock
from hearthwatch.kafka_client import client_options, ensure_topic
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.protocols.messages import Heartbeat, Message
from hearthwatch.settings import Settings
from hearthwatch.store.connection import open_pool
from hearthwatch.topic import compact, to_bytes

DELIVERY_SECONDS = 10

Item = TypeVar("Item")
Record = tuple[bytes, bytes | None, int | None]  # a value, and its key or else its partition


class Sink(Protocol[Item]):
    def prepare(self, message: Message) -> Item:
        """The form in which it waits for its batch."""

    def write(self, items: Sequence[Item]) -> None:
        """Return once all are safe, in this order, or raise. A heartbeat goes down every lane."""

    def close(self) -> None: ...


class KafkaSink:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._options = client_options(settings)
        self._producer: KafkaProducer | None = None

    def prepare(self, message: Message) -> Record | Heartbeat:
        if isinstance(message, Heartbeat):
            return message
        return to_bytes(compact(message)), b"%d" % message.resident, None

    def write(self, items: Sequence[Record | Heartbeat]) -> None:
        topic = self._settings.kafka_topic
        try:
            producer = self._producer = self._producer or self._connect()
            records = _records(items, lanes=len(producer.partitions_for(topic)))
            sent = [producer.send(topic, value, key, partition=lane) for value, key, lane in records]
            producer.flush(DELIVERY_SECONDS)
            for record in sent:
                if not record.succeeded():  # `flush` only logs a failure
                    record.get(DELIVERY_SECONDS)
        except Exception:
            self.close()  # some errors leave an idempotent producer unusable for good
            raise

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            # Given a time limit, `close` raises while records are pending, and leaves the producer running.
            threading.Thread(target=producer.close, name="closing", daemon=True).start()

    def _connect(self) -> KafkaProducer:
        ensure_topic(self._settings)
        return KafkaProducer(
            **self._options,
            enable_idempotence=True,
            acks="all",
            compression_type="lz4",
            batch_size=512 * 1024,
            linger_ms=1000,  # `flush` sends sooner, once the whole batch is in
            delivery_timeout_ms=1000 * DELIVERY_SECONDS,
            max_block_ms=1000 * DELIVERY_SECONDS,
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )


class DirectSink:
    def __init__(self, database_url: str, clock: Clock) -> None:
        self._pool = open_pool(database_url, size=1)
        self._clock = clock
        self._models = ModelCache()

    def prepare(self, message: Message) -> Arrival:
        return Arrival(0, compact(message))

    def write(self, items: Sequence[Arrival]) -> None:
        with self._pool.connection() as db:
            process_batch(db, self._models, items, self._clock())

    def close(self) -> None:
        self._pool.close(timeout=1)


def _records(items: Sequence[Record | Heartbeat], lanes: int) -> Iterator[Record]:
    for item in items:
        if isinstance(item, Heartbeat):
            yield from ((to_bytes(replace(item, lanes=lanes)), None, lane) for lane in range(lanes))
        else:
            yield item
