"""One resident on the whole platform, with a clock that the test moves."""

from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import cache

import numpy as np
from litestar.testing import TestClient

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.alerts.job_failures import note_outcome
from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.presence import AWAY
from hearthwatch.domain.stays import Stays
from hearthwatch.localization.methods import train
from hearthwatch.pipeline import settling
from hearthwatch.services.gateway.app import create_app
from hearthwatch.services.scheduler.jobs import all_jobs
from hearthwatch.simulator import Watch, simulate_home, simulate_scans, simulate_survey, simulate_uploads
from hearthwatch.store.alerts import alerts, contacts
from hearthwatch.store.people import households
from hearthwatch.store.reports import overview
from hearthwatch.store.scans import heartbeats
from tests.household import move_in
from tests.rhythm.diary import ROOMS
from tests.waiting import eventually

HOME = simulate_home(0, ROOMS, access_points=12, noise=0.5)
FIRST = date(2024, 3, 4)
MIDNIGHT = to_millis(datetime(2024, 3, 4, tzinfo=UTC))


@cache
def model():
    return train(simulate_survey(HOME, 120))


def at(clock, day=0):
    hours, minutes = map(int, clock.split(":"))
    return MIDNIGHT + day * DAY + hours * HOUR + minutes * MINUTE


def scans_in(room, start, end, every=MINUTE):
    """A burst of three scans each time."""
    presence = AWAY if room == "away" else HOME.rooms.index(room)
    stays = Stays(np.array([start]), np.array([end]), np.array([presence], np.int16))
    return simulate_scans(HOME, stays, Watch(burst=3, period=every), seed=start // SECOND)


class Platform:
    """The gateway, the scheduler's jobs and one contact, on a clock that the test moves. It is never down."""

    def __init__(self, db, settings, webhook):
        self.db, self.now, self.jobs = db, MIDNIGHT, all_jobs(settings)
        self.home = move_in(db, paired=MIDNIGHT - DAY).install(model(), MIDNIGHT - DAY)
        self.id = self.home.resident_id
        self.team = households.resident(db, self.id).team_id
        self.add_contact("Anna", webhook)
        heartbeats.record(db, [(0, MIDNIGHT - DAY, 1)])
        self.move_to(MIDNIGHT)

    @property
    def actor(self):
        return operator(self.now)

    def add_contact(self, name, webhook):
        contact = add_contact(self.db, self.actor, self.team, name, webhook.url(name))
        contacts.mark_tested(self.db, contact, self.now)

    def move_to(self, now):
        self.db.execute("UPDATE heartbeats SET beat_at = from_millis(%s)", (now,))
        self.db.execute("UPDATE watchdog SET checked_at = from_millis(%s)", (now,))
        self.db.execute("SELECT set_config('hearthwatch.now', %s, false)", (to_datetime(now).isoformat(),))
        self.now = now

    def send(self, *parts, now=None):
        """Upload each part whole, by default just after the last of their scans, and run the jobs."""
        self.move_to(now or max(int(part.times[-1]) for part in parts) + SECOND)
        for part in parts:
            for _, body in simulate_uploads(part, scans_per_upload=10_000):
                eventually(lambda body=body: self.client.post("/v1/scans", content=body).status_code == 202)
        self.run()

    def run(self, now=None):
        self.move_to(now or self.now)
        for job in self.jobs:
            if job.name != "expire":
                note_outcome(self.db, job.name, job.work(self.db, self.now), self.now)
        self.db.execute(
            "INSERT INTO job_runs VALUES ('live', shown_at())"
            " ON CONFLICT (job) DO UPDATE SET succeeded_at = shown_at()"
        )

    def live(self, diary, until, every=MINUTE):
        """Send a diary's history up to that time, and settle all of it."""
        self.send(simulate_scans(HOME, diary.stays.until(until), Watch(burst=1, period=every)), now=until)
        settling.settle_due(self.db, settling.ModelCache(), self.now, hurry=True)
        self.run()

    def alerts(self):
        return alerts.list_alerts(self.db, resident_id=self.id)[::-1]

    def unresolved(self):
        return [(one.kind, one.urgency) for one in self.alerts() if one.state != "resolved"]

    def row(self):
        return overview.resident(self.db, self.id)


@contextmanager
def with_gateway(platform, settings):
    with TestClient(create_app(settings, lambda: platform.now)) as platform.client:
        platform.client.headers["Authorization"] = f"Bearer {platform.home.token}"
        eventually(lambda: platform.client.get("/readyz").status_code == 200)
        yield platform
