"""Erasure on a real broker and TimescaleDB, while the resident's uploads are still on their way."""

import httpx
import pytest

from hearthwatch.clock import DAY
from hearthwatch.kafka_client import consumer_lag
from hearthwatch.services.feeding import upload, wait_until_stored
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.simulator import simulate_uploads
from hearthwatch.store.people import personal_data
from tests.household import between, located, move_in, simulated
from tests.waiting import eventually

from .test_cluster import hearthwatch


def rows_about(db, home):
    """How many each personal table has. The home's own rows are counted by its number, which outlasts it."""
    theirs = {"resident": home.resident_id}
    counts = {
        name: db.execute(f"SELECT FROM {name} WHERE {rows}", theirs).rowcount
        for name, rows in personal_data.TABLES.items()
    }
    counts["homes"] = db.execute("SELECT FROM homes WHERE id = %s", (home.home_id,)).rowcount
    return {name: count for name, count in counts.items() if count}


def test_erasure_empties_every_chunk_and_what_kafka_still_holds_stores_nothing(cluster_settings, db):
    if not db.execute("SELECT FROM pg_extension WHERE extname = 'timescaledb'").rowcount:
        pytest.skip("the database for tests has no TimescaleDB")
    model, scans = simulated()
    scans = between(scans, 0, DAY // 4)
    erased, other = (move_in(db, recorded=True).install(model) for _ in range(2))
    bodies = [body for _, body in simulate_uploads(scans, scans_per_upload=60)]
    with running_platform(cluster_settings, services=("gateway", "processor"), quiet=True) as platform:
        upload(cluster_settings, erased.token, bodies[:15])
        wait_until_stored(db, cluster_settings)
    # As if some had arrived last week, so that theirs lie in more than one chunk.
    db.execute(
        """WITH old AS (DELETE FROM uploads WHERE first_at = (SELECT min(first_at) FROM uploads) RETURNING *)
           INSERT INTO uploads SELECT (json_populate_record(
               old::uploads, json_build_object('received_at', now() - interval '7 days'))).* FROM old"""
    )
    assert db.execute("SELECT DISTINCT tableoid FROM uploads").rowcount >= 2

    with running_platform(cluster_settings, services=("gateway",), quiet=True) as platform:
        upload(cluster_settings, erased.token, bodies[15:])
        upload(cluster_settings, other.token, bodies)
        assert sum(consumer_lag(cluster_settings).values()) >= len(bodies[15:]) + len(bodies)
        assert rows_about(db, erased)["uploads"] >= 15
        hearthwatch(cluster_settings, "erase", erased.resident_id, "--yes")

        platform.add("processor", "processor")
        eventually(lambda: sum(consumer_lag(cluster_settings).values()) == 0)
        signed = {"Authorization": f"Bearer {erased.token}"}
        refused = httpx.post(
            f"{cluster_settings.local_url}/v1/scans", content=bodies[0], headers=signed, trust_env=False
        )
    assert refused.status_code == 401
    assert rows_about(db, erased) == {}
    assert db.execute("SELECT FROM set_aside WHERE message <> ''").rowcount == 0
    assert other.estimates() == located(model, scans)
