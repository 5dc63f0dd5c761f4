"""What a watch does wrong at the gateway is shown on its resident's page, in the list, and by `doctor`."""

import pytest
from litestar.testing import TestClient

from hearthwatch.clock import DAY, HOUR, MINUTE, to_datetime, wall_clock
from hearthwatch.services.gateway.app import create_app
from hearthwatch.services.runtime import checks
from hearthwatch.store.people import watches
from tests.waiting import eventually

from .people import words


@pytest.fixture(scope="module")
def gateway(installation):
    with TestClient(create_app(installation.settings)) as client:
        eventually(lambda: client.get("/readyz").status_code == 200)
        yield client


def send(gateway, token, times, rssi=None, **fields):
    scans = [{"time": to_datetime(time).isoformat(), "rssi": rssi or {"a": -50}} for time in times]
    return gateway.post(
        "/v1/scans", json={"scans": scans} | fields, headers={"Authorization": f"Bearer {token}"}
    )


def told(site, team):
    """The resident's page, their reasons in the list, and what `doctor` says of them."""
    resident_id = team.ids["resident_id"]
    [(reasons,)] = site.db.execute("SELECT unprotected FROM triage WHERE resident_id = %s", (resident_id,))
    findings = (finding[1] for finding in checks._watches(site.db, wall_clock()))
    doctor = " ".join(text for text in findings if text.startswith(f"Resident {resident_id}:"))
    return team.caregiver.read(f"/residents/{resident_id}"), "; ".join(reasons), doctor


@pytest.fixture
def token(site, team, gateway):
    site.db.execute("UPDATE watches SET paired_at = now() - interval '1 day', label = 'Old <phone>'")
    eventually(lambda: (known := gateway.app.state.intake.directory.known(team.watch_token)) and known.label)
    return team.watch_token


def test_a_refused_watch_is_named_with_the_cause_until_it_is_accepted(site, team, gateway, token):
    assert send(gateway, token, [wall_clock()], rssi=["<b>"]).status_code == 400
    eventually(lambda: "refused" in told(site, team)[1])
    page, _, doctor = told(site, team)
    for said in (page, doctor):
        assert f"Watch {team.ids['watch_id']} (Old <phone>) was refused once: $.scans[0].rssi" in said
    send(gateway, token, [wall_clock()])
    assert "refused" not in " ".join(told(site, team))


def test_a_stuck_radio_is_told(site, team, gateway, token):
    send(gateway, token, range(wall_clock() - 2 * HOUR, wall_clock(), MINUTE), {"a": -50, "b": -60})
    assert all("radio is stuck" in said for said in told(site, team))


def test_a_wrong_clock_stops_protection_only_if_it_cannot_be_corrected(site, team, gateway, token):
    send(gateway, token, [wall_clock() + DAY])
    assert all("clock is" in said for said in told(site, team))
    send(gateway, token, [wall_clock() + DAY], sent=to_datetime(wall_clock() + DAY).isoformat())
    page, reasons, _ = told(site, team)
    assert "Its times are being corrected" in page
    assert "clock" not in reasons


def test_a_location_that_was_left_set_is_told(site, team, gateway, token):
    site.db.execute(
        """INSERT INTO survey_runs (watch_id, home_id, room_number, start_at, end_at, named_until)
           VALUES (%(watch_id)s, %(home_id)s, 0, now() - interval '2 hours',
                   now() - interval '90 minutes', now())""",
        team.ids,
    )
    assert "Clear the location" in told(site, team)[0]


def test_the_page_says_which_of_two_watches_is_followed_and_pairing_can_retire_both(
    site, team, gateway, token
):
    newer, other = watches.pair_watch(site.db, team.ids["resident_id"], wall_clock() - HOUR)
    for each in (token, other):
        send(gateway, each, [wall_clock()])
    assert f"Watch {newer} seems to be the one worn" in told(site, team)[0]
    path = team.path("/residents/{resident_id:int}/watches")
    assert "It replaces their other watches" in team.administrator.read(path)
    assert "Revoked" in words(team.administrator.submit(path, label="New", replace="1"))
    active = [
        watch.label for watch in watches.watches(site.db, team.ids["resident_id"]) if not watch.revoked_at
    ]
    assert (active, "Two watches" in told(site, team)[0]) == (["New"], False)
