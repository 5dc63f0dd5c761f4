"""The list, the resident's page and the API, over simulated residents with weeks of history."""

from datetime import datetime, timedelta
from itertools import pairwise

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.forms import ROUTES
from benchmarks.population import populate
from hearthwatch.clock import to_datetime
from hearthwatch.store.people import credentials, households
from hearthwatch.store.people.accounts import Role
from hearthwatch.store.people.credentials import Kind
from tests.services.gateway.test_fuzzing import CHECKS

pytestmark = pytest.mark.caregivers

DESCRIBED = [route for route in ROUTES if route.path.startswith("/api/") and "openapi" not in route.path]


@pytest.fixture(scope="module")
def carer(installation):
    """Of five: the third is in an emergency, the fourth's watch is silent, the fifth has no bathroom."""
    db = installation.db
    team_id = populate(db, residents=5, days=30, now=installation.clock())
    # However slowly these tests run, the news stays fresh.
    db.execute("UPDATE resident_states SET newest_at = now() + interval '1 hour' WHERE resident_id = 2")
    db.execute("UPDATE heartbeats SET beat_at = now() + interval '1 hour'")
    db.execute("UPDATE job_runs SET succeeded_at = now() + interval '1 hour'")
    db.execute("UPDATE watchdog SET checked_at = now() + interval '1 hour'")
    db.execute("UPDATE alerts SET resolved_at = now() WHERE resolved_at IS NULL AND kind <> 'long_stay'")
    db.execute("UPDATE resident_states SET newest_at = now() - interval '2 hours' WHERE resident_id = 4")
    db.execute("UPDATE rooms SET kind = 'other' WHERE home_id = %s", (households.resident(db, 5).home_id,))
    return installation.add_account(team_id, Role.CAREGIVER)


@pytest.fixture
def pages(site, carer):
    return site.signed_in(carer)


@pytest.fixture
def api(site, carer):
    client = site.with_token(credentials.issue(site.db, Kind.API, carer, site.clock()))
    client.base_url = site.url + "/api/v1"
    return client


def test_the_list_is_in_order_of_need_with_the_reason_and_who_is_on_it(pages):
    said = pages.read("/")
    order = [said.index(f"Simulated resident {number}") for number in (3, 5, 4, 2)]
    assert order == sorted(order)
    assert "there for 1 h." in said
    assert "Nobody is on it yet" in said
    assert "Not protected: no bathroom has been surveyed" in said


def test_a_silent_watch_shows_its_age_and_no_present_room(pages, api):
    said = pages.read("/residents/4")
    assert "No news since" in said
    assert "Last scan 2 h" in said
    resident = api.get("/residents/4").json()
    assert (resident["presence"], resident["since"], resident["status"]) == ("no_data", None, "no_data")


def test_a_residents_page_has_a_timeline_an_actogram_and_trends(pages):
    page = pages.get("/residents/2").text
    assert page.count('class="plot hatched"') == 28
    assert all(words in page for words in ('class="timeline"', "Got up", "Steadiness", "Usually"))


def test_a_day_before_the_history_is_no_data(site, pages):
    day = to_datetime(site.clock()).date() - timedelta(days=200)
    assert 'class="plot no_data"' in pages.get(f"/residents/2?date={day}").text


def test_the_apis_stays_run_without_holes_over_whole_local_days(site, api):
    day = to_datetime(site.clock()).date() - timedelta(days=3)
    stays = api.get("/residents/1/stays", params={"from": str(day), "to": str(day)}).json()["stays"]
    [measured] = api.get("/residents/1/days", params={"from": str(day), "to": str(day)}).json()["days"]
    assert all(one["end"] == then["start"] for one, then in pairwise(stays))

    def hours(stays):
        spans = (
            datetime.fromisoformat(stay["end"]) - datetime.fromisoformat(stay["start"]) for stay in stays
        )
        return sum(spans, timedelta()) / timedelta(hours=1)

    assert hours(stays) == measured["hours"]
    in_bed = hours(stay for stay in stays if stay["presence"] == "bedroom")
    assert measured["hours_in"]["bedroom"] == pytest.approx(in_bed, abs=0.3)
    assert measured["measures"]["room_changes"] > 0


def test_an_alert_is_answered_through_the_api_and_the_list_says_by_whom(pages, api):
    [alert] = api.get("/residents/3/alerts", params={"unresolved": "true"}).json()["alerts"]
    assert api.get("/alerts", params={"unresolved": "true"}).json()["alerts"] == [alert]
    answered = api.post(f"/alerts/{alert['id']}/acknowledge", json={"note": "Calling"}).json()
    assert (answered["state"], answered["acknowledged_by"], answered["note"]) == (
        "acknowledged",
        "Alex",
        "Calling",
    )
    assert "Alex is on it" in pages.read("/")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/residents/1/days?from=yesterday", "“from” is wrong"),
        ("/residents/1/days?from=2020-01-01", "at most 366 days"),
        ("/residents/1/stays?from=2020-01-02&to=2020-01-01", "in order"),
        ("/residents/1/stays?to=9999-12-31", "“to” must be a date"),
        ("/residents/1/stays?since=2020-01-01", "no parameter 'since'"),
        ("/alerts?limit=0", "“limit” is wrong: Expected `int` >= 1"),
        ("/alerts?unresolved=maybe", "“unresolved” is wrong"),
    ],
)
def test_the_api_names_what_is_wrong(api, path, words):
    answer = api.get(path)
    assert answer.status_code == 400
    assert words in answer.json()["error"]


def test_an_api_token_opens_no_page(site, api):
    assert api.get(site.url + "/account").status_code == 303
    assert api.get("/residents/99999999999999999999").status_code == 404


@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
@pytest.mark.parametrize("route", DESCRIBED, ids=lambda route: route.path)
def test_every_request_generated_from_the_description_gets_a_described_answer(site, api, route):
    """It answers alerts, so it comes last."""
    schema = schemathesis.openapi.from_url(site.url + "/api/v1/openapi.json")
    operation = schema[route.path.replace(":int", "")][route.method]
    statuses = set()
    for mode in schemathesis.GenerationMode:

        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 5))
        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        def check(case, known):
            if known and case.meta.generation.mode == "positive":
                case.path_parameters = dict.fromkeys(case.path_parameters, known)
            headers = {"Authorization": api.headers["Authorization"]}
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        check()
    assert 200 in statuses
