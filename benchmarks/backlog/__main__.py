"""Fills the topic with one backlog, and lets the processor and two baselines each drain it into TimescaleDB.

Every home has a model of its own in memory. CPU is counted once each home has been seen twice.
"""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from kafka import KafkaProducer
from msgspec.structs import replace
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

from benchmarks import fleet
from benchmarks.usage import cpu_seconds, memory_bytes
from hearthwatch.clock import MINUTE, to_datetime, wall_clock
from hearthwatch.kafka_client import client_options, ensure_topic
from hearthwatch.protocols.messages import UPLOAD, ScanMessage, decode
from hearthwatch.services.runtime.broker import broker_process
from hearthwatch.services.runtime.platform import Platform, running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.connection import Connection, connect, scalar
from hearthwatch.topic import compact, to_bytes

DESIGNS = 20
CONTENDERS = {
    "hearthwatch": "Hearthwatch",
    "best": "confluent-kafka, ONNX Runtime, COPY",
    "usual": "Faust by event, scikit-learn, INSERT",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=1000)
    parser.add_argument(
        "--minutes", type=int, default=60, help="of backlog, an upload a minute for each home"
    )
    parser.add_argument("--only", choices=CONTENDERS, action="append")
    arguments = parser.parse_args()
    chosen, port = arguments.only or list(CONTENDERS), free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(home=folder, cache=read_settings().cache, kafka=f"127.0.0.1:{port}")
        with (
            broker_process(settings, listeners={"OPEN": ("PLAINTEXT", port)}) as broker,
            running_platform(settings, services=()) as platform,
            connect(platform.settings.database_url or "") as db,
        ):
            designs, began = fleet.design_homes(DESIGNS), wall_clock() - arguments.minutes * MINUTE
            fleet.enrol(db, designs, arguments.homes, began)
            forests = Path(folder, "forests")
            if chosen != ["hearthwatch"]:
                forests.write_bytes(pickle.dumps([_forest(design) for design in designs]))
            broker.wait_until_ready()
            _fill_topic(settings, designs, arguments.homes, arguments.minutes, began)
            print(f"{'µs of CPU an upload':38} {'consumer':>9} {'database':>9} {'ours/its':>9} {'MB':>6}")
            ours = np.nan
            for name in chosen:
                # The slowest would take many minutes over the whole backlog.
                uploads = arguments.homes * (
                    min(5, arguments.minutes) if name == "usual" else arguments.minutes
                )
                consumer, database, memory = _drain(platform, db, name, forests, arguments.homes, uploads)
                ours = consumer if name == "hearthwatch" else ours
                print(
                    f"{CONTENDERS[name]:38} {consumer:9.0f} {database:9.0f} {ours / consumer:9.3f} {memory:6}"
                )


def _forest(design: fleet.Design) -> dict[str, object]:
    features = design.survey.scans.rssi.astype(np.float32)
    forest = RandomForestClassifier(100, random_state=0).fit(features, design.survey.labels)
    compiled = to_onnx(forest, features[:1], options={"zipmap": False}).SerializeToString()
    return {
        "access_points": design.survey.scans.access_points,
        "usual": pickle.dumps(forest),
        "best": compiled,
    }


def _fill_topic(
    settings: Settings, designs: list[fleet.Design], homes: int, minutes: int, began: int
) -> None:
    ensure_topic(settings)
    producer = KafkaProducer(
        **client_options(settings), compression_type="lz4", linger_ms=50, batch_size=2**17
    )
    for minute in range(minutes):
        now = began + minute * MINUTE
        for home in range(1, homes + 1):
            scans = decode(UPLOAD, fleet.body_of(designs, home, minute, now)).scans
            message = ScanMessage(1, home, home, to_datetime(now), scans)
            producer.send(settings.kafka_topic, to_bytes(compact(message)), b"%d" % home)
        producer.flush()
    producer.close()


def _drain(
    platform: Platform, db: Connection, name: str, forests: Path, homes: int, uploads: int
) -> tuple[float, float, int]:
    """The consumer's and the database's µs of CPU an upload, and the consumer's megabytes."""
    db.execute("TRUNCATE uploads")
    own = ["hearthwatch.services", "processor"]
    command = own if name == "hearthwatch" else [f"{__package__}.baselines", name, str(forests), str(homes)]
    environment = os.environ | replace(platform.settings, metrics_port=free_port()).environment()
    watching = scalar(int, db.execute("SELECT pg_backend_pid()"))
    with subprocess.Popen([sys.executable, "-m", *command], env=environment) as consumer:

        def once_stored(count: int) -> np.ndarray:
            while (stored := scalar(int, db.execute("SELECT count(*) FROM uploads"))) < count:
                if consumer.poll() is not None:
                    sys.exit(f"{CONTENDERS[name]} stopped")
                time.sleep(0.1)
            database = cpu_seconds(platform.pid("database")) - cpu_seconds(watching)
            return np.array([stored, cpu_seconds(consumer.pid), database])

        try:
            first = once_stored(2 * homes)
            count, used, database = once_stored(uploads) - first
            return 1e6 * used / count, 1e6 * database / count, memory_bytes(consumer.pid) // 10**6
        finally:
            consumer.kill()


if __name__ == "__main__":
    main()
