"""Two other ways to turn the topic into the same rows of `uploads`. Each runs as a process of its own.

Both use Hearthwatch's own decoding and packing. Neither keeps a resident's state, checks a watch or its
clock, nor recognises a repeated scan, so they do less than the processor does.
"""

import pickle
import sys
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import confluent_kafka
import faust
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from benchmarks.fleet import keys_of
from hearthwatch.clock import to_datetime
from hearthwatch.localization.method import align, permille
from hearthwatch.protocols.packing import pack_estimates, unpack_scans
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.scans import uploads
from hearthwatch.store.scans.uploads import UploadRow
from hearthwatch.topic import PackedUpload, from_bytes

Classifier = Callable[[NDArray[np.float32]], NDArray[np.float32]]
Homes = dict[int, tuple[NDArray[np.int64], Classifier]]  # by resident: the access points, and the forest


def row_of(homes: Homes, value: bytes) -> UploadRow:
    """Each scan's room is the likeliest over the upload's scans so far."""
    upload = from_bytes(value)
    assert isinstance(upload, PackedUpload)
    access_points, classify = homes[upload.resident]
    scans = unpack_scans(upload.first_at, upload.scans)
    summed = classify(align(scans, access_points).rssi.astype(np.float32)).cumsum(axis=0)
    probability = permille(summed.max(axis=1) / summed.sum(axis=1))
    estimates = pack_estimates(upload.first_at, scans.times, summed.argmax(axis=1), probability)
    return UploadRow(upload.received, upload.first_at, upload.resident, upload.watch, upload.scans, estimates)


def usual(settings: Settings, db: Connection, homes: Homes) -> None:
    """A Faust agent that takes one event, calls that home's scikit-learn forest, and inserts."""
    app = faust.App(
        "usual", broker=f"kafka://{settings.kafka}", web_enabled=False, datadir=settings.data_folder
    )

    @app.agent(app.topic(settings.kafka_topic, value_serializer="raw"))
    async def store(stream: AsyncIterator[bytes]) -> None:
        async for value in stream:
            received, first, *rest = row_of(homes, value)
            query = "INSERT INTO uploads VALUES (%s, %s, %s, %s, %b, %b)"
            db.execute(query, (to_datetime(received), to_datetime(first), *rest))

    faust.Worker(app, loglevel="error", quiet=True, redirect_stdouts=False).execute_from_commandline()


def best(settings: Settings, db: Connection, homes: Homes) -> None:
    """A batching confluent-kafka consumer, each home's forest in ONNX Runtime, and COPY."""
    consumer = confluent_kafka.Consumer(
        {
            "bootstrap.servers": settings.kafka,
            "group.id": "best",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
        }
    )
    consumer.subscribe([settings.kafka_topic])
    while True:
        if records := consumer.consume(1000, timeout=0.2):
            uploads.insert(db, [row_of(homes, record.value() or b"") for record in records])
            consumer.commit()


def _scikit_learn(saved: bytes) -> Any:
    return pickle.loads(saved).predict_proba


def _onnx(saved: bytes) -> Classifier:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(saved, options)
    return lambda features: session.run(["probabilities"], {"X": features})[0]


def main(name: str, forests: str, residents: str) -> None:
    settings, saved = read_settings(), pickle.loads(Path(forests).read_bytes())
    consume, load = (usual, _scikit_learn) if name == "usual" else (best, _onnx)
    homes: Homes = {}
    for resident in range(1, int(residents) + 1):
        design = saved[resident % len(saved)]
        homes[resident] = keys_of(resident, design["access_points"]), load(design[name])
    assert settings.database_url is not None
    consume(settings, connect(settings.database_url), homes)


if __name__ == "__main__":
    main(*sys.argv[1:])
