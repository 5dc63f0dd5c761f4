"""A simulated resident with a surveyed home and a paired watch, for tests of the whole path."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache

import numpy as np

from hearthwatch.clock import DAY, SECOND, to_datetime, to_millis
from hearthwatch.domain.segmenting import segment
from hearthwatch.localization import methods
from hearthwatch.localization.locating import locate
from hearthwatch.localization.method import permille
from hearthwatch.localization.model_file import dump_model
from hearthwatch.pipeline.transaction import Arrival
from hearthwatch.protocols.messages import UPLOAD, ScanMessage, decode
from hearthwatch.simulator import (
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import models, uploads
from hearthwatch.store.scans.stays import stay_rows

FIRST_DAY = date(2024, 3, 4)
START = to_millis(datetime(2024, 3, 4, tzinfo=UTC))


@cache
def simulated(seed=0, method=methods.DEFAULT, days=3):
    """A model, and scans at five a minute from START on."""
    home = simulate_home(seed, access_points=10)
    model = methods.train(simulate_survey(home, 120, seed=seed), method)
    return model, simulate_scans(home, simulate_routine(home, FIRST_DAY, days, seed=seed), seed=seed)


def between(scans, start, end):
    return scans[(scans.times >= START + start) & (scans.times < START + end)]


@dataclass
class Household:
    db: object
    home_id: int
    resident_id: int
    watch_id: int
    token: str

    def install(self, model, now=START):
        numbers = [households.ensure_room(self.db, self.home_id, room) for room in model.rooms]
        models.add_model(self.db, self.home_id, now, model.method, numbers, (), dump_model(model))
        return self

    def arrivals(self, scans, per_upload=None, received=None):
        """One for each burst, received a second after it unless a time is given."""
        return [
            self.arrival(decode(UPLOAD, body).scans, received or sent)
            for sent, body in simulate_uploads(scans, scans_per_upload=per_upload)
        ]

    def arrival(self, scans, received=None, **fields):
        received = received or to_millis(scans[-1].time) + SECOND
        message = {"resident": self.resident_id, "watch": self.watch_id} | fields
        return Arrival(0, ScanMessage(version=1, received=to_datetime(received), scans=scans, **message))

    def estimates(self):
        return [tuple(each) for each in uploads.live_estimates(self.db, self.resident_id)]

    def scan_times(self):
        query = "SELECT to_millis(time) FROM live_estimates WHERE resident_id = %s ORDER BY 1"
        return [time for (time,) in self.db.execute(query, (self.resident_id,))]

    def stays(self, table="stays"):
        query = f"SELECT to_millis(start_at), to_millis(end_at), presence FROM {table} WHERE resident_id = %s"
        return sorted(self.db.execute(query, (self.resident_id,)))

    def state(self, column):
        query = f"SELECT {column} FROM resident_states WHERE resident_id = %s"
        return self.db.execute(query, (self.resident_id,)).fetchone()[0]


def move_in(db, paired=START - DAY, recorded=False):
    home_id = households.add_home(db, households.ensure_team(db, "Team"), "Home", "UTC")
    resident_id = households.add_resident(db, home_id, "Resident", recorded=recorded)
    return Household(db, home_id, resident_id, *watches.pair_watch(db, resident_id, paired))


def located(model, scans):
    """What `locate` prints, in the form of `Household.estimates`."""
    times, estimates = locate(model, [scans])
    return list(map(tuple, np.c_[times, estimates.presence, permille(estimates.probability)].tolist()))


def located_stays(model, scans):
    """The stays of `locate --settled`, in the form of `Household.stays`."""
    times, estimates = locate(model, [scans], settled=True)
    return [row[1:] for row in stay_rows(0, segment(times, estimates.presence).stays)]
