import os
import subprocess
import sys

import httpx
import pytest
from typer.testing import CliRunner

from hearthwatch.clock import MINUTE, SECOND, to_datetime, to_millis, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import UPLOAD, Receipt, Scan, encode
from hearthwatch.services.cli.main import load
from hearthwatch.services.cli.scan import checked_address
from hearthwatch.services.scanner.backlog import DISK_BLOCK, UnsentScans
from hearthwatch.services.scanner.client import Client
from hearthwatch.services.scanner.device import dbm_of, take_scan
from hearthwatch.store.scans import surveys

HEARD = {0xAABBCC000001: -52, 0xAABBCC000002: -85}


@pytest.fixture
def nmcli(tmp_path, monkeypatch):
    """Puts a stand-in for NetworkManager's program on the path, and gives a way to change what it does."""
    program = tmp_path / "bin" / "nmcli"
    program.parent.mkdir()
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    def script(commands):
        program.write_text(f"#!/bin/sh\n{commands}\n")
        program.chmod(0o755)

    script("echo AA:BB:CC:00:00:01:80; echo AA:BB:CC:00:00:02:25")
    return script


@pytest.fixture
def scan_once(settings, nmcli):
    def run(token):
        environment = {"HEARTHWATCH_HOME": settings.home, "HEARTHWATCH_TOKEN": token}
        arguments = [settings.local_url, "--once", "--burst", "1"]
        return CliRunner().invoke(load("scan"), arguments, env=environment, catch_exceptions=False).exit_code

    return run


def test_scans_taken_while_the_server_is_down_arrive_later(
    scan_once, paired, start_gateway, stored, settings
):
    assert [scan_once(paired.token), scan_once(paired.token)] == [1, 1]
    start_gateway()
    assert scan_once(paired.token) == 0
    assert [readings for _, readings in stored()] == [HEARD] * 3
    assert not list(settings.data_folder.glob("backlog/*/*.json"))


def test_a_wrong_token_stops_it_and_its_scans_never_go_to_another_watch(scan_once, gateway, paired, stored):
    with pytest.raises(InputError, match="does not know this token"):
        scan_once("mistyped")
    scan_once(paired.token)
    assert len(stored()) == 1


def test_it_scans_without_pause_during_a_survey(nmcli, paired, db, start_gateway, settings, eventually):
    surveys.start_survey(db, paired.watch_id, "kitchen", wall_clock())
    command = [sys.executable, "-m", "hearthwatch.services", "scan", start_gateway(), "--burst", "1"]
    environment = os.environ | {"HEARTHWATCH_HOME": settings.home, "HEARTHWATCH_TOKEN": paired.token}
    with subprocess.Popen([*command, "--period", "3600"], env=environment) as client:
        try:
            eventually(lambda: surveys.scan_counts(db, paired.home_id).get(0, 0) >= 3)
        finally:
            client.terminate()
    assert client.returncode == 0


@pytest.mark.parametrize("server", ["care.example.org", "ftp://pi.local", "http://care.example.org"])
def test_an_address_that_is_not_safe_is_refused_before_any_scan(server):
    with pytest.raises(InputError, match="https://"):
        checked_address(server)


def test_networkmanagers_scale_is_undone_exactly():
    levels = range(-100, -39)
    assert [dbm_of(100 - int(100 * (-40 - dbm) / 60)) for dbm in levels] == list(levels)


@pytest.mark.parametrize("commands", ["true", "echo 'Error: NetworkManager is not running.' >&2; exit 8"])
def test_a_radio_that_is_off_gives_no_scan(nmcli, commands):
    nmcli(commands)
    assert take_scan(wall_clock) is None


@pytest.mark.parametrize(
    ("refusal", "is_fresh"),
    [
        ("org.freedesktop.NetworkManager.wifi.scan request failed: not authorized", False),
        ("already scanning", True),
    ],
)
def test_the_cache_that_nmcli_lists_when_it_may_not_scan_is_no_scan(nmcli, refusal, is_fresh):
    nmcli(f'if [ "$3" = rescan ]; then echo "Error: {refusal}." >&2; exit 1; fi; echo AA:BB:CC:00:00:01:80')
    assert (take_scan(wall_clock) is not None) == is_fresh


def test_a_scan_reports_the_devices_own_battery(nmcli, tmp_path):
    for name, facts in {
        "AC": "ONLINE=1",
        "A-mouse": "SCOPE=Device CAPACITY=5",
        "BAT0": "STATUS=Full CAPACITY=97",
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "uevent").write_text("".join(f"POWER_SUPPLY_{fact}\n" for fact in facts.split()))
    scan = take_scan(wall_clock, supplies=tmp_path)
    assert (scan.battery, scan.charging) == (0.97, True)


def test_a_full_backlog_drops_its_oldest_and_a_damaged_file_blocks_nothing(tmp_path):
    backlog = UnsentScans(tmp_path, max_bytes=3 * DISK_BLOCK)
    for time in range(5):
        backlog.add([Scan(to_datetime(time), {})])
    min(tmp_path.iterdir()).write_text("{")
    scans, files = UnsentScans(tmp_path).oldest()
    assert ([to_millis(scan.time) for scan in scans], files) == ([3, 4], 3)


def run_for_minutes(minutes, answers, folder):
    """The client on a simulated clock, against a server that gives these answers, then keeps all."""
    now, tries, kept = 0, [], []

    def sleep(millis):
        nonlocal now
        now += millis
        if now >= minutes * MINUTE:
            raise KeyboardInterrupt

    def answer(request):
        tries.append(now // MINUTE)
        if answers:
            return answers.pop(0)
        kept.extend(to_millis(scan.time) for scan in UPLOAD.decode(request.content).scans)
        return httpx.Response(202, content=encode(Receipt(1, 0, False, to_datetime(now))))

    http = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(answer))
    with pytest.raises(KeyboardInterrupt):
        Client(
            http, UnsentScans(folder), lambda: Scan(to_datetime(now), {}), lambda: now, lambda: now, sleep
        ).run()
    return tries, kept


def test_it_waits_as_long_as_it_is_told_and_loses_nothing(tmp_path):
    answers = [httpx.Response(503, headers={"Retry-After": "150"}), httpx.Response(200, text="Sign in first")]
    tries, kept = run_for_minutes(6, answers, tmp_path)
    assert tries == [0, 3, 4, 5]
    assert kept == [minute * MINUTE + second * SECOND for minute in range(6) for second in range(5)]
