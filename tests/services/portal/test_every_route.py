"""What must hold of every route. A new one fails until it is listed."""

import csv
import io
import re
import secrets
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from litestar import get
from litestar.testing import TestClient
from psycopg import sql

from benchmarks.forms import FORMS, ROUTES, R
from hearthwatch.pipeline.training import train_home
from hearthwatch.services.portal.app import create_app
from hearthwatch.services.portal.routing import Access
from hearthwatch.simulator import simulate_home, simulate_survey
from hearthwatch.store.people import audit, care_watches, circles, credentials, households
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.scans import models, surveys

from .people import words

pytestmark = pytest.mark.caregivers

OPEN_TO_ANYONE = {
    "/sign-in",
    "/sign-in/{token:str}",
    "/welcome/{token:str}",
    "/invitation/{token:str}",
    "/demo/{token:str}",
    "/a/{token:str}",
    "/result/{token:str}",
    "/api/v1/openapi.json",
}

FOR_CAREGIVERS = re.compile(
    r"/(api/.*|account.*|sign-out|alerts.*|contacts/.*/test|residents/[^/]*(/pause|/resume|/notes.*|/report|/care-watch/press)?)?"
)

READ_BY_CAREGIVERS = {("GET", "/contacts"), ("GET", R + "/rules")}

GUARDED = [route for route in ROUTES if route.path not in OPEN_TO_ANYONE]
PAGES = [route for route in GUARDED if route.method == "GET"]
ACTIONS = [route for route in GUARDED if route.method == "POST"]


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda route: f"{route.method} {route.path}")


def use(client, route, team, **changes):
    """Use the route on this team's things."""
    path = team.path(route.path)
    if route.method == "GET":
        return client.get(path)
    if route.path.startswith("/api/"):
        return client.post(path, headers=getattr(client, "api_headers", None))
    form = {name: team.path(value) if name != "files" else value for name, value in FORMS[route.path].items()}
    return client.submit(path, **form | changes)


def everything(db):
    """A digest of each table."""
    tables = [name for (name,) in db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    digest = sql.SQL("SELECT {}, md5(string_agg(t::text, '' ORDER BY t::text)) FROM {} t")
    return dict(
        db.execute(
            sql.SQL(" UNION ALL ").join(digest.format(t, sql.Identifier(t)) for t in tables)
        ).fetchall()
    )


def add_team(site, name="Robin"):
    team = site.add_team(name)
    token = credentials.issue(site.db, Kind.API, team.ids["administrator_id"], site.clock(), name)
    team.administrator.api_headers = {"Authorization": f"Bearer {token}"}
    team.ids["token_id"] = credentials.find(site.db, Kind.API, token, site.clock()).id
    return team


def survey_and_train(site, team, room="kitchen"):
    survey = simulate_survey(simulate_home(rooms=2, access_points=6), scans_per_room=12)
    for label, name in enumerate(("bathroom", room)):
        surveys.add_scans(site.db, team.ids["home_id"], name, survey.scans[survey.labels == label])
    train_home(site.db, team.ids["home_id"], site.clock)
    models.roll_back(site.db, team.ids["home_id"], 1, site.clock())
    site.db.execute(
        "UPDATE resident_states SET newest_at = now(), since = now() - interval '1 hour', presence = 3"
        " WHERE resident_id = %(resident_id)s",
        team.ids,
    )


@pytest.fixture(scope="module")
def ours(installation):
    return add_team(installation)


@pytest.fixture(scope="module")
def theirs(installation):
    team = add_team(installation, "Zebedee")
    survey_and_train(installation, team)
    for route in PAGES:
        use(team.administrator, route, team)  # so that their record has entries
    return team


def test_every_route_of_the_application_is_covered_here(site):
    app = create_app(site.settings)
    with TestClient(app):
        served = {
            (method, route.path) for route in app.routes for method in route.methods if method != "OPTIONS"
        }
    assert {entry for entry in served if not entry[1].startswith("/static")} == {
        (r.method, r.path) for r in ROUTES
    }
    assert {route.path for route in ROUTES if route.access is Access.ANYONE} == OPEN_TO_ANYONE
    assert {route.path for route in ACTIONS} == FORMS.keys()


def ready_for(site, route):
    """A new team, for which the route has something to do."""
    team = add_team(site)
    if "survey/train" in route.path or route.path.endswith(("roll-back", "rework")):
        survey_and_train(site, team)
    if "/care-watch/" in route.path:
        care_watches.pair_care_watch(site.db, team.ids["resident_id"], f"71{team.id}", site.clock())
        site.db.execute("UPDATE residents SET recorded = true WHERE id = %(resident_id)s", team.ids)
    if route.path.endswith("/resume"):
        team.caregiver.submit(team.path(R + "/pause"), **FORMS[R + "/pause"])
    if route.path == R + "/circle":
        team.administrator.submit(team.path(R + "/circle/{person_id}/remove"))
    return team


def cookies_set(answer):
    """The cookies of an answer without their expiry dates, which follow the clock."""
    return [re.sub(r"expires=[^;]*", "", cookie) for cookie in answer.headers.get_list("set-cookie")]


@each(GUARDED)
def test_a_team_can_use_it_on_its_own_and_each_change_is_recorded(site, route):
    team = ready_for(site, route)
    site.db.execute("DELETE FROM audit WHERE team_id = %s", (team.id,))
    answer = use(team.administrator, route, team)
    assert answer.status_code in (200, 303), words(answer)
    assert "sign-in" not in answer.headers.get("location", "") or route.path == "/sign-out"
    if route.method == "POST" or "resident" in route.path:
        entries = site.db.execute("SELECT FROM audit WHERE team_id = %s", (team.id,)).rowcount
        assert entries == (
            2 if route.path in ("/setup/residents", R + "/move/new") else 1
        )  # a home, and its resident


@each([route for route in ACTIONS if not route.path.startswith("/api/") and "export" not in route.path])
def test_a_form_that_is_sent_again_gets_its_first_answer_and_changes_nothing(site, route):
    team = ready_for(site, route)
    sent = use(team.administrator, route, team, once=secrets.token_hex())
    before = everything(site.db)
    again = team.administrator.send(sent.request)
    assert (again.status_code, again.headers["location"]) == (303, sent.headers["location"])
    assert cookies_set(again) == cookies_set(sent)
    assert everything(site.db) == before


@each(PAGES)
def test_whoever_is_shown_a_residents_name_is_among_those_who_have_looked(site, route):
    team = add_team(site)
    households.change_resident(site.db, team.ids["resident_id"], "Wilhelmina", "")
    if "Wilhelmina" in use(team.administrator, route, team).text:
        assert audit.entries(site.db, team.id, 1, audit.Filter(team.ids["resident_id"]))


@each(PAGES)
def test_every_form_on_a_page_can_be_told_from_its_repeat(ours, route):
    page = use(ours.administrator, route, ours).text
    assert page.count('method="post"') == page.count('name="once"')


@each([route for route in GUARDED if "{" in route.path])
def test_another_teams_things_cannot_be_read_or_changed(site, ours, theirs, route):
    before = everything(site.db)
    answer = use(ours.administrator, route, theirs)
    assert answer.status_code == 404
    assert "zebedee" not in answer.text.lower()
    assert everything(site.db) == before


@each(PAGES)
def test_no_page_shows_anything_of_another_team(ours, theirs, route):
    query = {} if route.path.startswith("/api/") else {"resident": theirs.ids["resident_id"]}
    answer = ours.administrator.get(ours.path(route.path), params=query)
    assert answer.status_code == 200
    assert "zebedee" not in answer.text.lower()


def add_agency(site):
    """A team whose caregiver is in one resident's circle. Gives it, and the things of the other, Zebedee."""
    team, neighbour = add_team(site), add_team(site, "Zebedee")
    survey_and_train(site, neighbour)
    for table in ("homes", "alerts", "people"):
        site.db.execute(f"UPDATE {table} SET team_id = %s WHERE team_id = %s", (team.id, neighbour.id))
    site.db.execute("UPDATE people SET failing_since = now() WHERE id = %(contact_id)s", neighbour.ids)
    for side in (team, neighbour):
        for who in ("account_id", "contact_id", "administrator_id"):
            circles.set_circles(site.db, side.ids[who], [side.ids["resident_id"]])
    token = credentials.issue(site.db, Kind.API, team.ids["account_id"], site.clock())
    team.caregiver.api_headers = {"Authorization": f"Bearer {token}"}
    team.ids["token_id"] = credentials.find(site.db, Kind.API, token, site.clock()).id
    return team, neighbour


@pytest.fixture(scope="module")
def agency(installation):
    return add_agency(installation)


@each([route for route in GUARDED if "{" in route.path])
def test_a_resident_outside_ones_circle_cannot_be_read_or_changed(site, agency, route):
    team, neighbour = agency
    before = everything(site.db)
    assert use(team.caregiver, route, neighbour).status_code == 404
    assert everything(site.db) == before


@each([route for route in GUARDED if route.access is Access.MEMBER])
def test_it_works_within_ones_circle_and_shows_nobody_outside_it(site, agency, route):
    team, _ = agency if route.method == "GET" else add_agency(site)
    if route.path.endswith("/care-watch/press"):
        site.db.execute("UPDATE residents SET recorded = true WHERE id = %(resident_id)s", team.ids)
    answer = use(team.caregiver, route, team)
    assert answer.status_code in (200, 303), words(answer)
    assert "zebedee" not in answer.text.lower()


def test_an_administrator_sees_every_resident_whatever_their_circles(agency):
    team, _ = agency
    for path in ("/", "/alerts", "/contacts", "/api/v1/residents"):
        assert "Robin" in team.caregiver.get(path).text
        assert "Zebedee" in team.administrator.get(path).text


def test_a_form_cannot_name_another_teams_watch_or_token(site, ours, theirs):
    before = everything(site.db)
    start = ours.path(R + "/survey/start")
    assert ours.administrator.submit(start, room="kitchen", watch=theirs.ids["watch_id"]).status_code == 400
    assert (
        ours.administrator.submit("/account/tokens/revoke", token=theirs.ids["token_id"]).status_code == 400
    )
    assert everything(site.db) | {"audit": ""} == before | {"audit": ""}


@each(GUARDED)
def test_a_watchs_token_opens_nothing_and_nor_does_no_token(site, theirs, route):
    before = everything(site.db)
    as_cookie = site.client(cookies={"hearthwatch_session": theirs.watch_token})
    for client in (site.client(), site.with_token(theirs.watch_token), as_cookie):
        answer = use(client, route, theirs)
        assert answer.status_code == 401 or answer.headers["location"].startswith("/sign-in")
        assert "zebedee" not in answer.text.lower()
    assert everything(site.db) == before


@each([route for route in ROUTES if "{token:str}" in route.path])
def test_a_watchs_token_is_no_link(site, theirs, route):
    path = route.path.replace("{token:str}", theirs.watch_token)
    assert site.client().request(route.method, path, data={"answer": "resolve"}).status_code == 410


@each(
    [
        r
        for r in GUARDED
        if not FOR_CAREGIVERS.fullmatch(r.path) and (r.method, r.path) not in READ_BY_CAREGIVERS
    ]
)
def test_a_caregiver_cannot_do_an_administrators_work(site, ours, route):
    before = everything(site.db)
    assert use(ours.caregiver, route, ours).status_code == 403
    assert everything(site.db) == before


def test_a_route_that_was_added_without_the_checks_answers_nobody(site):
    @get("/forgetful")
    async def forgetful() -> str:
        return "Robin is in the kitchen"

    app = create_app(site.settings)
    app.register(forgetful)
    with TestClient(app) as client:
        answer = client.get("/forgetful")
    assert (answer.status_code, "Robin" in answer.text) == (500, False)


@each([route for route in ACTIONS if route.path.startswith("/api/")])
def test_a_session_cannot_change_anything_through_the_api(ours, route):
    assert ours.caregiver.post(ours.path(route.path)).status_code == 401


@each([route for route in GUARDED if route.path.startswith("/api/")])
def test_the_api_refuses_a_parameter_that_it_does_not_know(ours, route):
    client = ours.administrator
    answer = client.request(route.method, ours.path(route.path) + "?team=1", headers=client.api_headers)
    assert (answer.status_code, answer.json()) == (400, {"error": "There is no parameter 'team' here."})


@each([route for route in ACTIONS if not route.path.startswith("/api/")])
def test_a_form_without_its_sessions_token_changes_nothing(site, ours, route):
    before = everything(site.db)
    for token in ("", "é", re.search(r'name="csrf" value="(\w+)"', ours.caregiver.get("/account").text)[1]):
        assert use(ours.administrator, route, ours, csrf=token).status_code == 403
    assert everything(site.db) == before


@each([route for route in ACTIONS if set(FORMS[route.path]) - {"files"}])
def test_bad_input_is_refused_in_words_and_never_crashes(site, route):
    team = add_team(site)
    for name in FORMS[route.path]:
        for bad in ("", "a\0b", "9" * 30, "-1", "x" * 5000, "0001-01-01"):
            answer = use(team.administrator, route, team, **{name: bad})
            assert answer.status_code in (200, 303, 400, 429), (name, bad[:20])
            assert answer.status_code != 400 or 'class="banner' in answer.text


class Structure(HTMLParser):
    """A page's elements, and the names of their attributes."""

    def __init__(self, page):
        super().__init__()
        self.elements = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, [name for name, _ in attributes]))


@pytest.fixture(scope="module")
def namesakes(installation):
    """Two teams that differ only in their names."""
    names = ("Mia", """<b>O'Neil</b> " title="x {{7*7}} %s &amp;""")
    teams = [add_team(installation, name) for name in names]
    for team, name in zip(teams, names, strict=True):
        survey_and_train(installation, team, name)
        team.administrator.submit(team.path(R + "/consent"), decision="given", decided_by=name, note=name)
        team.caregiver.submit(team.path("/alerts/{alert_id}"), answer="acknowledge", note=name)
    return teams


@each([route for route in PAGES if not route.path.startswith("/api/")])
def test_a_name_that_looks_like_markup_stays_text(namesakes, route):
    plain, odd = (use(team.administrator, route, team).text for team in namesakes)
    assert Structure(odd).elements == Structure(plain).elements
    assert "<b>" not in odd
    assert ("{{7*7}} %s &amp;amp;" in odd) == ("Mia" in plain)


def test_a_name_that_looks_like_a_formula_stays_text_in_the_sheet_of_tokens(ours):
    page = ours.administrator.submit("/setup/enrol", files={"sheet": b"name,timezone\n=1+1,UTC\n"})
    sheet = unquote(re.search(r'href="data:text/csv[^,]*,([^"]*)"', page.text)[1])
    assert list(csv.reader(io.StringIO(sheet)))[1][0] == "'=1+1"
    assert "=1+1" in ours.administrator.read("/")


@each(PAGES)
def test_no_answer_may_be_stored_framed_or_leak_its_address(ours, route):
    answer = use(ours.administrator, route, ours)
    assert answer.headers["cache-control"] == "no-store"
    assert answer.headers["referrer-policy"] == "strict-origin"
    assert re.fullmatch(r"([a-z-]+ '(none|self)'(; )?)+", answer.headers["content-security-policy"])
    assert "hook-secret" not in answer.text
