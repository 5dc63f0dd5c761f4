import os
import signal
import socket
import stat
import subprocess

import psutil
import psycopg
import pytest
from kafka import KafkaAdminClient
from kafka.errors import KafkaError
from msgspec.structs import replace
from psycopg.conninfo import make_conninfo

from hearthwatch.errors import InputError
from hearthwatch.services.runtime import database
from hearthwatch.services.runtime.database import private_database, running_database
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import has_timescale
from hearthwatch.store.people import households
from tests.waiting import eventually


def team_names(url):
    with connect(url) as db:
        return [name for (name,) in db.execute("SELECT name FROM teams")]


def test_a_restart_finds_the_data_even_if_the_old_port_is_taken(private_settings):
    with running_database(private_settings) as url, connect(url) as db:
        households.ensure_team(db, "Family")
    old_port = private_database(private_settings).port
    with socket.create_server(("127.0.0.1", old_port)), running_database(private_settings) as url:
        assert team_names(url) == ["Family"]


def test_the_database_is_durable_unprivileged_and_closed_to_other_users(private_settings):
    with running_platform(private_settings, services=()) as platform:
        url = platform.settings.database_url
        server = psutil.Process(platform.pid("database"))
        assert server.uids().real != 0
        with connect(url) as db:
            shown = dict(db.execute("SELECT name, setting FROM pg_settings").fetchall())
        assert shown["fsync"] == shown["synchronous_commit"] == shown["full_page_writes"] == "on"
        assert (shown["listen_addresses"], shown["unix_socket_directories"]) == ("127.0.0.1", "")
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(url, password="wrong")
        assert private_database(private_settings).password not in " ".join(server.cmdline())
    folder = private_settings.data_folder
    assert not [path for path in (folder, *folder.iterdir()) if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_a_killed_database_comes_back_with_what_was_committed(private_settings):
    with running_platform(private_settings, services=()) as platform:
        with connect(platform.settings.database_url) as db:
            households.ensure_team(db, "Family")
        os.kill(killed := platform.pid("database"), signal.SIGKILL)
        eventually(lambda: platform.pid("database") != killed)
        platform.wait_until_ready("database")
        assert team_names(platform.settings.database_url) == ["Family"]


def test_after_a_power_cut_it_starts_though_another_process_has_the_old_servers_id(private_settings):
    lock_file = private_settings.data_folder / "database/17/postmaster.pid"
    with running_database(private_settings):
        _, rest = lock_file.read_text().split("\n", 1)
        owner = lock_file.stat().st_uid
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as stranger:
        lock_file.write_text(f"{stranger.pid}\n{rest}")
        os.chown(lock_file, owner, -1)
        with running_database(private_settings) as url:
            assert team_names(url) == []


def test_a_data_folder_keeps_the_server_that_made_it(private_settings, tmp_path):
    def opens_with_timescale(settings, wish):
        with running_database(settings, timescale=wish) as url, connect(url) as db:
            assert db.execute("SELECT count(*) FROM uploads").fetchone() == (0,)
            return has_timescale(db)

    assert [opens_with_timescale(private_settings, wish) for wish in (False, True)] == [False, False]
    other = replace(private_settings, home=str(tmp_path / "a folder's name with spaces"))
    if not opens_with_timescale(other, True):
        pytest.skip("TimescaleDB cannot be had here")
    assert opens_with_timescale(other, False)


def test_without_timescale_the_database_is_plain_and_says_so(private_settings, monkeypatch, capsys):
    def unavailable(settings):
        raise InputError("could not fetch TimescaleDB")

    monkeypatch.setattr(database, "timescale_programs", unavailable)
    with running_database(private_settings, timescale=True) as url, connect(url) as db:
        assert not has_timescale(db)
    assert "Using plain PostgreSQL" in capsys.readouterr().err


@pytest.mark.parametrize("url", ["postgresql://me:hunter2@127.0.0.1:{port}/x", "me:hunter2@127.0.0.1"])
def test_a_wrong_database_url_is_a_plain_error_without_the_password(private_settings, url):
    settings = replace(private_settings, database_url=url.format(port=private_settings.port))
    with pytest.raises(InputError) as raised, running_database(settings):
        pass
    assert "hunter2" not in str(raised.value)


def test_a_database_that_its_user_does_not_own_or_that_fails_is_a_plain_error(private_settings, new_database):
    with new_database(migrated=False) as url, connect(url) as db:
        guest = replace(private_settings, database_url=make_conninfo(url, options="-c role=pg_monitor"))
        with pytest.raises(InputError, match="user must own it"), running_database(guest):
            pass
        owner = replace(private_settings, database_url=url)
        with pytest.raises(InputError, match="the database failed"), running_database(owner, migrated=False):
            db.execute("SELECT pg_terminate_backend(pg_backend_pid())")


def test_the_broker_refuses_a_client_without_its_password_and_is_never_gone_round(
    private_settings, database_url
):
    settings = replace(private_settings, database_url=database_url)
    with running_platform(settings, kafka=True, services=()) as platform:
        with pytest.raises(KafkaError):
            KafkaAdminClient(bootstrap_servers=platform.settings.kafka, bootstrap_timeout_ms=2000)
        listening = {c.laddr.ip for c in psutil.Process(platform.pid("broker")).net_connections()}
        assert listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
        with running_platform(settings, kafka=False, services=()) as beside:  # as `replay` runs it
            assert beside.settings.kafka == platform.settings.kafka
