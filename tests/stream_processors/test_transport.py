"""Each of `transport.py`'s departures from Faust, on a real broker. Without any one, a test here fails."""

import asyncio
import functools
from contextlib import asynccontextmanager, closing

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from msgspec.structs import replace

from hearthwatch.kafka_client import client_options, consumer_group, ensure_topic
from hearthwatch.stream_processors.app import faust_app

PATIENCE_SECONDS = 30


class Reader:
    """The processor's Faust app on one partition, with a test in place of its agent."""

    def __init__(self, settings, folder):
        self.settings, self.folder = settings, folder
        self.partition = TopicPartition(settings.kafka_topic, 0)
        self.group = consumer_group(settings)
        ensure_topic(settings)

    def produce(self, count):
        with closing(KafkaProducer(**client_options(self.settings), linger_ms=1000)) as producer:
            for _ in range(count):
                producer.send(self.settings.kafka_topic, b"")
            producer.flush()

    def committed(self):
        with closing(KafkaAdminClient(**client_options(self.settings))) as admin:
            found = admin.list_group_offsets({self.group: [self.partition]})[self.group].get(self.partition)
        return max(found.offset, 0) if found else 0

    @asynccontextmanager
    async def running(self):
        broker = f"kafka://{self.settings.kafka}"
        self.app = faust_app(self.group, broker=broker, datadir=self.folder, stream_wait_empty=False)
        topic = self.app.topic(self.settings.kafka_topic, key_serializer="raw", value_serializer="raw")
        self.events = asyncio.Queue()

        @self.app.agent(topic)
        async def hand_over(stream):
            async for events in stream.noack_take(1, within=0.01):
                self.events.put_nowait(*events)

        self.app.finalize()
        await self.app.start()
        try:
            yield
        finally:
            await self.app.stop()

    async def next_run(self):
        """Its offsets, and the event to acknowledge it by."""
        event = await asyncio.wait_for(self.events.get(), PATIENCE_SECONDS)
        return [record.offset for record in event.message.value.records], event

    async def acknowledge(self, event, stored=True):
        """And commit. With `stored` false, it is what Faust does with a run that it drops."""
        event.message.value.stored = stored
        event.ack()
        await self.app.consumer.maybe_wait_for_commit_to_finish()
        await self.app.consumer.commit()

    async def rebalance(self):
        """Leave the group's generation and join the next, as when another worker comes or goes."""
        generation, thread = self.app.consumer_generation_id, self.app.consumer._thread
        await thread.call_thread(thread._consumer._coordinator.request_rejoin)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while self.app.consumer_generation_id == generation or self.app.rebalancing:
                await asyncio.sleep(0.05)


@pytest.fixture
def reader(private_settings, kafka, tmp_path):
    topic = f"transport-{private_settings.port}"
    return Reader(replace(private_settings, kafka=kafka, kafka_topic=topic, kafka_partitions=1), tmp_path)


def in_an_event_loop(test):
    @functools.wraps(test)
    def run(reader):
        async def while_running():
            async with reader.running():
                await test(reader)

        asyncio.run(while_running())

    return run


@in_an_event_loop
async def test_a_fetch_is_one_message_and_is_committed_whole(reader):
    for first in (0, 30):
        reader.produce(30)
        offsets, event = await reader.next_run()
        assert offsets == list(range(first, first + 30))
        await reader.acknowledge(event)
        assert reader.committed() == first + 30


@in_an_event_loop
async def test_no_commit_passes_a_run_that_faust_acknowledged_but_the_agent_did_not_store(reader):
    for stored in (True, False, True):
        reader.produce(1)
        await reader.acknowledge((await reader.next_run())[1], stored)
    assert reader.committed() == 1


@in_an_event_loop
async def test_fausts_own_account_of_offsets_does_not_grow(reader):
    reader.produce(3)
    await reader.acknowledge((await reader.next_run())[1])
    consumer = reader.app.consumer
    assert not any([*consumer._acked.values(), *consumer._acked_index.values()])


@in_an_event_loop
async def test_a_run_dropped_in_a_rebalance_comes_again_and_holds_up_no_commit(reader):
    for stored in (True, False):
        reader.produce(5)
        await reader.acknowledge((await reader.next_run())[1], stored)
    await reader.rebalance()
    offsets, event = await reader.next_run()
    assert offsets == [5, 6, 7, 8, 9]
    await reader.acknowledge(event)
    assert reader.committed() == 10


@in_an_event_loop
async def test_a_run_dropped_in_the_first_rebalance_comes_again_though_nothing_was_ever_committed(reader):
    """A fetch that returns between the assignment and the seek that ends a rebalance is thrown away."""
    reader.produce(5)
    await reader.acknowledge((await reader.next_run())[1], stored=False)
    await reader.app.consumer.perform_seek()
    reader.produce(1)
    assert (await reader.next_run())[0][:5] == [0, 1, 2, 3, 4]


def test_runs_below_the_groups_commit_are_delivered_and_committed(reader):
    """As when a broker is restored, and its log ends before the commit."""
    with closing(KafkaConsumer(**client_options(reader.settings), group_id=reader.group)) as earlier:
        earlier.commit({reader.partition: OffsetAndMetadata(50, "", -1)})
    reader.produce(5)

    @in_an_event_loop
    async def read(reader):
        offsets, event = await reader.next_run()
        assert offsets == [0, 1, 2, 3, 4]
        await reader.acknowledge(event)

    read(reader)
    assert reader.committed() == 5
