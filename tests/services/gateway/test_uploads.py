import json
from types import SimpleNamespace

import pytest
from litestar.testing import TestClient
from msgspec.structs import replace

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime
from hearthwatch.protocols.messages import MAX_SCANS_PER_MESSAGE, MAX_SCANS_PER_UPLOAD
from hearthwatch.services.gateway import limits
from hearthwatch.services.gateway.app import create_app
from hearthwatch.services.gateway.batching import TURN_MESSAGES
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.simulator import simulate_uploads
from hearthwatch.store.people import watches
from hearthwatch.store.scans import heartbeats, surveys
from tests.household import START, between, located, move_in, simulated
from tests.waiting import eventually

NOW = START + 2 * DAY


def scan(millis=NOW, **fields):
    return {"time": to_datetime(millis).isoformat(), "rssi": {"aa:bb:cc:00:00:01": -48}} | fields


@pytest.fixture
def home(db):
    return move_in(db)


@pytest.fixture
def client(settings, home):
    with TestClient(create_app(settings, lambda: NOW)) as client:
        client.headers["Authorization"] = f"Bearer {home.token}"
        eventually(lambda: client.get("/readyz").status_code == 200)
        yield client


def test_an_upload_is_stored_before_it_is_answered(client, home):
    answer = client.post("/v1/scans", json={"scans": [scan(NOW), scan(NOW - 1), scan(NOW + DAY)]})
    assert answer.status_code == 202
    assert answer.json() == {
        "accepted": 2,
        "set_aside": 1,
        "scan_continuously": False,
        "server_time": "2024-03-06T00:00:00Z",
    }
    assert home.scan_times() == [NOW - 1, NOW]


def test_a_days_backlog_in_one_upload_gets_the_estimates_of_locate(client, home):
    model, scans = simulated()
    scans = between(scans, 0, DAY)
    home.install(model)
    [(_, body)] = simulate_uploads(scans[::-1], scans_per_upload=len(scans))
    eventually(lambda: client.post("/v1/scans", content=body).status_code == 202)
    assert home.estimates() == located(model, scans)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"scans": [scan(time="yesterday")]}, "$.scans[0].time"),
        ({"scans": [scan(time="2024-03-04T08:00:00")]}, "timezone"),
        ({"scans": [scan(rssi=[-50])]}, "$.scans[0].rssi"),
        ({"scan": [scan()]}, "scan"),
        ({"scans": [scan()] * (MAX_SCANS_PER_UPLOAD + 1)}, "20000"),
        ({"scans": []}, "$.scans"),
        ([], "object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_upload_with_no_usable_scan_is_refused_by_its_field_and_nothing_is_stored(
    client, home, body, cause
):
    answer = client.post("/v1/scans", json=body)
    assert answer.status_code == 400
    assert cause in answer.json()["error"]
    assert home.scan_times() == []


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic abc"])
def test_a_wrong_token_is_refused(client, header):
    answer = client.post("/v1/scans", json={"scans": [scan()]}, headers={"Authorization": header})
    assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_new_token_works_at_once_is_stored_hashed_and_can_be_revoked(client, db, home):
    watch_id, token = watches.pair_watch(db, home.resident_id, START)

    def status():
        headers = {"Authorization": f"bearer {token}"}
        return client.post("/v1/scans", json={"scans": [scan()]}, headers=headers).status_code

    assert status() == 202
    assert token not in str(db.execute("SELECT watches::text FROM watches").fetchall())
    watches.revoke_watch(db, watch_id, NOW)
    eventually(lambda: status() == 401)


def test_an_erased_residents_token_stops_working(client, db):
    db.execute("NOTIFY watches, 'junk'; NOTIFY watches, '9999999999'; DELETE FROM residents")
    eventually(lambda: client.post("/v1/scans", json={"scans": [scan()]}).status_code == 401)


def test_a_guided_survey_labels_scans_by_the_servers_clock_and_asks_for_more(client, db, home):
    surveys.start_survey(db, home.watch_id, "Kitchen", NOW - MINUTE)
    slow = {"sent": to_datetime(NOW - HOUR).isoformat(), "scans": [scan(NOW - HOUR - 2 * MINUTE)]}
    eventually(lambda: client.post("/v1/scans", json=slow).json()["scan_continuously"])
    slow["scans"].append(scan(NOW - HOUR - SECOND))
    client.post("/v1/scans", json=slow)
    assert surveys.scan_counts(db, home.home_id) == {0: 1}
    assert home.scan_times() == [NOW - 2 * MINUTE]


def test_a_survey_can_be_uploaded_and_uploaded_again(client, db, home):
    for room in (" Kitchen ", "kitchen", "hall"):
        assert client.post("/v1/surveys", json={"room": room, "scans": [scan(START)]}).status_code == 202
    assert client.post("/v1/surveys", json={"room": "away", "scans": [scan()]}).status_code == 400
    assert surveys.scan_counts(db, home.home_id) == {0: 1, 1: 1}


def test_a_body_past_the_limit_is_refused_whether_or_not_its_length_is_declared(client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 2**20)
    assert client.post("/v1/scans", content=b" " * (2**20 + 1)).status_code == 413
    assert client.post("/v1/scans", content=iter([b" " * 2**19] * 3)).status_code == 413


def test_large_bodies_are_refused_before_they_crowd_out_live_uploads(client, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES_FOR_LARGE", 2**16)
    answer = client.post("/v1/scans", json={"scans": [scan()] * 2000})
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "10")
    assert client.post("/v1/scans", json={"scans": [scan()] * 400}).status_code == 202


def test_a_noisy_watch_is_slowed_and_others_are_not(client, db, monkeypatch):
    monkeypatch.setattr(limits, "UNITS_PER_SECOND", 0.001)
    monkeypatch.setattr(limits, "BURST_UNITS", 2.5)
    answers = [client.post("/v1/scans", json={"scans": [scan()]}) for _ in range(4)]
    assert [answer.status_code for answer in answers] == [202, 202, 202, 429]
    assert int(answers[-1].headers["Retry-After"]) > 0
    quiet = {"Authorization": f"Bearer {move_in(db).token}"}
    assert client.post("/v1/scans", json={"scans": [scan()]}, headers=quiet).status_code == 202


def test_many_tiny_scans_do_not_come_cheap(client, monkeypatch):
    monkeypatch.setattr(limits, "UNITS_PER_SECOND", 0.001)
    monkeypatch.setattr(limits, "BURST_UNITS", 5)
    body = {"scans": [scan(NOW - n, rssi={}) for n in range(200)]}
    assert [client.post("/v1/scans", json=body).status_code for _ in range(2)] == [202, 429]


@pytest.mark.parametrize("declared", [True, False])
def test_a_watch_that_waits_as_long_as_it_is_told_gets_in(client, monkeypatch, declared):
    clock = SimpleNamespace(monotonic=lambda: waited)
    monkeypatch.setattr(limits, "time", clock)
    monkeypatch.setattr(limits, "BURST_UNITS", 5)
    body, waited, statuses = json.dumps({"scans": [scan(NOW - n) for n in range(400)]}).encode(), 0, []
    for _ in range(5):
        answer = client.post("/v1/scans", content=body if declared else iter([body]))
        statuses.append(answer.status_code)
        waited += int(answer.headers.get("Retry-After", 0))
    assert statuses == [202, 429, 202, 429, 202]


def test_a_backlog_is_stored_in_turns_so_that_others_need_not_wait_for_it(client, home):
    times = range(NOW - 2 * TURN_MESSAGES * MAX_SCANS_PER_MESSAGE - 1, NOW)
    assert client.post("/v1/scans", json={"scans": [scan(time) for time in times]}).status_code == 202
    assert (home.scan_times(), home.state("version")) == (list(times), 3)


def test_tables_that_cannot_grow_get_503_and_are_an_outage_though_a_heartbeat_would_fit(client, db, home):
    db.execute(
        """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
           CREATE TRIGGER no_room BEFORE INSERT ON uploads FOR EACH ROW EXECUTE FUNCTION no_room()"""
    )
    for _ in range(2):  # the first time, a heartbeat may be on its way already
        answer = client.post("/v1/scans", json={"scans": [scan()]})
        assert (answer.status_code, answer.headers["Retry-After"], home.scan_times()) == (503, "10", [])
        db.execute("DELETE FROM heartbeats")
        eventually(lambda: client.get("/readyz").status_code == 200)  # so that watches may try again
    assert heartbeats.stored_until(db) == 0
    db.execute("DROP TRIGGER no_room ON uploads")
    assert client.post("/v1/scans", json={"scans": [scan()]}).status_code == 202
    eventually(lambda: heartbeats.stored_until(db) == NOW)


def test_without_a_broker_it_is_alive_but_not_ready_and_refuses_uploads(settings, home):
    with TestClient(create_app(replace(settings, kafka=f"127.0.0.1:{free_port()}"))) as client:
        headers = {"Authorization": f"Bearer {home.token}"}
        assert client.post("/v1/scans", json={"scans": [scan()]}, headers=headers).status_code == 503
        assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)
