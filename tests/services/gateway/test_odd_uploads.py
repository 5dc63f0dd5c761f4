"""Uploads that break the protocol: all that can be used is kept, and the rest is shown to a person."""

import gzip
import json
import zlib

import pytest

from hearthwatch.clock import HOUR, SECOND, to_datetime
from hearthwatch.protocols.packing import unpack_reported
from hearthwatch.services.gateway import limits
from hearthwatch.store.people import watches
from tests.household import START, between, located, move_in, simulated
from tests.waiting import eventually

BSSID = "aa:bb:cc:00:00:01"


def scan(millis=START, **fields):
    return {"time": to_datetime(millis).isoformat(), "rssi": {BSSID: -48}} | fields


def stored(home):
    query = "SELECT to_millis(first_at), scans FROM uploads WHERE resident_id = %s ORDER BY 1"
    return [scan for row in home.db.execute(query, (home.resident_id,)) for scan in unpack_reported(*row)]


def refusals(home):
    query = "SELECT reason, times, detail FROM watch_refusals WHERE watch_id = %s ORDER BY 1"
    return home.db.execute(query, (home.watch_id,)).fetchall()


@pytest.fixture
def home(running):
    running.now = START
    return move_in(running.db)


@pytest.mark.parametrize(
    ("odd", "kept", "said"),
    [
        ({"battery": -1}, {"battery": None}, "battery"),
        ({"battery": 80}, {"battery": 0.8}, "percentage"),
        ({"charging": 0, "worn": 1, "steps": "12"}, {"charging": False, "worn": True, "steps": 12}, ""),
        ({"charging": "maybe", "steps": -1}, {"charging": None, "steps": None}, "charging"),
        ({"rssi": {BSSID: -48, "a": None}}, {}, "no number"),
        ({"rssi": {BSSID: "-48", "": -50, "a\0": -50, "b" * 65: -50}}, {}, "name"),
        ({"firmware": "2.1"}, {}, "firmware"),
    ],
)
def test_an_odd_value_costs_no_scan_and_the_reply_names_it(running, home, odd, kept, said):
    answer = running.post(home.token, {"scans": [scan(START - 1), scan(**odd)]})
    assert (answer.status_code, answer.json()["accepted"]) == (202, 2)
    assert said in " ".join(answer.json().get("problems", ()))
    _, mended = stored(home)
    assert mended.rssi == {BSSID: -48}
    assert {name: getattr(mended, name) for name in kept} == kept


@pytest.mark.parametrize("find3", [False, True])
def test_of_too_many_access_points_the_strongest_are_kept(running, home, find3):
    heard = {f"{n:012x}": -60 for n in range(512)} | {"faint": -90, "lost": None}
    if find3:
        running.post("", {"f": home.token, "s": {"wifi": heard}}, "/data")
    else:
        running.post(home.token, {"scans": [scan(rssi=heard)]})
    assert list(stored(home)[0].rssi.values()) == [-60] * 512


@pytest.mark.parametrize(
    "unusable",
    [scan(time="yesterday"), {"rssi": {}}, scan(rssi=[1]), 7, {"time": scan()["time"], "wifi": {}}],
)
def test_an_unreadable_entry_is_left_out_counted_and_recorded(running, home, unusable):
    answer = running.post(home.token, {"scans": [scan(), unusable], "sent": "soon", "model": "x"}).json()
    assert (answer["accepted"], answer["unreadable"], len(answer["problems"]) > 2) == (1, 1, True)
    assert answer["problems"][0].startswith("$.scans[1]")
    assert len(stored(home)) == 1
    assert eventually(lambda: refusals(home)) == [("unreadable", 1, answer["problems"][0])]


@pytest.mark.parametrize(
    "odd", [{"alarm": True}, {"alarm": "help", "battery": -1}, {"alarm": "help", "time": "?"}]
)
def test_a_call_for_help_survives_whatever_else_is_wrong_with_its_entry(running, home, odd):
    assert running.post(home.token, {"scans": [scan(**odd)]}).status_code == 202
    kinds = running.db.execute("SELECT kind FROM alerts WHERE resident_id = %s", (home.resident_id,))
    assert kinds.fetchall() == [("help",)]


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_is_read_but_never_beyond_the_limit(running, home, encoding, compress, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 2**16)
    body = json.dumps({"scans": [scan()]}).encode()
    bodies = compress(body), compress(body + b" " * 2**20), compress(body)[:-9], body
    answers = [running.post(home.token, each, **{"Content-Encoding": encoding}) for each in bodies]
    assert [answer.status_code for answer in answers] == [202, 413, 400, 400]
    assert len(stored(home)) == 1


def test_every_kind_of_refusal_is_put_down_to_its_watch(running, home):
    running.post(home.token, {"scans": [scan()]})
    eventually(lambda: running.client.app.state.intake.directory.known(home.token))
    for _ in range(2):
        running.post(home.token, b"<scans/>")
    running.post("", {"f": home.token, "s": {"bluetooth": {}}}, "/data")
    running.client.put("/v1/scans", headers={"Authorization": f"Bearer {home.token}"})
    running.post("", {"scans": [scan()]}, Authorization=home.token)
    eventually(lambda: [row[:2] for row in refusals(home)] == [("malformed", 3), ("route", 1), ("token", 1)])
    assert "no Wi-Fi scan" in refusals(home)[0][2]
    watches.revoke_watch(running.db, home.watch_id, START)
    eventually(lambda: running.post(home.token, {"scans": [scan()]}).status_code == 401)
    eventually(lambda: "revoked" in refusals(home)[-1][2])


def test_bssids_without_their_leading_zeros_give_the_same_rooms(running, home):
    model, scans = simulated()
    scans = between(scans, 7 * HOUR, 8 * HOUR)
    [body] = running.send(move_in(running.db).token, scans, per_upload=len(scans))
    for each in body["scans"]:
        each["rssi"] = {
            ":".join(f"{byte:x}" for byte in bytes.fromhex(name.replace(":", ""))): dbm
            for name, dbm in each["rssi"].items()
        }
    assert any(len(name) < len(BSSID) for name in body["scans"][0]["rssi"])
    running.post(home.install(model).token, body)
    assert home.estimates() == located(model, scans)


@pytest.mark.parametrize("per_upload", [5, 1])
def test_different_scans_with_one_time_all_count_once(running, home, per_upload):
    twins = [scan(rssi={BSSID: -50 - n}) for n in range(5)]
    for order in (twins, twins[::-1]):
        for first in range(0, 5, per_upload):
            running.post(home.token, {"scans": order[first : first + per_upload]})
            running.now += SECOND
    assert [each.rssi for each in stored(home)] == [each["rssi"] for each in twins]
    assert home.scan_times() == list(range(START, START + 5))
