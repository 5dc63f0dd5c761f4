"""What each release stored, byte for byte, must open in this one. Never record one of these files again."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from hearthwatch.actions.backup import restore_backup
from hearthwatch.actions.passwords import check_password
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import applied_versions, migrations
from tests.releases.record import EMAIL, PASSWORD, live_through, readings, rooms_since


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("schema-*.zip")), ids=lambda path: path.stem
)
def test_a_releases_data_reads_the_same_and_monitoring_carries_on_from_it(new_database, path, caplog):
    with ZipFile(path) as archive:
        facts = json.loads(archive.read("facts.json"))
    with new_database(migrated=False) as url, connect(url) as db, path.open("rb") as file:
        restore_backup(db, file, facts["from"])  # fills that release's tables, then upgrades them
        assert applied_versions(db) == migrations().keys()
        assert readings(db) == facts["readings"]
        check_password(db, EMAIL, PASSWORD, "127.0.0.1", facts["from"])

        live_through(db, facts["uploads"], facts["until"])
        assert np.mean(np.equal(rooms_since(db, facts["from"]), facts["rooms"])) > 0.98
        for table, column in (("stays", "start_at"), ("days", "date")):
            carried_on = f"SELECT DISTINCT resident_id FROM {table} WHERE {column} >= from_millis(%s)::date"
            assert db.execute(carried_on, (facts["from"],)).rowcount == len(facts["uploads"])
        assert db.execute("SELECT reason FROM set_aside").fetchall() == []
        assert db.execute("SELECT kind FROM alerts WHERE kind = 'unchecked'").fetchall() == []
    assert [entry.message for entry in caplog.records] == []
