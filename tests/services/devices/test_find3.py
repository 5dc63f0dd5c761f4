import json
import socket

import httpx
import pytest
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from hearthwatch.clock import SECOND, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.files.scans import join_scans, read_scans, read_survey
from hearthwatch.services.cli.main import load
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import surveys

BSSID, KEY = "aa:bb:cc:00:00:01", 0xAABBCC000001


def fingerprint(family, **fields):
    sensors = {"wifi": {BSSID: -48}, "bluetooth": {"11:22:33:44:55:66": -70}}
    return {
        "f": family,
        "d": "phone",
        "l": "",
        "t": wall_clock(),
        "s": sensors,
        "gps": {"lat": 51.5},
    } | fields


def older(group, **fields):
    return {"group": group, "username": "7", "wifi-fingerprint": [{"mac": BSSID, "rssi": -48}]} | fields


def test_a_scan_is_stored_without_its_bluetooth(gateway, paired, stored):
    sent = fingerprint(f" {paired.token.upper()} ")
    reply = httpx.post(gateway + "/data", json=sent)
    assert (reply.status_code, reply.json()) == (200, {"success": True, "message": "kept"})
    assert stored() == [(sent["t"], {KEY: -48})]


def test_the_esp_clients_request_gets_the_status_line_that_it_needs(gateway, settings, paired, stored):
    seconds = wall_clock() // SECOND
    body = json.dumps(fingerprint(paired.token, t=seconds, s={"wifi": {BSSID.upper(): -48}}))
    with socket.create_connection(("127.0.0.1", settings.port), timeout=30) as connection:
        head = f"POST //data HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        connection.sendall(f"{head}\r\n\r\n{body}\r\n\r\n".encode())
        assert connection.makefile("rb").readline() == b"HTTP/1.1 200 OK\r\n"
    assert stored() == [(seconds * SECOND, {KEY: -48})]


def test_a_location_makes_a_survey_scan_except_when_tracking(gateway, paired, db, stored):
    before = wall_clock()
    httpx.post(gateway + "/data", json=fingerprint(paired.token, l=" Kitchen ", t=before - SECOND))
    httpx.post(gateway + "/learn", json=older(paired.token, location="kitchen"))
    httpx.post(gateway + "/track", json=older(paired.token, location="hall"))
    assert [room.name for room in households.rooms(db, paired.home_id)] == ["kitchen"]
    assert surveys.scan_counts(db, paired.home_id) == {0: 2}
    assert [before <= time <= wall_clock() for time, _ in stored()] == [True]


def test_a_refusal_says_why_in_find3s_words_and_stores_nothing(gateway, paired, db, stored):
    token = paired.token
    for path, body, status, message in [
        ("/data", fingerprint("smith"), 401, "token"),
        ("/data", {"f": token}, 400, "`s`"),
        ("/data", fingerprint(token, s={"bluetooth": {}}), 400, "no Wi-Fi scan"),
        ("/data", fingerprint(token, t=10**18), 400, "`t`"),
        ("/data", fingerprint(token, l="Away"), 400, "reserved"),
        ("/data", fingerprint(token, d="x" * 70_000), 413, "Large"),
        ("/learn", older(token), 400, "`location`"),
        ("/passive", fingerprint(token), 403, "bystanders"),
    ]:
        reply = httpx.post(gateway + path, json=body)
        assert (reply.status_code, reply.json()["success"]) == (status, False)
        assert message in reply.json()["message"]
    assert stored() == households.rooms(db, paired.home_id) == []


def test_ping_and_now_answer_as_find3_does(gateway):
    assert httpx.get(gateway + "/ping").text == "pong"
    assert wall_clock() <= int(httpx.get(gateway + "/now").text) <= wall_clock()


def test_the_android_apps_socket_opens_tells_nothing_and_gives_way_to_the_next(gateway, paired, caplog):
    address = gateway.replace("http", "ws") + f"//ws?family={paired.token.upper()}&device=Phone"
    with connect(address) as first:
        first.send("Hello")
        httpx.post(gateway + "/data", json=fingerprint(paired.token))
        with connect(address) as second:
            with pytest.raises(ConnectionClosed):
                first.recv(timeout=30)
            assert second.ping().wait(30)
    assert paired.token not in caplog.text.lower()


def test_a_revoked_token_opens_no_socket(paired, db, start_gateway):
    watches.revoke_watch(db, paired.watch_id, wall_clock())
    with pytest.raises(InvalidStatus, match="403"):
        connect(start_gateway().replace("http", "ws") + f"/ws?family={paired.token}&device=phone")


def import_dump(folder, *lines):
    (folder / "dump.jsons").write_text("".join(json.dumps(line) + "\n" for line in lines))
    arguments = ["import", str(folder / "dump.jsons"), "--output", str(folder / "out")]
    CliRunner().invoke(load("find3"), arguments, catch_exceptions=False)
    return {path.name: path for path in (folder / "out").iterdir()}


def test_a_dump_becomes_a_survey_and_each_devices_scans(tmp_path):
    start = 1_700_000_000_000
    written = import_dump(
        tmp_path,
        fingerprint("smith", t=start + 1, l=" Kitchen "),
        fingerprint("smith", t=start, l="hall"),
        fingerprint("smith", t=start + 2),
        fingerprint("Smith", t=start + 3, d="Phone"),
        fingerprint("smith", d="../pi"),
        fingerprint("smith", d="wifi-60:57:18:3d:b8:14"),
        fingerprint("smith", d="beacon", s={"bluetooth": {}}),
    )
    assert set(written) == {"survey.csv", "scans-phone.jsonl", "scans-..%2Fpi.jsonl"}
    survey = read_survey(written["survey.csv"])
    assert (survey.rooms, survey.scans.rssi.tolist()) == (("hall", "kitchen"), [[-48], [-48]])
    assert join_scans(read_scans(written["scans-phone.jsonl"])).times.tolist() == [start + 2, start + 3]
    with pytest.raises(InputError, match="exists already"):
        import_dump(tmp_path, fingerprint("smith"))


@pytest.mark.parametrize(
    ("line", "message"),
    [(fingerprint("jones"), "second family"), (fingerprint("smith", t=0), "`t` is missing"), ([], "object")],
)
def test_a_bad_dump_names_its_line_and_writes_nothing(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        import_dump(tmp_path, fingerprint("smith"), line)
    assert not (tmp_path / "out").exists()
