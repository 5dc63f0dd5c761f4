"""Where accepted scans go: to Kafka in a cluster, or straight through the pipeline on one machine."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from hearthwatch.clock import Clock
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.store.connection import open_pool
from hearthwatch.topic import Carried

Item = TypeVar("Item")


class Sink(Protocol[Item]):
    def prepare(self, message: Carried) -> Item:
        """The form in which it waits for its batch."""

    def write(self, items: Sequence[Item]) -> None:
        """Return once all are safe, in this order, or raise. A heartbeat goes down every lane."""

    def close(self) -> None: ...


class DirectSink:
    def __init__(self, database_url: str, clock: Clock) -> None:
        self._pool = open_pool(database_url, size=1)
        self._clock = clock
        self._models = ModelCache()

    def prepare(self, message: Carried) -> Arrival:
        return Arrival(0, message)

    def write(self, items: Sequence[Arrival]) -> None:
        with self._pool.connection() as db:
            process_batch(db, self._models, items, self._clock())

    def close(self) -> None:
        self._pool.close(timeout=1)
