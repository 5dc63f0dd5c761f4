"""The real notifier, Mosquitto and Home Assistant, looking at Home Assistant's entities."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import pytest

from hearthwatch.actions import privacy
from hearthwatch.actions.actor import operator
from hearthwatch.clock import HOUR, MINUTE, to_millis, wall_clock
from hearthwatch.services.runtime.fetching import fetch_once, from_conda_forge, run
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.store.alerts.alerts import find_alert
from tests.conftest import CACHE
from tests.waiting import eventually

pytestmark = pytest.mark.home_assistant

RELEASE = "2026.12.4"


@pytest.fixture(scope="session")
def python():
    """One that has Home Assistant, and what its MQTT integration imports, at the versions that it pins."""

    def install(folder):
        run(
            [
                from_conda_forge(CACHE / "python-3.14", "Python", "python 3.14.*") / "python",
                "-m",
                "venv",
                folder,
            ]
        )
        run([folder / "bin/pip", "install", f"homeassistant=={RELEASE}"])
        [pins] = folder.glob("lib/python3.14/site-packages/homeassistant/package_constraints.txt")
        run([folder / "bin/pip", "install", "--constraint", pins, "paho-mqtt", "aiohasupervisor"])

    return fetch_once(CACHE / f"home-assistant-{RELEASE}", "Home Assistant", install) / "bin/python"


class HomeAssistant:
    def __init__(self, process):
        self._process = process

    def devices(self, pressing=""):
        print(pressing, file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def states(self, name):
        return {title: entity["state"] for title, entity in self.devices().get(name, {}).items()}

    def attributes(self, name, title):
        return self.devices()[name][title]["attributes"]


@pytest.fixture
def home_assistant(python, broker, tmp_path):
    """`with home_assistant() as home` runs it, with what it stored the time before."""
    (tmp_path / "configuration.yaml").touch()
    login = {"broker": "127.0.0.1", "port": broker.port, "username": broker.user, "password": broker.password}
    command = [python, "-I", Path(__file__).with_name("core.py"), tmp_path, json.dumps(login)]

    @contextmanager
    def running():
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            yield HomeAssistant(process)

    return running


@pytest.fixture
def platform(mqtt_settings):
    with running_platform(mqtt_settings, services=["notifier"], quiet=True) as platform:
        yield platform


def test_a_resident_is_followed_alerted_on_and_answered_for(
    db, new_family, hear, platform, home_assistant, capfd
):
    name = "Zoë {{ 7 * 7 }} #1"
    family = new_family(name)
    hear(family, "kitchen")
    with home_assistant() as home:
        eventually(lambda: home.states(name).get("Room") == "kitchen" and len(home.states(name)) == 7)
        eventually(lambda: "unavailable" not in home.states(name).values())
        states = home.states(name)
        assert (states["Battery"], states["Open alerts"], states["Status"]) == ("80", "0", "not_protected")
        assert wall_clock() - to_millis(datetime.fromisoformat(states["Last heard"])) < 5 * MINUTE
        assert home.attributes(name, "Room")["kind"] == "kitchen"
        assert "surveyed" in home.attributes(name, "Status")["reason"]

        db.execute("UPDATE rooms SET name = %s WHERE name = 'bathroom'", (name,))
        hear(family, "bathroom")
        alert = family.alert(wall_clock())
        eventually(lambda: home.attributes(name, "Alert").get("alert_id") == alert)
        told = home.attributes(name, "Alert")
        assert (told["event_type"], told["kind"], told["resident"]) == ("urgent", "long_stay", name)
        expected = {"Room": name, "Status": "urgent", "Open alerts": "1"}
        eventually(lambda: expected.items() <= home.states(name).items())

        hear(family, "bathroom", ago=HOUR)
        eventually(lambda: home.states(name)["Room"] == home.states(name)["Battery"] == "unavailable")
        home.devices(pressing=home.devices()[name]["Acknowledge"]["entity_id"])
        eventually(lambda: home.states(name)["Status"] == "in_hand")
        assert find_alert(db, alert).acknowledged_by == "Home Assistant"
    assert "homeassistant" not in capfd.readouterr().err  # it warned of nothing


@pytest.mark.parametrize("how", ["stops", "freezes"])
def test_every_entity_is_unavailable_once_hearthwatch(family, hear, platform, home_assistant, how):
    hear(family, "kitchen")
    with home_assistant() as home:
        eventually(lambda: home.states("Ada").get("Room") == "kitchen")
        if how == "stops":
            platform.stop("notifier")
        else:
            os.kill(platform.pid("notifier"), signal.SIGSTOP)
        eventually(lambda: set(home.states("Ada").values()) == {"unavailable"}, seconds=60)


def test_a_device_is_removed_even_if_home_assistant_was_off_at_the_time(
    db, new_family, platform, home_assistant
):
    erased, withdrawn, _ = map(new_family, ("Erased", "Withdrawn", "Staying"))
    with home_assistant() as home:
        eventually(lambda: [len(entities) for entities in home.devices().values()] == [7, 7, 7])
        privacy.record_consent(db, operator(wall_clock()), withdrawn.resident, "withdrawn", "Themselves")
        eventually(lambda: home.devices().keys() == {"Erased", "Staying"})
    privacy.erase_resident(db, operator(wall_clock()), erased.resident, "Erased")
    with home_assistant() as home:
        eventually(lambda: home.devices().keys() == {"Staying"})
        eventually(lambda: home.states("Staying").get("Status") == "monitoring_down")
