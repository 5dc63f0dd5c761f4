"""Puts accepted messages on the topic, a batch for each partition.

aiokafka builds a batch in compiled code, with no future for each record. It is not compressed, as packed
uploads hardly shrink.
"""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from aiokafka import AIOKafkaProducer
from aiokafka.partitioner import DefaultPartitioner
from msgspec.structs import replace

from hearthwatch.kafka_client import connection_options, ensure_topic
from hearthwatch.protocols.messages import Heartbeat
from hearthwatch.settings import Settings
from hearthwatch.topic import Carried, to_bytes

DELIVERY_SECONDS = 10
CLOSING_SECONDS = 1
BATCH_BYTES = 512 * 1024  # half of what a broker takes by default
KEYS_REMEMBERED = 250_000  # hashing a key takes as long as packing its upload does

KafkaRecord = tuple[bytes, bytes]  # a value, and its key


class KafkaSink:
    """The producer's event loop runs only while something is being written, in the writer's thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._options = connection_options(settings)
        self._in_use = threading.Lock()
        self._runner: asyncio.Runner | None = None
        self._producer: AIOKafkaProducer | None = None

    def prepare(self, message: Carried) -> KafkaRecord | Heartbeat:
        return message if isinstance(message, Heartbeat) else (to_bytes(message), b"%d" % message.resident)

    def write(self, items: Sequence[KafkaRecord | Heartbeat]) -> None:
        with self._in_use:
            if self._runner is None:
                ensure_topic(self._settings)
                self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
            try:
                self._runner.run(self._send(items))
            except Exception:
                self._disconnect()  # some errors leave an idempotent producer unusable for good
                raise

    def close(self) -> None:
        def once_unused() -> None:
            with self._in_use:
                self._disconnect()

        closing = threading.Thread(target=once_unused, name="closing", daemon=True)
        closing.start()  # the caller's own event loop is running, and a write may be stuck
        closing.join(CLOSING_SECONDS)

    async def _send(self, items: Sequence[KafkaRecord | Heartbeat]) -> None:
        topic = self._settings.kafka_topic
        async with asyncio.timeout(DELIVERY_SECONDS):
            producer = self._producer or await self._connect()
            deliveries = []
            for lane, records in _by_lane(items, len(await producer.partitions_for(topic))).items():
                batch = producer.create_batch()
                for value, key in records:
                    while batch.append(key=key, value=value, timestamp=None) is None:  # it is full
                        deliveries.append(await producer.send_batch(batch, topic, partition=lane))
                        batch = producer.create_batch()
                deliveries.append(await producer.send_batch(batch, topic, partition=lane))
            await asyncio.gather(*deliveries)

    async def _connect(self) -> AIOKafkaProducer:
        self._producer = AIOKafkaProducer(
            **self._options, enable_idempotence=True, max_batch_size=BATCH_BYTES
        )
        await self._producer.start()
        return self._producer

    def _disconnect(self) -> None:
        """Records that are still pending are given up: their watches were not told that they are kept."""
        runner, producer, self._runner, self._producer = self._runner, self._producer, None, None
        if runner is not None:
            with runner:
                for end in (producer.stop, producer.client.close) if producer else ():
                    with suppress(Exception):
                        runner.run(asyncio.wait_for(end(), CLOSING_SECONDS))


def _by_lane(
    items: Sequence[KafkaRecord | Heartbeat], lanes: int
) -> dict[int, list[tuple[bytes, bytes | None]]]:
    """In their order. A heartbeat goes down every lane."""
    records: defaultdict[int, list[tuple[bytes, bytes | None]]] = defaultdict(list)
    for item in items:
        if isinstance(item, Heartbeat):
            for lane in range(lanes):
                records[lane].append((to_bytes(replace(item, lanes=lanes)), None))
        else:
            records[_lane_of(item[1], lanes)].append(item)
    return records


@lru_cache(KEYS_REMEMBERED)
def _lane_of(key: bytes, lanes: int) -> int:
    """As Kafka's own clients choose it."""
    return int(DefaultPartitioner()(key, range(lanes), ()))
