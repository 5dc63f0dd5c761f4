"""Faust's Kafka transport, delivering each partition's records a run at a time.

Faust spends more on delivering one message than the pipeline does on storing an upload. Here the value of
its "message" is a `Run`. This overrides private methods of Faust's, whose version is therefore pinned.
"""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from aiokafka import ConsumerRecord
from faust.transport.consumer import RecordMap
from faust.transport.drivers import aiokafka
from faust.types import TP, ConsumerMessage
from faust.types.transports import SchedulingStrategyT

from hearthwatch.liveness import must_progress


@dataclass(slots=True)
class Run:
    """All that one fetch brought from one partition."""

    records: list[ConsumerRecord]
    stored: bool = False  # the agent's word: Faust may also acknowledge what it skips in a rebalance


class WholeRuns(SchedulingStrategyT):
    def __init__(self) -> None:
        """It has no state."""

    def iterate(self, records: Mapping[TP, list[Any]]) -> Iterator[tuple[TP, Run]]:
        return ((partition, Run(fetched)) for partition, fetched in records.items() if fetched)


class Consumer(aiokafka.Consumer):
    logger = logging.getLogger("faust.transport")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.scheduler = WholeRuns()
        self._uncommitted: defaultdict[TP, deque[Run]] = defaultdict(deque)

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Every rebalance ends here, so that the runs that it dropped are read again."""
        self._uncommitted.clear()
        committed = await super().seek_to_committed()
        # aiokafka leaves a partition that has no commit yet where it is.
        await self.seek_wait({partition: 0 for partition, offset in committed.items() if not offset})
        return committed

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> RecordMap:
        """Another thread fetches, and answers within the timeout even if the broker does not."""
        with must_progress("fetching from Kafka"):
            return await super()._getmany(active_partitions, timeout)

    def _to_message(self, tp: TP, run: Run) -> ConsumerMessage:
        message = super()._to_message(tp, run.records[-1])
        message.value = run  # type: ignore[assignment]
        self._uncommitted[tp].append(run)
        # Faust would drop whatever lies before these offsets, though a restored broker's log can go back.
        self._read_offset[tp] = self._committed_offset[tp] = None
        return message

    def _new_offset(self, tp: TP) -> int | None:
        """What to commit. It never passes a run that has not been stored."""
        self._acked[tp].clear()  # Faust's own account, which expects every offset
        self._acked_index[tp].clear()
        offset, runs = None, self._uncommitted[tp]
        while runs and runs[0].stored:
            offset = runs.popleft().records[-1].offset + 1
        return offset


class Transport(aiokafka.Transport):
    Consumer = Consumer
