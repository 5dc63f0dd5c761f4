"""Times every route of the portal and its API over HTTP, for a team of simulated residents with a history.

python -m benchmarks.portal [--residents 200] [--days 365] [--scale 1]

`--scale 10` has ten times the residents, and a sheet to enrol and a survey to learn of ten times the size.
"""

import json
import re
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from typing import Any

import httpx
import pyotp
import typer

from benchmarks.forms import ADDRESS, FORMS, PASSWORD, ROUTES, SECRET, R
from benchmarks.population import HOME, populate
from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.actions.passwords import hash_password
from hearthwatch.alerts.lifecycle import raise_alert
from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.services.portal.request_context import SESSION_COOKIE
from hearthwatch.services.portal.routing import Access
from hearthwatch.services.runtime.database import running_database
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings
from hearthwatch.simulator import simulate_survey
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.alerts.contacts import mark_tested
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.people import accounts, care_watches, circles, credentials, households, watches
from hearthwatch.store.people.accounts import Role
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.people.resident_notes import add_note
from hearthwatch.store.scans import surveys

TARGET_MS = 200  # for a page; an action may hash a password, train or export
VIEWS_A_DAY = 5  # of each resident, in the record
SHEET_ROWS = 200
SCANS_PER_ROOM = 150
LINKS = {
    "sign-in": Kind.SIGNING_IN,
    "welcome": Kind.FIRST_RUN,
    "invitation": Kind.INVITATION,
    "demo": Kind.DEMO,
}


def requests() -> list[tuple[str, str]]:
    """Every route, and the largest that each read may be asked for. Those that add or erase come last."""
    today = to_datetime(wall_clock()).date()
    largest = [
        R + "?days=365",
        f"{R}?date={today - timedelta(20)}",
        f"{R}/report?from={today - timedelta(365)}",
        R + "/rules/preview?bathroom_minutes=10&stay_minutes=30",
        f"/alerts?from={today - timedelta(365)}",
        "/alerts/handover?hours=72",
        "/record?resident={resident_id:int}",
        f"/api/v1{R}/days?from={today - timedelta(364)}",
        f"/api/v1{R}/stays?from={today - timedelta(29)}",
        "/api/v1/alerts?limit=1000",
    ]
    every = [(route.method, route.path) for route in ROUTES if not route.path.startswith("/result/")] + [
        ("GET", path) for path in largest
    ]
    return sorted(
        every,
        key=lambda one: (one[0], R + "/move" in one[1], one[1].endswith("/erase"), one[1].endswith("/enrol")),
    )


@dataclass
class Team:
    db: Connection
    id: int
    client: httpx.Client
    scale: int
    residents: list[households.Resident]
    password_hash: str = field(default_factory=lambda: hash_password(PASSWORD))
    turns: Iterator[int] = field(default_factory=count)

    def time(self, method: str, template: str) -> tuple[float, int]:
        """The milliseconds and bytes of one answer. Each is of another resident, by another account."""
        turn = next(self.turns)
        resident = self.residents.pop() if template.endswith("/erase") else self._resident(turn)
        administrator = self._account(f"first{turn}", Role.ADMINISTRATOR)
        if turn % 2 and (method, template.partition("?")[0], Access.MEMBER) in ROUTES:
            accounts.set_role(self.db, administrator, Role.CAREGIVER)  # who has all circles but one
            others = [one.id for one in self.residents if one != resident][1:]
            circles.set_circles(self.db, administrator, [resident.id, *others])
        session = credentials.issue(self.db, Kind.SESSION, administrator, wall_clock())
        self.client.cookies = httpx.Cookies({SESSION_COOKIE: session})
        csrf = re.findall(r'name="csrf" value="(\w+)"', self.client.get("/account").text)[0]
        ids = self._things(template, resident, administrator, turn)
        form: dict[str, Any] = {}
        if template.startswith("/api/"):
            token = credentials.issue(self.db, Kind.API, administrator, wall_clock())
            form = {"headers": {"Authorization": f"Bearer {token}"}}
        elif method == "POST":
            form = self._form(template, resident, turn)
            form = {
                "data": {name: value.format_map(ids) for name, value in form.items()}
                | {"csrf": csrf, "once": str(turn)}
            }
        if template == "/setup/enrol" and method == "POST":
            rows = (f"Simulated {turn}-{row},UTC,bedroom; bathroom" for row in range(SHEET_ROWS * self.scale))
            form["files"] = {"sheet": "\n".join(["name,timezone,rooms", *rows]).encode()}
        started = time.perf_counter()
        answer = self.client.request(method, re.sub(r":(int|str)", "", template).format_map(ids), **form)
        taken = (time.perf_counter() - started) * 1000
        assert answer.status_code in (200, 303), f"{method} {template} was answered {answer.status_code}"
        return taken, len(answer.content)

    def _resident(self, turn: int) -> households.Resident:
        """As they were enrolled, whatever an earlier action did to them."""
        resident = self.residents[turn * 31 % len(self.residents)]
        self.db.execute("DELETE FROM consents WHERE resident_id = %s", (resident.id,))
        households.set_charging(self.db, resident.id, None)
        households.ensure_room(self.db, resident.home_id, "kitchen")
        return resident

    def _account(self, name: str, role: Role) -> int:
        account_id = accounts.add_account(self.db, self.id, f"{name}@care.invalid", "Simulated carer", role)
        accounts.set_password_hash(self.db, account_id, self.password_hash)
        return account_id

    def _things(
        self, template: str, resident: households.Resident, account: int, turn: int
    ) -> dict[str, object]:
        """Whatever the path or its form names, newly made if the request could use it up."""
        db, now = self.db, wall_clock()
        ids: dict[str, Any] = {"resident_id": resident.id, "home_id": resident.home_id}
        if "watch" in template or "survey" in template:
            ids["watch_id"], _ = watches.pair_watch(db, resident.id, now)
        if "care-watch/" in template:
            care_watches.pair_care_watch(db, resident.id, f"71{ids['watch_id']}", now)
        db.execute(
            "UPDATE residents SET recorded = %s WHERE id = %s", (template.endswith("/press"), resident.id)
        )
        if "contact_id" in template or "person_id" in template or template.endswith("/circle"):
            ids["contact_id"] = ids["person_id"] = add_contact(
                db, operator(now), self.id, f"Simulated carer {turn}", ADDRESS, residents=[str(resident.id)]
            )
        if template == R + "/move":
            ids["other_home_id"] = households.add_home(db, self.id, "Simulated home", "UTC")
        ids["code"] = pyotp.TOTP(SECRET).now()
        if template.endswith("/notes/remove"):
            ids["note_id"] = add_note(db, resident.id, now, "Simulated carer", account, "Simulated.")
        if template.startswith("/team"):
            ids["account_id"] = self._account(f"second{turn}", Role.CAREGIVER)
        if template.endswith("tokens/revoke"):
            credentials.issue(db, Kind.API, account, now)
            ids["token_id"] = credentials.held_by(db, Kind.API, account, now)[0].id
        if "alert_id" in template or template.startswith("/a/"):
            ids["alert_id"] = raise_alert(db, resident.id, "long_stay", "urgent", "Simulated.", now, now)
            ids["token"] = issue_link(db, ids["alert_id"], None, now)
        if "{token" in template and (kind := LINKS.get(template.split("/")[1])):
            ids["token"] = credentials.issue(db, kind, None if kind is Kind.FIRST_RUN else account, now)
            db.execute("UPDATE accounts SET password_hash = NULL")  # or there could be no first run
        if template.endswith("/train"):
            survey = simulate_survey(HOME, SCANS_PER_ROOM * self.scale)
            for label, room in enumerate(survey.rooms):
                surveys.add_scans(db, resident.home_id, room, survey.scans[survey.labels == label])
        return ids

    def _form(self, template: str, resident: households.Resident, turn: int) -> dict[str, str]:
        newcomer = {"name": "Kim", "email": f"new{turn}@care.invalid", "team": "New", "password": PASSWORD}
        own = {
            "/sign-in": {"email": f"first{turn}@care.invalid", "password": PASSWORD},
            "/sign-in/{token:str}": {},
            "/welcome/{token:str}": newcomer,
            "/invitation/{token:str}": newcomer,
            "/a/{token:str}": {"answer": "acknowledge"},
            "/setup/enrol": {},
            "/homes/{home_id:int}/rooms": {"room_0": "hall", "name_0": "hall", "kind_0": "living"},
            R + "/erase": {"name": households.resident(self.db, resident.id).name},
        }
        return (FORMS | own)[template]


def time_routes(team: Team, runs: int) -> dict[str, float]:
    """Print each route's times, and give the slowest of each method."""
    slowest = {"GET": 0.0, "POST": 0.0}
    print(f"{'ms':64}{'first':>7}{'median':>7}{'worst':>7}{'kB':>7}")
    for method, template in requests():
        taken, sizes = zip(*(team.time(method, template) for _ in range(runs)), strict=True)
        figures = (taken[0], statistics.median(taken), max(taken), sizes[-1] / 1000)
        name = f"{method} {re.sub(r'{.*}', 'ID', template)}"
        print(f"{name:64}" + "".join(f"{figure:7.0f}" for figure in figures), flush=True)
        slowest[method] = max(slowest[method], *taken)
    return slowest


def add_relatives(db: Connection, team_id: int) -> None:
    """For each resident, a tested contact who is in their circle alone."""
    for resident in households.residents(db, team_id):
        name, own = f"Simulated relative {resident.id}", [str(resident.id)]
        mark_tested(db, add_contact(db, operator(0), team_id, name, ADDRESS, residents=own), wall_clock())
    db.execute("ANALYZE people, circle_members")


def fill_record(db: Connection, team_id: int, days: int) -> None:
    db.execute(
        """INSERT INTO audit (at, team_id, actor, action, resident_id)
           SELECT now() - ago * interval '1 day' / %(views)s,
                  %(team)s, 'Simulated carer', 'viewed the resident', id
           FROM generate_series(%(days)s * %(views)s, 1, -1) AS ago, residents ORDER BY 1""",
        {"team": team_id, "days": days, "views": VIEWS_A_DAY},
    )
    db.execute("ANALYZE audit")


def main(residents: int = 200, days: int = 365, scale: int = 1, runs: int = 5) -> None:
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=home, cache=read_settings().cache, port=free_port())
        with running_database(settings, timescale=True) as url, connect(url) as db:
            team_id = populate(db, residents=residents * scale, days=days, now=wall_clock())
            fill_record(db, team_id, days)
            add_relatives(db, team_id)
            with (
                running_platform(settings, services=("gateway",), quiet=True),  # no notifier: nothing is sent
                httpx.Client(base_url=settings.base_url, trust_env=False, timeout=600) as client,
            ):
                slowest = time_routes(Team(db, team_id, client, scale, households.residents(db)), runs)
    times = {"slowest_ms": round(slowest["GET"]), "slowest_action_ms": round(slowest["POST"])}
    print(json.dumps({"residents": residents * scale, "days": days, **times, "target_ms": TARGET_MS}))


if __name__ == "__main__":
    typer.run(main)
