import socket

import pytest
from msgspec.structs import replace

from hearthwatch.clock import HOUR, wall_clock
from hearthwatch.kafka_client import ensure_topic
from hearthwatch.services.runtime import advice, checks
from hearthwatch.services.runtime.advice import care_watch_obstacle
from hearthwatch.services.runtime.folders import private_folder
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import applied_versions, migrate
from hearthwatch.store.people import households
from tests.waiting import eventually


def report(settings, clock=wall_clock):
    findings = list(checks.examine(settings, clock))
    assert all(finding.remedy for finding in findings if finding.verdict != "ok")
    return "\n".join(" ".join(finding) for finding in findings)


def test_an_empty_data_folder_is_a_problem_and_stays_empty(private_settings, hearthwatch):
    done = hearthwatch(private_settings, "doctor")
    assert done.returncode == 1
    assert "There is no database in" in done.stdout
    assert "Nothing accepts uploads" in done.stdout
    assert not private_settings.data_folder.exists()


def test_an_unreachable_database_does_not_end_the_examination(private_settings):
    url = f"postgresql://me:hunter2@127.0.0.1:{private_settings.port}/x"
    found = report(replace(private_settings, database_url=url))
    assert "problem The database cannot be used" in found
    assert "Nothing accepts uploads" in found
    assert "hunter2" not in found


def test_old_tables_are_reported_and_left_as_they_are(private_settings, new_database):
    with new_database(migrated=False) as url, connect(url) as db:
        migrate(db, up_to=1)
        assert "hearthwatch migrate" in report(replace(private_settings, database_url=url))
        assert applied_versions(db) == {1}


def test_unprotected_residents_are_counted_and_not_named(settings, db):
    households.add_resident(
        db, households.add_home(db, households.ensure_team(db, "Family"), "Flat", "UTC"), "Simulated Ada"
    )
    found = report(settings)
    assert "problem Residents for whom no watch is reporting: 1." in found
    assert "problem The notifier is not running" in found
    assert "Ada" not in found


def test_a_database_that_would_lose_commits_or_keeps_another_time_is_a_problem(settings, db):
    db.execute(f"ALTER DATABASE {db.info.dbname} SET synchronous_commit = off")
    found = report(settings, clock=lambda: wall_clock() + HOUR)
    assert "synchronous_commit" in found
    assert "Set both by NTP" in found


def test_a_misspelt_setting_a_readable_secret_and_a_full_disk_are_noticed(settings, monkeypatch):
    monkeypatch.setenv("HEARTHWATCH_HEARBEAT_URL", "https://example.org/secret")
    monkeypatch.setattr(checks, "SPARE_BYTES", 10**18)
    (private_folder(settings) / "settings.env").touch()
    (private_folder(settings) / "settings.env").chmod(0o644)
    found = report(settings)
    assert "Did you mean HEARTHWATCH_HEARTBEAT_URL?" in found
    assert "chmod go=" in found
    assert "a full disk stops monitoring" in found


@pytest.mark.parametrize(("scheme", "warned"), [("http", True), ("https", False)])
def test_listening_to_the_network_without_tls_is_warned_of(private_settings, scheme, warned):
    public_url = f"{scheme}://127.0.0.1:{private_settings.port}"
    findings = checks.exposure(replace(private_settings, host="0.0.0.0", public_url=public_url))
    assert any("unencrypted" in finding.text for finding in findings) == warned


def test_a_missing_topic_is_a_problem_until_it_is_created(cluster_settings):
    # A new broker has no group coordinator until a moment after it is first asked for one.
    eventually(lambda: "problem Kafka has no topic" in report(cluster_settings))
    ensure_topic(cluster_settings)
    eventually(lambda: "ok Kafka answers" in report(cluster_settings))


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"watch_port": None}, "does not listen"),
        ({}, "127.0.0.1 is a private address"),
        ({"public_url": "http://192.168.1.20:8080", "host": "0.0.0.0"}, "192.168.1.20 is a private address"),
        ({"public_url": "https://box.tail1234.ts.net", "watch_host": "0.0.0.0"}, "is a private address"),
        ({"public_url": "https://care.example.org"}, "open only to this machine"),
        ({"public_url": "https://care.example.org", "watch_host": "0.0.0.0"}, None),
        ({"watch_address": "tunnel.example.org:7000"}, None),
    ],
)
def test_settings_that_keep_care_watches_out_are_named(given, why):
    obstacle = care_watch_obstacle(Settings(**{"watch_port": 5093} | given))
    assert why in obstacle.text if why else obstacle is None


def test_the_port_for_care_watches_is_tried(private_settings, monkeypatch):
    port = free_port()
    settings = replace(private_settings, watch_port=port, watch_address="127.0.0.1")
    assert "problem Care watches cannot reach this server from the mobile network" in report(settings)
    for module in (advice, checks):
        monkeypatch.setattr(module, "is_public", lambda name: True)
    assert "problem Care watches cannot connect" in report(settings)
    with socket.create_server(("127.0.0.1", port)):
        assert "ok Care watches can connect" in report(settings)
