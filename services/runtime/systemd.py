"""Start at boot, as a systemd service: the system's for root, and otherwise the user's own."""

import os
import re
import shutil
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from hearthwatch.errors import InputError
from hearthwatch.liveness import STUCK_SECONDS
from hearthwatch.settings import Settings

from .fetching import run

UNIT = "hearthwatch.service"
SYSTEM_UNITS = Path("/etc/systemd/system")


def unit_text(settings: Settings, kafka: bool) -> str:
    """It holds no secret, since anybody may read it: the other settings are in the data folder."""
    python = _quoted(sys.executable)
    return f"""[Unit]
Description=Hearthwatch
# A machine without a clock of its own boots in the past.
After=network.target time-sync.target
StartLimitIntervalSec=0

[Service]
ExecStart={python} -P -m hearthwatch.services up{" --kafka" if kafka else ""}
Environment={_quoted(f"HEARTHWATCH_HOME={settings.data_folder}")}
Restart=always
RestartSec=5
# Each service ends itself when it is stuck. This is for `up`, which starts them again.
WatchdogSec={STUCK_SECONDS}
WatchdogSignal=SIGKILL
# `up` stops its processes in order. One that the kernel kills for memory, it restarts.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=180
NoNewPrivileges=yes

[Install]
WantedBy={"multi-user" if _is_root() else "default"}.target
"""


def feed_watchdog() -> None:
    """If systemd runs this process, keep telling it that we have not frozen. See sd_notify(3)."""
    address = os.environ.get("NOTIFY_SOCKET")

    def feed(address: str) -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            while True:
                with suppress(OSError):  # systemd itself may be restarting
                    sender.sendto(b"WATCHDOG=1", re.sub("^@", "\0", address))
                time.sleep(STUCK_SECONDS / 9)

    if address:
        threading.Thread(target=feed, args=(address,), name="systemd", daemon=True).start()


def install(text: str) -> Path:
    _systemctl("daemon-reload")  # fails before anything is written if systemd is not running
    if not _is_root():
        run(["loginctl", "enable-linger"])  # or it would run only while the user is signed in
    path = _unit_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    _systemctl("daemon-reload")
    _systemctl("enable", UNIT)
    _systemctl("restart", UNIT)
    return path


def uninstall() -> None:
    if not is_installed():
        raise InputError(f"there is no {_unit_path()} to remove")
    _systemctl("disable", "--now", UNIT)
    _unit_path().unlink()
    _systemctl("daemon-reload")


def is_installed() -> bool:
    return _unit_path().exists()


def log_command() -> str:
    return f"journalctl {'--unit' if _is_root() else '--user-unit'} hearthwatch"


def _is_root() -> bool:
    return os.geteuid() == 0


def _unit_path() -> Path:
    return (SYSTEM_UNITS if _is_root() else platformdirs.user_config_path("systemd") / "user") / UNIT


def _systemctl(*arguments: str) -> None:
    if not shutil.which("systemctl"):
        raise InputError("this machine has no systemd. Have its own service manager run `hearthwatch up`")
    run(["systemctl", "--system" if _is_root() else "--user", *arguments])


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'
