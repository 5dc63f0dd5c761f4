"""`hearthwatch migrate`."""

from hearthwatch.kafka_client import ensure_topic
from hearthwatch.settings import read_settings
from hearthwatch.store.migrations import migrations

from ..runtime.database import running_database


def migrate() -> None:
    """Create or upgrade the database's tables, and create the Kafka topic."""
    settings = read_settings()
    with running_database(settings):
        print(f"The database is at version {max(migrations())}.")
    if settings.kafka:
        ensure_topic(settings)
        print(f"The topic {settings.kafka_topic} is ready.")
