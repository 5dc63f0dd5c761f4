"""No systemd runs here: its commands are recorded, and the unit is checked by its own tool."""

import os
import secrets
import shutil
import socket
import subprocess

import pytest
from typer.testing import CliRunner

from hearthwatch.services.cli.main import load
from hearthwatch.services.runtime import systemd
from hearthwatch.services.runtime.folders import private_folder
from hearthwatch.settings import read_settings

AWKWARD = "mailto://me:p%40ss'w\"o\\rd$HOME#1@example.org json://example.org/${x}"


@pytest.fixture(params=["root", "user"])
def calls(request, tmp_path, monkeypatch):
    for name in ("systemctl", "loginctl"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HEARTHWATCH_HOME", str(tmp_path / "100% my data"))
    monkeypatch.setattr(systemd, "SYSTEM_UNITS", tmp_path / "system")
    monkeypatch.setattr(systemd, "_is_root", lambda: request.param == "root")
    return tmp_path / "calls"


def autostart(*arguments, **variables):
    CliRunner().invoke(load("autostart"), arguments, env=variables, catch_exceptions=False)


def test_autostart_enables_a_unit_and_remove_takes_it_away(calls, tmp_path):
    autostart("--kafka", HEARTHWATCH_OPERATOR_URL=AWKWARD)
    [unit] = tmp_path.rglob("hearthwatch.service")
    assert "hearthwatch.services up --kafka" in unit.read_text()
    assert "example.org" not in unit.read_text()
    assert "enable hearthwatch.service" in calls.read_text()
    assert ("enable-linger" in calls.read_text()) == ("--user" in calls.read_text())
    autostart("--remove")
    assert not unit.exists()
    assert "disable --now hearthwatch.service" in calls.read_text()


def test_settings_are_saved_privately_for_every_later_command_and_never_forgotten(calls):
    (private_folder(read_settings()) / "settings.env").write_text("HEARTHWATCH_PORT=8000")
    autostart(HEARTHWATCH_OPERATOR_URL=AWKWARD, HEARTHWATCH_PORT="8001")
    autostart(HEARTHWATCH_PORT="8002")
    settings = read_settings()
    assert (settings.operator_url, settings.port) == (AWKWARD, 8002)
    assert (settings.data_folder / "settings.env").stat().st_mode & 0o077 == 0
    assert read_settings(os.environ | {"HEARTHWATCH_PORT": "8003"}).port == 8003


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(calls, tmp_path):
    autostart()
    [unit] = tmp_path.rglob("hearthwatch.service")
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0
    assert "hearthwatch.service" not in done.stderr


def test_the_unit_waits_for_the_clock_and_hears_that_up_is_alive(calls, tmp_path, monkeypatch):
    assert "time-sync.target" in systemd.unit_text(read_settings(), kafka=False)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"hearthwatch-test-{secrets.token_hex(8)}"
        manager.bind(f"\0{name}")
        manager.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        systemd.feed_watchdog()
        assert manager.recv(100) == b"WATCHDOG=1"
