"""The private broker in the data folder: one KRaft node on loopback, behind a generated password."""

import base64
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

import msgspec

from hearthwatch.settings import Settings

from .fetching import progress, run
from .folders import log_file, private_folder, write_secret
from .kafka import java_with_kafka
from .ports import free_port, is_listening
from .processes import Process
from .supervisor import Program

_USER = "hearthwatch"

_CONFIGURATION = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PRIVATE",
    "sasl.enabled.mechanisms": "PLAIN",
    "sasl.mechanism.controller.protocol": "PLAIN",
    "sasl.mechanism.inter.broker.protocol": "PLAIN",
    # There is no second copy, so a message is on the disk before it is acknowledged.
    "log.flush.interval.messages": "1",
    # How long the processor may be down. Only whole segments expire, hence a new one each day.
    "log.retention.hours": "168",
    "log.roll.hours": "24",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "log.cleaner.dedupe.buffer.size": "16777216",
    "num.network.threads": "2",
    "num.io.threads": "4",
}
_JAVA_OPTIONS = [
    "-Xmx512m",
    "-XX:+UseSerialGC",  # on a small heap and few cores it costs least
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ssXXX",
]


class PrivateBroker(msgspec.Struct, frozen=True, kw_only=True):
    """What `broker.json` holds."""

    version: int = 1
    port: int
    password: str


def broker_process(
    settings: Settings, listeners: Mapping[str, tuple[str, int]] = {}, extra: Mapping[str, str] = {}
) -> Process:
    """`listeners` (name: protocol and port) and `extra` properties are added to the private ones."""
    return Process(
        "broker",
        private_folder(settings, "run"),
        prepare=lambda: _prepare(settings, listeners, extra),
        environment={"PATH": os.defpath, "LC_ALL": "C.UTF-8"},
        is_ready=lambda: is_listening(_read(settings).port),  # it opens only once it can serve
        log=log_file(settings, "broker"),
    )


def has_private_broker(settings: Settings) -> bool:
    return (settings.data_folder / "broker.json").exists()


def with_private_broker(settings: Settings) -> Settings:
    broker = _read(settings)
    return msgspec.structs.replace(
        settings,
        kafka=f"127.0.0.1:{broker.port}",
        kafka_protocol="SASL_PLAINTEXT",
        kafka_sasl_mechanism="PLAIN",
        kafka_username=_USER,
        kafka_password=broker.password,
    )


def _read(settings: Settings) -> PrivateBroker:
    return msgspec.json.decode((settings.data_folder / "broker.json").read_bytes(), type=PrivateBroker)


def _prepare(
    settings: Settings, listeners: Mapping[str, tuple[str, int]], extra: Mapping[str, str]
) -> Program:
    java = [*java_with_kafka(settings), *_JAVA_OPTIONS]
    if has_private_broker(settings):
        broker = msgspec.structs.replace(_read(settings), port=free_port(_read(settings).port))
    else:
        broker = PrivateBroker(port=free_port(), password=secrets.token_hex(24))
    write_secret(settings.data_folder / "broker.json", msgspec.json.encode(broker))

    folder = private_folder(settings, "broker")
    properties = _CONFIGURATION | _listening(broker, listeners) | {"log.dirs": "data", **extra}
    write_secret(folder / "server.properties", "".join(f"{k}={v}\n" for k, v in properties.items()).encode())
    if not (folder / "data/meta.properties").exists():
        _format(java, folder)
    return Program([*java, "kafka.Kafka", "server.properties"], str(folder))


def _listening(broker: PrivateBroker, others: Mapping[str, tuple[str, int]]) -> dict[str, str]:
    controller = free_port()
    listeners = {
        "PRIVATE": ("SASL_PLAINTEXT", broker.port),
        "CONTROLLER": ("SASL_PLAINTEXT", controller),
        **others,
    }
    login = (
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        f'username="{_USER}" password="{broker.password}" user_{_USER}="{broker.password}";'
    )
    return {
        "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, (_, port) in listeners.items()),
        "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, (kind, _) in listeners.items()),
        "controller.quorum.voters": f"1@127.0.0.1:{controller}",
        "listener.name.private.plain.sasl.jaas.config": login,
        "listener.name.controller.plain.sasl.jaas.config": login,
    }


def _format(java: list[str], folder: Path) -> None:
    progress.print(f"Creating the broker's storage in {folder}")
    cluster_id = base64.urlsafe_b64encode(secrets.token_bytes(16)).decode().rstrip("=")
    arguments = ["format", "--config=server.properties", f"--cluster-id={cluster_id}"]
    run([*java, "-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", *arguments], cwd=folder)
