"""What this device can sense: Wi-Fi through NetworkManager's `nmcli`, and its battery."""

import logging
import math
import os
import re
import subprocess
from pathlib import Path

from hearthwatch.clock import Clock, to_datetime
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import MAX_ACCESS_POINTS_PER_SCAN, Scan

PATIENCE_SECONDS = 30  # nmcli itself gives up on a scan after 15
POWER_SUPPLIES = Path("/sys/class/power_supply")

_PERMISSION = "org.freedesktop.NetworkManager.wifi.scan"
_LIST = ("--terse", "--escape", "no", "--fields", "BSSID,SIGNAL", "device", "wifi", "list")
_ACCESS_POINT = re.compile(r"^((?:[0-9a-f]{2}:){5}[0-9a-f]{2}):(\d{1,3})$", re.MULTILINE)

log = logging.getLogger(__name__)


def take_scan(clock: Clock, interface: str | None = None, supplies: Path = POWER_SUPPLIES) -> Scan | None:
    """None if the scan failed. A radio that is switched off also lists nothing, so nothing is no scan."""
    device = ("ifname", interface) if interface else ()
    try:
        # Refused a scan, `list` gives its cache and no error. `rescan` also fails while a scan is under way.
        if "not authorized" in _nmcli("device", "wifi", "rescan", *device).stderr.lower():
            log.warning(f"no scan: this account may not scan; have polkit allow it {_PERMISSION}")
            return None
        done = _nmcli(*_LIST, *device, "--rescan", "yes")
    except FileNotFoundError:
        raise InputError("nmcli was not found: `hearthwatch scan` needs Linux with NetworkManager") from None
    except subprocess.TimeoutExpired:
        log.warning("nmcli did not answer")
        return None
    heard = sorted(
        (dbm_of(int(signal)), bssid) for bssid, signal in _ACCESS_POINT.findall(done.stdout.lower())
    )
    if done.returncode or not heard:
        log.warning(f"no scan: {done.stderr.strip() or 'nmcli lists no access point; is Wi-Fi on?'}")
        return None
    rssi = {bssid: dbm for dbm, bssid in heard[-MAX_ACCESS_POINTS_PER_SCAN:]}
    return Scan(to_datetime(clock()), dict(rssi), *_battery(supplies))


def dbm_of(signal: int) -> int:
    """Undo NetworkManager's scale, on which 0 is -100 dBm and 100 is -40 dBm or more."""
    return -40 - math.ceil((100 - min(signal, 100)) * 60 / 100)


def _nmcli(*arguments: str) -> subprocess.CompletedProcess[str]:
    in_english = os.environ | {"LC_ALL": "C"}
    return subprocess.run(
        ["nmcli", *arguments],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=PATIENCE_SECONDS,
        env=in_english,
    )


def _battery(supplies: Path) -> tuple[float | None, bool | None]:
    """The level of the device's own battery, and whether it is plugged in."""
    for supply in sorted(supplies.glob("*/uevent")):
        try:
            facts = dict(re.findall(r"^POWER_SUPPLY_(\w+)=(.*)$", supply.read_text(), re.MULTILINE))
        except OSError:
            continue
        if facts.get("CAPACITY", "").isdecimal() and facts.get("SCOPE") != "Device":  # not a mouse's
            plugged_in = facts.get("STATUS") in ("Charging", "Full", "Not charging")
            return min(int(facts["CAPACITY"]) / 100, 1), plugged_in
    return None, None
