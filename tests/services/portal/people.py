"""Teams with one of everything, and clients that act as their members."""

import html
import re
import secrets
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pyotp
from argon2 import PasswordHasher, profiles

from benchmarks.forms import ADDRESS, PASSWORD, SECRET
from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.alerts.lifecycle import raise_alert
from hearthwatch.clock import HOUR, wall_clock
from hearthwatch.services.portal.request_context import SESSION_COOKIE
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials, households, watches
from hearthwatch.store.people.accounts import Role
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.people.resident_notes import add_note

QUICK_HASH = PasswordHasher.from_parameters(profiles.CHEAPEST).hash(PASSWORD)


class MovableClock:
    ahead = 0

    def __call__(self):
        return wall_clock() + self.ahead


class Client(httpx.Client):
    def submit(self, path, files=None, **fields):
        """Post a form as a page of this session would."""
        token = re.search(r'name="csrf" value="(\w+)"', self.get("/account").text)
        return self.post(path, data={"csrf": token[1] if token else ""} | fields, files=files)

    def read(self, path):
        answer = self.get(path)
        assert answer.status_code == 200, words(answer)
        return words(answer)


def words(answer):
    """What a person would read on the page."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", answer.text)).split())


@dataclass
class Team:
    id: int
    ids: dict  # of one thing of each kind, by the name of its parameter in a path
    watch_token: str
    administrator: Client
    caregiver: Client

    def path(self, template):
        self.ids["code"] = pyotp.TOTP(SECRET).now()
        return re.sub(r"{(\w+)(:int)?}", lambda found: str(self.ids[found[1]]), template)


@dataclass
class Installation:
    url: str
    db: Connection
    settings: Settings
    clock: MovableClock
    stack: ExitStack

    def client(self, **options):
        return self.stack.enter_context(
            Client(base_url=self.url, trust_env=False, verify=False, timeout=120, **options)
        )

    def add_account(self, team_id, role, name="Alex"):
        account_id = accounts.add_account(self.db, team_id, f"{secrets.token_hex(4)}@care.test", name, role)
        accounts.set_password_hash(self.db, account_id, QUICK_HASH)
        return account_id

    def signed_in(self, account_id):
        client = self.client()
        token = credentials.issue(self.db, Kind.SESSION, account_id, self.clock())
        client.cookies.set(SESSION_COOKIE, token, domain="127.0.0.1")
        return client

    def with_token(self, token):
        return self.client(headers={"Authorization": f"Bearer {token}"})

    def add_team(self, name="Robin"):
        """Everything in it that has a name has this one."""
        db, now = self.db, self.clock()
        team_id = households.ensure_team(db, f"{name} {secrets.token_hex(4)}")
        home_id = households.add_home(db, team_id, name, "Europe/London", f"1 {name} Street")
        for room in ("bedroom", "bathroom", "kitchen", name):
            households.ensure_room(db, home_id, room)
        resident_id = households.add_resident(db, home_id, name, "+44 (0)20 7946 0000")
        watch_id, watch_token = watches.pair_watch(db, resident_id, now - HOUR, name)
        ids = {
            "home_id": home_id,
            "resident_id": resident_id,
            "watch_id": watch_id,
            "contact_id": add_contact(db, operator(now), team_id, name, ADDRESS),
            "alert_id": raise_alert(db, resident_id, "long_stay", "urgent", f"In {name}.", now - HOUR, now),
            "account_id": self.add_account(team_id, Role.CAREGIVER, name),
            "administrator_id": self.add_account(team_id, Role.ADMINISTRATOR, name),
        }
        ids["other_home_id"] = households.add_home(db, team_id, name, "Europe/London")
        ids["note_id"] = add_note(db, resident_id, now - HOUR, name, ids["account_id"], f"About {name}.")
        ids["person_id"] = ids["contact_id"]
        administrator, caregiver = (self.signed_in(ids[who]) for who in ("administrator_id", "account_id"))
        return Team(team_id, ids, watch_token, administrator, caregiver)
