import io
import json
import zipfile
from contextlib import suppress

import pytest
from msgspec.structs import replace

from benchmarks.population import populate
from hearthwatch.actions.backup import restore_backup, write_backup
from hearthwatch.clock import MINUTE
from hearthwatch.errors import InputError
from hearthwatch.services.runtime.database import running_database
from hearthwatch.services.runtime.folders import new_private_file
from hearthwatch.store import tables
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import applied_versions, has_timescale, migrate, migrations
from hearthwatch.store.people import households, logins, watches

NOW = 1_800_000_000_000


def fill(db):
    """Rows over three days, and an identity that was given and deleted."""
    home = households.add_home(db, households.ensure_team(db, "Zoë's\tfamily \\N"), "Flat", "Europe/Berlin")
    households.ensure_room(db, home, "kitchen")
    resident = households.add_resident(db, home, "Simulated resident")
    db.execute("INSERT INTO watches (resident_id, token_hash, paired_at) VALUES (%s, '', now())", (resident,))
    db.execute("UPDATE resident_states SET version = 7, method_state = '\\x00ff'")
    db.execute(
        """INSERT INTO uploads (received_at, first_at, resident_id, watch_id, scans, estimates)
           SELECT at, at, %s, 1, sha512(at::text::bytea), ''
           FROM generate_series(now() - interval '3 days', now(), '1 minute') AS at""",
        (resident,),
    )
    erased = households.add_resident(db, home, "Erased")
    db.execute("DELETE FROM residents WHERE id = %s", (erased,))
    return home, erased


def contents(db):
    return {
        table.name: sorted(db.execute(f"SELECT t::text FROM {table.schema}.{table.name} t"))
        for table in tables.tables(db)
    }


def rules(db):
    """The foreign keys and the triggers that are on."""
    return sorted(
        db.execute(
            """SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
               WHERE contype = 'f' AND connamespace = 'public'::regnamespace
               UNION SELECT tgname, tgenabled::text FROM pg_trigger WHERE NOT tgisinternal"""
        )
    )


def backup_of(db, now=NOW):
    file = io.BytesIO()
    write_backup(db, file, now)
    return file


@pytest.fixture
def empty(new_database):
    with new_database(migrated=False) as url, connect(url) as db:
        yield db


@pytest.fixture(scope="module")
def backup_bytes(new_database):
    with new_database() as url, connect(url) as db:
        fill(db)
        return backup_of(db).getvalue()


def test_a_restore_gives_back_every_row_key_and_trigger(db, empty):
    home, erased = fill(db)
    restore_backup(empty, backup_of(db), NOW)
    assert len(contents(db)["uploads"]) == 3 * 24 * 60 + 1
    assert contents(empty) == contents(db)
    assert rules(empty) == rules(db)
    assert households.add_resident(empty, home, "New") > erased


def test_no_number_given_after_a_backup_or_after_an_earlier_restore_is_given_again(db, new_database):
    def enrol(db):
        residents = [households.add_resident(db, home, "New") for _ in range(50)]
        paired = [watches.pair_watch(db, resident, NOW)[0] for resident in residents]
        return {("resident", id_) for id_ in residents} | {("watch", id_) for id_ in paired}

    home = households.add_home(db, households.ensure_team(db, "Family"), "Flat", "UTC")
    oldest = newest = backup_of(db)
    given = enrol(db)
    for minutes, from_oldest in enumerate([True, True, False, True]):
        with new_database(migrated=False) as url, connect(url) as restored:
            restore_backup(restored, oldest if from_oldest else newest, NOW + minutes * MINUTE)
            newest = backup_of(restored, NOW + minutes * MINUTE)
            numbers = enrol(restored)
        assert not numbers & given
        given |= numbers


def test_one_command_each_moves_a_machine_to_timescale(private_settings, new_database, hearthwatch, tmp_path):
    file = tmp_path / "backup.zip"
    with running_database(private_settings) as url, connect(url) as db:
        fill(db)
        assert not has_timescale(db)
        before = contents(db)
    assert hearthwatch(private_settings, "backup", file).returncode == 0
    assert file.stat().st_mode & 0o077 == 0
    with new_database(migrated=False) as url:
        assert hearthwatch(replace(private_settings, database_url=url), "restore", file).returncode == 0
        with connect(url) as db:
            assert contents(db) == before
            if has_timescale(db):
                assert db.execute("SELECT count(*) FROM show_chunks('uploads')").fetchone() == (4,)


def test_a_backup_of_an_older_schema_is_restored_and_upgraded(new_database, empty):
    with new_database(migrated=False) as url, connect(url) as old:
        migrate(old, up_to=1)
        old.execute("INSERT INTO teams (name) VALUES ('Family')")
        file = backup_of(old)
        assert applied_versions(old) == {1}
        migrate(old)
        restore_backup(empty, file, NOW)
        assert applied_versions(empty) == migrations().keys()
        assert contents(empty) == contents(old)


def test_a_database_that_was_started_but_never_used_can_be_restored_into(db, backup_bytes):
    db.execute("INSERT INTO job_runs VALUES ('live', now())")
    restore_backup(db, io.BytesIO(backup_bytes), NOW)
    assert [resident.name for resident in households.residents(db)] == ["Simulated resident"]


def test_a_team_gets_its_login_again_after_a_restore(db, backup_bytes):
    restore_backup(db, io.BytesIO(backup_bytes), NOW)
    login = logins.renew_login(db, *logins.keyed_teams(db))
    assert db.execute("SELECT has_schema_privilege(%s, 'team', 'USAGE')", (login.user,)).fetchone() == (True,)
    db.execute(f'DROP OWNED BY "{login.user}"; DROP ROLE "{login.user}"')


def test_a_restore_never_overwrites_anybody(db, backup_bytes):
    households.ensure_team(db, "Already here")
    before = contents(db)
    with pytest.raises(InputError, match="not empty"):
        restore_backup(db, io.BytesIO(backup_bytes), NOW)
    assert contents(db) == before


def test_a_restore_refuses_while_the_services_run(db, database_url, backup_bytes):
    with connect(database_url), pytest.raises(InputError, match="Stop Hearthwatch"):
        restore_backup(db, io.BytesIO(backup_bytes), NOW)


def test_a_backup_from_a_newer_release_is_refused(empty, backup_bytes):
    manifest = json.loads(zipfile.ZipFile(io.BytesIO(backup_bytes)).read("manifest.json"))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest | {"schema_version": 9999}))
    with pytest.raises(InputError, match="newer release"):
        restore_backup(empty, file, NOW)


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("place", [0.1, 0.5, 0.9])
def test_a_damaged_backup_restores_nothing(db, backup_bytes, place, cut):
    at = int(place * len(backup_bytes))
    damaged = backup_bytes[:at] + (b"" if cut else bytes([backup_bytes[at] ^ 0xFF]) + backup_bytes[at + 1 :])
    with pytest.raises(InputError, match=r"damaged|cut short"):
        restore_backup(db, io.BytesIO(damaged), NOW)
    assert households.teams(db) == []


def test_a_backup_neither_overwrites_a_file_nor_invents_a_database(settings, hearthwatch, tmp_path):
    (taken := tmp_path / "taken.zip").write_text("last week's")
    assert "File exists" in hearthwatch(settings, "backup", taken).stderr
    assert taken.read_text() == "last week's"
    mistyped = replace(settings, database_url=None)
    assert "there is no database" in hearthwatch(mistyped, "backup", tmp_path / "new.zip").stderr
    assert not (tmp_path / "new.zip").exists()


def test_a_backup_has_its_name_only_once_it_is_whole(tmp_path):
    with suppress(KeyboardInterrupt), new_private_file(tmp_path / "backup.zip"):
        [draft] = tmp_path.iterdir()  # what a kill or a power cut would leave
        assert (draft.suffix, draft.stat().st_mode & 0o077) == (".part", 0)
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_days_and_alerts_come_back_as_they_were(db, empty):
    populate(db, residents=3, days=20, now=NOW)
    restore_backup(empty, backup_of(db), NOW)
    assert contents(db)["days"]
    assert contents(empty) == contents(db)
