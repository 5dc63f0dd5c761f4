"""`hearthwatch grafana sync` against a stand-in, written from Grafana's source: no real server is run."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import psycopg
import pytest
from typer.testing import CliRunner

from benchmarks.dashboards import expand
from hearthwatch.errors import InputError
from hearthwatch.services.cli.main import load
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.store.people import households

pytestmark = pytest.mark.caregivers

PASSWORD = "p@ss:word"


class Grafana(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.organisations = {}
        self.broken = None
        self.add("Main Org.")

    def add(self, name):
        number = len(self.organisations) + 1
        self.organisations[number] = {"name": name, "sources": {}, "dashboards": {}}
        return number

    def answer(self, method, path, query, organisation, body):
        own = self.organisations[organisation]
        match method, path.removeprefix("/api/").split("/"):
            case _, [first, *_] if (method, first) == self.broken:
                return 500, {"message": "Broken"}
            case "GET", ["orgs"]:
                like = re.compile(query["query"][0].replace("%", ".*"))
                found = self.organisations.items()
                return 200, [{"id": n, "name": org["name"]} for n, org in found if like.match(org["name"])]
            case "POST", ["orgs"] if all(org["name"] != body["name"] for org in self.organisations.values()):
                return 200, {"orgId": self.add(body["name"])}
            case "PUT", ["orgs", number]:
                self.organisations[int(number)]["name"] = body["name"]
            case "GET", ["datasources"]:
                return 200, [{"uid": uid, "jsonData": old["jsonData"]} for uid, old in own["sources"].items()]
            case "POST", ["datasources"] if body["uid"] not in own["sources"]:
                own["sources"][body["uid"]] = body
            case "PUT", ["datasources", "uid", uid] if uid in own["sources"]:
                own["sources"][uid] = body
            case "POST", ["dashboards", "db"] if re.fullmatch(r"[\w-]{1,40}", body["dashboard"]["uid"]):
                if body["dashboard"]["uid"] in own["dashboards"] and not body["overwrite"]:
                    return 412, {"status": "version-mismatch"}
                own["dashboards"][body["dashboard"]["uid"]] = body["dashboard"]
            case "PATCH", ["org", "preferences"] if body["homeDashboardUID"] in own["dashboards"]:
                own["home"] = body["homeDashboardUID"]
            case _:
                return 400, {"message": "Bad request"}
        return 200, {}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, data = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = 401, {"message": "Invalid username or password"}
        if (
            self.headers["Authorization"]
            == "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        ):
            organisation = int(self.headers.get("X-Grafana-Org-Id", 1))
            request = self.command, url.path, parse_qs(url.query), organisation, json.loads(data or "null")
            status, body = self.server.answer(*request)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_PUT = do_PATCH = respond  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def grafana(db):
    with Grafana() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
    for (login,) in db.execute("SELECT team_login(team_id) FROM team_keys").fetchall():
        if db.execute("SELECT FROM pg_roles WHERE rolname = %s", (login,)).rowcount:
            db.execute(f"DROP OWNED BY {login}; DROP ROLE {login}")


@pytest.fixture
def sync(grafana, database_url):
    def sync(*options, password=PASSWORD, port=grafana.server_port):
        environment = {"HEARTHWATCH_DATABASE_URL": database_url, "HEARTHWATCH_GRAFANA_PASSWORD": password}
        arguments = ["sync", "--url", f"http://127.0.0.1:{port}", *options]
        return CliRunner().invoke(load("grafana"), arguments, env=environment, catch_exceptions=False)

    return sync


def enrol(db, team, name, timezone="Europe/London"):
    return households.add_resident(
        db, households.add_home(db, households.ensure_team(db, team), "home", timezone), name
    )


def ask(organisation, sql):
    """Runs SQL with nothing but what the data source was given."""
    source = organisation["sources"]["hearthwatch"]
    host, port = source["url"].split(":")
    login = {"user": source["user"], "password": source["secureJsonData"]["password"]}
    options = {"dbname": source["jsonData"]["database"], "sslmode": source["jsonData"]["sslmode"]}
    with psycopg.connect(host=host, port=port, **login, **options) as db:
        return db.execute(sql).fetchall()


def test_each_team_gets_an_organisation_that_reads_only_its_residents_however_often_it_is_run(
    db, grafana, sync
):
    enrol(db, "<b>O'Neil</b> 100%", "=1+1")
    enrol(db, "Second", "Other")
    for _ in range(2):
        assert sync().stdout.count("orgId=") == 2
        main, first, second = grafana.organisations.values()
        assert ask(first, "SELECT name FROM team.triage()") == [("=1+1",)]
        assert ask(second, "SELECT name FROM team.triage()") == [("Other",)]
        assert (main["sources"], main["dashboards"]) == ({}, {})
        assert first["name"].startswith("<b>O'Neil</b> 100% [")
        assert (first["home"], len(first["dashboards"])) == ("hearthwatch-residents", 2)


def test_each_resident_links_to_a_dashboard_on_their_homes_clock(db, grafana, sync):
    zones = {enrol(db, "Team", zone, zone): zone for zone in ("America/Argentina/Buenos_Aires", "UTC")}
    sync()
    own = grafana.organisations[2]
    listing = own["dashboards"]["hearthwatch-residents"]["panels"][1]
    [link] = re.findall(r'"/d/([^"]+)"', json.dumps(listing))
    for *_, resident, tag in ask(own, listing["targets"][0]["rawSql"]):
        dashboard = own["dashboards"][link.split("?")[0].replace("${__data.fields.zone}", tag)]
        zone, chooser = dashboard["templating"]["list"]
        assert dashboard["timezone"] == zones.pop(int(resident))
        assert ask(own, expand(chooser["query"], "", zone["query"], 0, 0)) == [(zone["query"], int(resident))]
    assert not zones


def test_a_renamed_team_keeps_its_organisation_and_a_namesake_gets_nothing(db, grafana, sync):
    enrol(db, "Smith", "Resident")
    namesake = grafana.add("Smith [0123456789ab]")
    sync()
    db.execute("UPDATE teams SET name = 'Jones'")
    sync()
    assert [org["name"].split()[0] for org in grafana.organisations.values()] == ["Main", "Smith", "Jones"]
    assert not grafana.organisations[namesake]["sources"]


def test_dashboards_go_on_working_if_grafana_does_not_take_the_new_password(db, grafana, sync):
    enrol(db, "Team", "Resident")
    sync()
    grafana.broken = ("PUT", "datasources")
    with pytest.raises(InputError, match="500"):
        sync()
    assert ask(grafana.organisations[2], "SELECT name FROM team.triage()") == [("Resident",)]


def test_a_database_on_another_host_must_prove_itself_unless_told_otherwise(db, grafana, sync):
    enrol(db, "Team", "Resident")
    for options, expected in (((), "verify-full"), (("--sslmode", "disable"), "disable")):
        sync("--database-host", "database:5432", *options)
        source = grafana.organisations[2]["sources"]["hearthwatch"]
        assert (source["url"], source["jsonData"]["sslmode"]) == ("database:5432", expected)


def test_what_an_operator_added_to_a_data_source_is_kept(db, grafana, sync):
    enrol(db, "Team", "Resident")
    sync()
    sources = grafana.organisations[2]["sources"]
    sources["hearthwatch"]["jsonData"]["sslRootCertFile"] = "/etc/grafana/ca.pem"
    sync()
    assert sources["hearthwatch"]["jsonData"]["sslRootCertFile"] == "/etc/grafana/ca.pem"


def test_each_of_two_residents_with_one_name_can_be_chosen(db, grafana, sync):
    residents = [enrol(db, "Team", name) for name in ("Mum", "Mum", "Dad")]
    sync()
    own = grafana.organisations[2]
    zone, chooser = list(own["dashboards"].values())[1]["templating"]["list"]
    options = dict(ask(own, expand(chooser["query"], "", zone["query"], 0, 0)))
    assert (sorted(options.values()), options["Dad"]) == (residents, residents[2])


def test_a_wrong_password_or_address_is_named(db, sync):
    enrol(db, "Team", "Resident")
    for wrong, message in (
        ({"password": ""}, "set HEARTHWATCH_GRAFANA_PASSWORD"),
        ({"password": "wrong"}, "must be those of a server administrator"),
        ({"port": free_port()}, "cannot be reached"),
        ({"port": "x"}, "not a web address"),
    ):
        with pytest.raises(InputError, match=message):
            sync(**wrong)
