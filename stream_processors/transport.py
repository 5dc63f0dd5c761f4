"""Faust's Kafka transport, delivering each partition's records a run at a time.

Faust spends more on delivering one message than the pipeline does on storing an upload. Here its "message"
is all that one fetch brought from one partition: its value is those records, and its offset the last one's.
"""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import Any

from faust.transport.drivers import aiokafka
from faust.types import TP, ConsumerMessage
from faust.types.transports import SchedulingStrategyT


class WholeRuns(SchedulingStrategyT):
    def __init__(self) -> None:
        """It has no state."""

    def iterate(self, records: Mapping[TP, list[Any]]) -> Iterator[tuple[TP, Any]]:
        return ((partition, run) for partition, run in records.items() if run)


class Consumer(aiokafka.Consumer):
    logger = logging.getLogger("faust.transport")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.scheduler = WholeRuns()
        self._uncommitted: defaultdict[TP, deque[ConsumerMessage]] = defaultdict(deque)

    async def perform_seek(self) -> None:
        """Every rebalance ends here, and reads again from the committed offsets."""
        self._uncommitted.clear()
        await super().perform_seek()

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        message = super()._to_message(tp, record[-1])
        message.value = record
        self._uncommitted[tp].append(message)
        return message

    def _new_offset(self, tp: TP) -> int | None:
        """What to commit. It never passes an unacknowledged run, such as one that a rebalance dropped."""
        self._acked[tp].clear()  # Faust's own account, which expects every offset
        self._acked_index[tp].clear()
        offset, runs = None, self._uncommitted[tp]
        while runs and runs[0].acked:
            offset = runs.popleft().offset + 1
        return offset

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """The offsets between two runs' last ones are not missing."""


class Transport(aiokafka.Transport):
    Consumer = Consumer
