"""Care watches over real TCP, Traccar's forwarding, and the alarms of `/v1/scans`."""

import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from litestar.testing import TestClient
from msgspec.structs import replace

from hearthwatch.actions.actor import operator
from hearthwatch.actions.care_watches import issue_traccar_token, pair_care_watch, set_trial
from hearthwatch.alerts import lifecycle
from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime
from hearthwatch.domain.access_points import access_point_name
from hearthwatch.domain.presence import AWAY, OFF_WRIST
from hearthwatch.protocols.care_watch.commands import CONTENTS, WatchCommand
from hearthwatch.services.gateway import alarm_desk, limits
from hearthwatch.services.gateway.app import create_app
from hearthwatch.services.gateway.care import listener
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.ports import free_port, is_listening
from hearthwatch.store.alerts import alerts
from hearthwatch.store.connection import connect
from hearthwatch.store.people import care_watches, households, watch_commands, watches
from hearthwatch.store.scans import surveys
from tests.forwarding import forwarded
from tests.household import START, between, move_in, simulated
from tests.waiting import eventually
from tests.wrist import DEVICE_ID, Wrist, report

NOW = START + 2 * DAY
HEARD = {"02:00:00:00:00:0a": -50, "02:00:00:00:00:0b": -70}
BUTTON, REMOVED, FALL = 1 << 16, 1 << 20, 1 << 21


@pytest.fixture
def home(db):
    home = move_in(db)
    home.watch_id = pair_care_watch(db, operator(START), home.resident_id, DEVICE_ID)
    return home


@contextmanager
def running_gateway(settings):
    gateway = SimpleNamespace(now=NOW, port=free_port())
    with TestClient(create_app(replace(settings, watch_port=gateway.port), lambda: gateway.now)) as client:
        eventually(lambda: client.get("/readyz").status_code == 200 and is_listening(gateway.port))
        gateway.client = client
        yield gateway


@pytest.fixture
def gateway(settings, home):
    with running_gateway(settings) as gateway:
        yield gateway


@pytest.fixture
def wrist(gateway):
    with Wrist(gateway.port) as wrist:
        yield wrist.send("LK").wait_for("LK")


@contextmanager
def database_down(server_url, db):
    """For all but the test's own connection."""
    name = db.info.dbname
    with connect(server_url) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND pid <> %s"
        admin.execute(others, (name, db.info.backend_pid))
        try:
            yield
        finally:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def kinds(db):
    return [alert.kind for alert in alerts.list_alerts(db)]


def stored(db):
    return db.execute("SELECT FROM live_estimates").rowcount


def test_a_watch_is_set_up_and_its_reports_are_stored_on_our_clock(wrist, gateway, home):
    wrist.wait_for("UPLOAD,60").wait_for("FALLDOWN,1,0").wait_for("REMOVE,1")
    gateway.now += MINUTE
    local = gateway.now + 2 * HOUR
    wrist.send(report(local, rssi=HEARD), report(local - HOUR, "UD2", HEARD))
    eventually(lambda: {NOW + MINUTE, NOW + MINUTE - HOUR} <= set(home.scan_times()))


def test_an_unknown_id_gets_nothing_and_stores_nothing(gateway, db):
    with Wrist(gateway.port, "7000000002") as stranger:
        stranger.send("LK", report(NOW, "AL", HEARD, BUTTON))
        with Wrist(gateway.port) as known:  # by now the stranger's connection has been taken
            known.send("LK").wait_for("LK")
        gateway.now += listener.STRANGER_TIME + 1
        assert stranger.wait_for(None).got == []
    assert kinds(db) == []


def test_an_alarm_is_answered_once_stored_and_its_resend_raises_no_other(wrist, db):
    alarm = report(NOW - 400 * DAY, "AL_LTE", status=BUTTON | 1, place=(51.5, 0.25))
    wrist.send(alarm).wait_for("AL")
    [alert] = alerts.list_alerts(db)
    assert alert.message.startswith("They pressed the help button. On the map: https://")
    wrist.wait_for("CR")
    lifecycle.resolve(db, alert.id, "Anna", NOW)
    wrist.send(alarm, report(NOW, "AL", status=FALL)).wait_for("AL").wait_for("AL")
    assert kinds(db) == ["fall", "help"]


def test_an_alarm_is_heard_though_miscounted_or_cut_off(gateway, wrist, db):
    wrist.socket.sendall(b"[3G*%s*0001*AL,what,]" % DEVICE_ID.encode())
    wrist.wait_for("AL")
    wrist.socket.sendall(b"[3G*%s*0080*%s" % (DEVICE_ID.encode(), report(NOW, "AL", status=FALL).encode()))
    wrist.socket.close()
    eventually(lambda: kinds(db) == ["fall", "help"])


def test_an_alarm_is_heard_over_the_rate_limit(gateway, wrist, home, db, monkeypatch):
    monkeypatch.setattr(limits, "BURST_UNITS", -10)
    wrist.send("LK", report(NOW, "AL", status=BUTTON)).wait_for("AL")
    assert "LK" not in wrist.got
    body = {"scans": [{"time": to_datetime(NOW).isoformat(), "alarm": "fall"}]}
    monkeypatch.setattr(limits, "BURST_UNITS", -1e12)
    answer = gateway.client.post("/v1/scans", json=body, headers={"Authorization": f"Bearer {home.token}"})
    assert (answer.status_code, kinds(db)) == (429, ["fall", "help"])


def test_an_uploads_alarm_is_raised_once_whatever_its_clock(gateway, home, db):
    body = {"scans": [{"time": "2001-01-01T00:00:00Z", "alarm": "help"}]}
    for _ in range(2):
        answer = gateway.client.post(
            "/v1/scans", json=body, headers={"Authorization": f"Bearer {home.token}"}
        )
        assert (answer.status_code, kinds(db)) == (202, ["help"])
        lifecycle.resolve(db, alerts.list_alerts(db)[0].id, "Anna", NOW)
        gateway.now += DAY


def test_nothing_is_answered_or_lost_while_the_database_is_down(server_url, gateway, wrist, home, db):
    with database_down(server_url, db):
        gateway.now += MINUTE
        wrist.send(report(gateway.now, "AL", HEARD, BUTTON), "LK").wait_for("LK")
        time.sleep(1)
        assert "AL" not in wrist.send("TKQ").wait_for("TKQ").got
    eventually(lambda: kinds(db) == ["help"] and NOW + MINUTE in home.scan_times())


def test_in_a_cluster_an_alarm_outlives_its_gateway_while_the_database_is_down(
    server_url, cluster_settings, home, db, monkeypatch
):
    monkeypatch.setattr(alarm_desk, "STORE_SECONDS", 0.1)
    with ExitStack() as outage, running_gateway(cluster_settings) as gateway, Wrist(gateway.port) as wrist:
        outage.enter_context(database_down(server_url, db))
        wrist.send(report(NOW, "AL", HEARD, BUTTON, place=(51.5, 0.25))).wait_for("AL")
    assert kinds(db) == []
    with running_platform(cluster_settings, services=("processor",), quiet=True):
        [alert] = eventually(lambda: alerts.list_alerts(db), 300)
    assert alert.message.startswith("They pressed the help button. On the map")


def test_taken_off_lasts_until_it_counts_steps_and_outdoors_is_away(gateway, wrist, home, db):
    model, scans = simulated()
    home.install(model)
    heard = between(scans, 3 * HOUR, 4 * HOUR)
    rssi = {
        access_point_name(key): int(level)
        for key, level in zip(heard.access_points, heard.rssi[0], strict=True)
    }

    def minutes_later(minutes, *arguments, **fields):
        gateway.now += minutes * MINUTE
        wrist.send(report(gateway.now, *arguments, **fields))
        eventually(lambda: gateway.now in home.scan_times())

    for trial, status in (("button", BUTTON), ("taken_off", REMOVED)):
        set_trial(db, operator(gateway.now), home.resident_id, trial)
        minutes_later(1, "AL", rssi, status)
        wrist.wait_for("AL")
    minutes_later(1, rssi={name: level - 1 for name, level in rssi.items()})
    assert (home.state("presence"), kinds(db)) == (OFF_WRIST, [])
    for step in range(1, 4):
        minutes_later(1, place=(51.5 + step / 1000, 0.25), steps=50 * step)
    assert home.state("presence") == AWAY
    assert db.execute("SELECT FROM positions").rowcount == 0


def test_a_missing_residents_watch_is_asked_where_it_is_and_that_is_kept(wrist, home, db):
    lifecycle.raise_alert(db, home.resident_id, "night_exit", "urgent", "Out.", NOW - HOUR, NOW)
    wrist.wait_for("CR").send(report(NOW, place=(51.5, 0.25)))
    eventually(lambda: db.execute("SELECT latitude FROM positions").fetchall() == [(51.5,)])


def test_another_process_can_have_a_watch_ask_and_ring(wrist, home, db):
    eventually(lambda: db.execute("SELECT FROM watch_links").rowcount)
    for command in WatchCommand:
        assert watch_commands.queue_command(db, home.resident_id, command, NOW)
        wrist.wait_for(CONTENTS[command].decode())
    eventually(lambda: watch_commands.was_sent(db, home.resident_id, WatchCommand.RING))
    assert not watch_commands.queue_command(db, home.resident_id, WatchCommand.RING, NOW + HOUR)


def test_a_survey_asks_for_one_burst_after_another(gateway, wrist, home, db):
    surveys.start_survey(db, home.watch_id, "kitchen", NOW)
    wrist.wait_for("CR")
    gateway.now += listener.SURVEY_BURST_EVERY
    wrist.wait_for("CR").send(
        report(gateway.now, rssi=HEARD), report(gateway.now + SECOND, place=(1, 1)), "LK"
    )
    eventually(lambda: surveys.scan_counts(db, home.home_id) == {0: 1})


def test_two_connections_under_one_id_are_both_heard_and_noted(gateway, wrist, home, db):
    gateway.now += MINUTE
    with Wrist(gateway.port) as second:
        second.send("LK").wait_for("LK")
        link = eventually(
            lambda: (link := care_watches.link(db, home.watch_id)) and link.heard_at > NOW and link
        )
        assert link.contested_at is None  # so far it looks like a reconnection
        wrist.send(report(NOW, "AL", status=BUTTON)).wait_for("AL")
        eventually(lambda: care_watches.link(db, home.watch_id).contested_at)


def test_idle_revoked_and_surplus_connections_are_closed(gateway, wrist, home, db, monkeypatch):
    gateway.now += listener.IDLE_TIME + 1
    wrist.wait_for(None)
    monkeypatch.setattr(listener, "MAX_STRANGERS", 0)
    with Wrist(gateway.port) as silent, Wrist(gateway.port) as real, ExitStack() as stack:
        silent.wait_for(None)
        real.send("LK").wait_for("LK")
        for _ in range(listener.MAX_PER_WATCH):
            newest = stack.enter_context(Wrist(gateway.port)).send("LK").wait_for("LK")
        real.wait_for(None)
        watches.revoke_watch(db, home.watch_id, NOW)
        newest.wait_for(None)


def test_traccar_speaks_for_its_own_teams_watches_alone(gateway, home, db):
    def post(token, device_id=DEVICE_ID, **position):
        body = forwarded(device_id, NOW - MINUTE, HEARD, **position)
        return gateway.client.post("/v1/traccar", json=body, headers={"Authorization": f"Bearer {token}"})

    own, other = (
        issue_traccar_token(db, operator(NOW), households.ensure_team(db, name)) for name in ("Team", "B")
    )
    eventually(lambda: post(other).status_code == 202)
    assert post(other, alarm="sos").json() == post(own, "7000000002", alarm="sos").json() == {"paired": False}
    assert post(home.token).status_code == 401
    assert (kinds(db), stored(db)) == ([], 0)
    for _ in range(2):
        assert post(own, alarm="lowBattery,sos").json() == {"paired": True}
    assert (kinds(db), home.scan_times()) == (["help"], [NOW - MINUTE])
    issue_traccar_token(db, operator(NOW), households.ensure_team(db, "Team"))
    eventually(lambda: post(own).status_code == 401)
