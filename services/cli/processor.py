"""`hearthwatch processor`."""

from importlib import import_module

from hearthwatch.kafka_client import ensure_topic

from ..runtime.database import running_database
from ..runtime.folders import private_folder
from ..starting import start_service


def processor() -> None:
    """Run one Faust worker, which stores the scans in Kafka with their estimates.

    Run up to one for each partition, under something that starts it again when it exits.
    """
    settings = start_service("processor")
    ensure_topic(settings)
    private_folder(settings)  # Faust makes its own folder in it, and no parent of that
    with running_database(settings) as url:
        import_module("hearthwatch.stream_processors.worker").run_worker(settings, url)
