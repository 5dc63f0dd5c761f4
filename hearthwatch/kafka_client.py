"""The topic, and how both Kafka clients reach it."""

import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError, TopicAlreadyExistsError

from hearthwatch.clock import DAY
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings

LONGEST_RETENTION_DAYS = 7  # how long the processor may be down before scans are lost


def consumer_group(settings: Settings) -> str:
    return f"{settings.kafka_topic}.processor"


def bootstrap_servers(settings: Settings) -> list[str]:
    if settings.kafka is None:
        raise InputError("set HEARTHWATCH_KAFKA to the brokers' addresses, such as 127.0.0.1:9092")
    return [server.strip() for server in settings.kafka.split(",")]


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    """It checks the broker's certificate and host name, and presents ours if there is one."""
    if not settings.kafka_protocol.endswith("SSL"):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file is not None:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    except OSError as error:
        raise InputError(f"a HEARTHWATCH_KAFKA_…_FILE cannot be used: {error}") from None
    return context


def client_options(settings: Settings) -> dict[str, Any]:
    """For any client of kafka-python."""
    return connection_options(settings) | {"bootstrap_timeout_ms": 10_000, "reconnect_backoff_max_ms": 1_000}


def connection_options(settings: Settings) -> dict[str, Any]:
    """Those that kafka-python and aiokafka name alike."""
    options: dict[str, Any] = {
        "bootstrap_servers": bootstrap_servers(settings),
        "security_protocol": settings.kafka_protocol,
        "ssl_context": tls_context(settings),
        "request_timeout_ms": 8_000,
    }
    if settings.kafka_protocol.startswith("SASL"):
        if settings.kafka_username is None or settings.kafka_password is None:
            raise InputError("SASL needs HEARTHWATCH_KAFKA_USERNAME and HEARTHWATCH_KAFKA_PASSWORD")
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password
    return options


def ensure_topic(settings: Settings) -> None:
    """Create the topic, with the broker's default replication, unless it exists."""
    retention = min(settings.retention_days, LONGEST_RETENTION_DAYS) * DAY
    topic = {
        "num_partitions": settings.kafka_partitions,
        # Only closed segments expire, and a quiet partition would keep one open for a week.
        "configs": {"retention.ms": str(retention), "segment.ms": str(DAY)},
    }
    with _admin(settings) as admin, suppress(TopicAlreadyExistsError):
        if settings.kafka_topic not in admin.list_topics():
            admin.create_topics({settings.kafka_topic: topic}, wait_for_metadata=True)


def consumer_lag(settings: Settings) -> dict[int, int]:
    """For each partition, how many messages the processors have yet to acknowledge."""
    group = consumer_group(settings)
    with _admin(settings) as admin:
        [topic] = admin.describe_topics([settings.kafka_topic])
        partitions = [TopicPartition(settings.kafka_topic, p["partition_index"]) for p in topic["partitions"]]
        committed = admin.list_group_offsets({group: partitions})[group]
        first = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
        last = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
    done = {p: max(first[p].offset, committed[p].offset if p in committed else 0) for p in partitions}
    return {p.partition: last[p].offset - done[p] for p in partitions}


@contextmanager
def _admin(settings: Settings) -> Iterator[KafkaAdminClient]:
    try:
        with closing(KafkaAdminClient(**client_options(settings))) as admin:
            yield admin
    except (KafkaError, OSError) as error:
        raise InputError(f"cannot use Kafka at {settings.kafka}: {error}") from None
