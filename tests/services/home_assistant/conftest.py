"""A real Mosquitto on loopback, behind a password, with one plain port and one for TLS."""

import getpass
import threading
from contextlib import contextmanager
from urllib.parse import quote

import pytest
from msgspec.structs import replace

from hearthwatch.clock import SECOND, wall_clock
from hearthwatch.services.home_assistant import bridge, run
from hearthwatch.services.runtime import fetching
from hearthwatch.services.runtime.ports import free_port, is_listening
from hearthwatch.services.runtime.processes import Process
from hearthwatch.services.runtime.supervisor import Program
from hearthwatch.store.alerts.job_runs import record_success
from hearthwatch.store.alerts.watchdog import record_check
from tests.deploy.test_secure_kafka import certificate


class Broker(Process):
    user, password = "house", "p@ss/word #1"

    def __init__(self, programs, folder):
        self.port, self.tls_port = free_port(), free_port()
        self.ca_file, key = certificate(folder, "broker")
        passwords, configuration = folder / "passwords", folder / "mosquitto.conf"
        fetching.run([programs / "bin/mosquitto_passwd", "-b", "-c", passwords, self.user, self.password])
        configuration.write_text(
            f"user {getpass.getuser()}\npassword_file {passwords}\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile {self.ca_file}\nkeyfile {key}\n"
        )
        program = Program([str(programs / "sbin/mosquitto"), "-c", str(configuration)])
        log = folder / "mosquitto.log"
        super().__init__("mosquitto", folder, lambda: program, {}, lambda: is_listening(self.tls_port), log)

    def url(self, scheme="mqtt", host="127.0.0.1"):
        port = self.tls_port if scheme == "mqtts" else self.port
        return f"{scheme}://{self.user}:{quote(self.password, safe='')}@{host}:{port}"


@pytest.fixture
def broker(mosquitto, tmp_path):
    with Broker(mosquitto, tmp_path) as broker:
        broker.wait_until_ready()
        yield broker


@pytest.fixture
def mqtt_settings(settings, broker):
    return replace(settings, mqtt_url=broker.url("mqtts"), mqtt_ca_file=str(broker.ca_file))


@pytest.fixture
def bridging(mqtt_settings, monkeypatch):
    """`with bridging()` runs the bridge, in a hurry."""
    monkeypatch.setattr(run, "ROUND_SECONDS", 0.1)
    monkeypatch.setattr(run, "RETRY_SECONDS", 0.1)
    monkeypatch.setattr(bridge, "LISTENING_AFTER", SECOND)

    @contextmanager
    def bridging(**changes):
        settings, stop = replace(mqtt_settings, **changes), threading.Event()
        thread = threading.Thread(target=run.run_bridge, args=(settings, settings.database_url, stop))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    return bridging


@pytest.fixture
def hear(db):
    """`hear(family, room)` is a scan from a moment ago, or from `ago` ms, while monitoring works."""

    def hear(family, room, ago=0):
        now = wall_clock()
        family.seen(room, now - ago, now - ago)
        db.execute("UPDATE resident_states SET battery = 0.8, lane = 0")
        db.execute("UPDATE whereabouts SET presence = %s, sure = true", (family.room(room),))
        family.beat(now)
        record_success(db, "live", now)
        record_check(db, now, None, None)

    return hear
