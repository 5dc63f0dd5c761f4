"""A family, and real receivers on loopback."""

import email
import email.policy
from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from aiosmtpd.controller import Controller

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.alerts import lifecycle
from hearthwatch.clock import to_millis, wall_clock
from hearthwatch.services.notifier.delivery import Courier
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.simulator import simulate_home
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.people.watches import pair_watch
from hearthwatch.store.scans import heartbeats

NOON = to_millis(datetime(2026, 1, 14, 12, tzinfo=UTC))  # a Wednesday, when London keeps UTC
HOME = simulate_home(seed=1, access_points=12)


class Mailbox:
    def __init__(self):
        self.port = free_port()
        self.url = f"mailto://127.0.0.1:{self.port}?from=watch@example.org&to=anna@example.org"
        self.messages = []

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def mailbox():
    mailbox = Mailbox()
    server = Controller(mailbox, "127.0.0.1", mailbox.port, server_hostname="localhost", ready_timeout=60)
    server.start()
    yield mailbox
    server.stop()


@dataclass
class Family:
    """One simulated resident, in a home with the rooms of `plan`."""

    db: Connection
    team: int
    home: int
    resident: int
    watch: int
    token: str
    plan = HOME

    def room(self, name):
        return HOME.rooms.index(name)

    def contact(self, name, url, duty=None):
        hours = tuple(map(str, duty or ("", "")))
        return add_contact(self.db, operator(wall_clock()), self.team, name, url, hours)

    def alert(self, now, urgency="urgent", message="In the bathroom for an hour.", **more):
        return lifecycle.raise_alert(self.db, self.resident, "long_stay", urgency, message, now, now, **more)

    def beat(self, now, unbroken_since=0):
        heartbeats.record(self.db, [(0, now, 1)])
        self.db.execute(
            "UPDATE heartbeats SET unbroken_since = since, outages = multirange(tstzrange(NULL, since))"
            " FROM from_millis(%s) AS since",
            (unbroken_since,),
        )

    def seen(self, room, since, newest):
        """What the pipeline would store of a watch that reports once a minute."""
        self.db.execute(
            """WITH ended AS (
                   INSERT INTO live_stays SELECT resident_id, since, from_millis(%(since)s), presence
                   FROM resident_states WHERE resident_id = %(id)s AND since < from_millis(%(since)s))
               , asked AS (
                   INSERT INTO check_requests SELECT resident_id, coalesce(to_millis(newest_at), 0)
                   FROM resident_states WHERE resident_id = %(id)s)
               UPDATE resident_states SET presence = %(room)s, since = from_millis(%(since)s),
                   newest_at = from_millis(%(newest)s), cadence_ms = 60000 WHERE resident_id = %(id)s""",
            {"id": self.resident, "room": self.room(room), "since": since, "newest": newest},
        )


@pytest.fixture
def noon():
    return NOON


@pytest.fixture
def new_family(db):
    def new_family(name="Ada", team="Family", timezone="Europe/London", recorded=False):
        team_id = households.ensure_team(db, team)
        home = households.add_home(db, team_id, "Simulated home", timezone)
        for room in HOME.rooms:
            households.ensure_room(db, home, room)
        resident = households.add_resident(db, home, name, recorded=recorded)
        return Family(db, team_id, home, resident, *pair_watch(db, resident, 0))

    return new_family


@pytest.fixture
def family(new_family):
    return new_family()


@pytest.fixture
def deliver(db, settings):
    """`deliver(now)` works the outbox until nothing more is due."""

    def deliver(now, settings=settings):
        courier = Courier(settings)
        courier.step(db, now)
        while courier.busy:
            assert courier.finished.wait(60)
            courier.step(db, now)

    return deliver
