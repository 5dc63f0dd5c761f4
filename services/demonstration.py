"""The demo's simulated residents: their homes, their weeks of history, and the scans that follow."""

from dataclasses import dataclass
from datetime import time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.clock import DAY, Clock, to_datetime
from hearthwatch.domain.scans import Scans
from hearthwatch.pipeline.training import train_home_from
from hearthwatch.settings import Settings
from hearthwatch.simulator import (
    Change,
    ChangeKind,
    Watch,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, watches

from .feeding import SCANS_PER_UPLOAD, upload

TEAM = "Demo"
TIMEZONE = "Europe/London"
HISTORY_DAYS = 35
FUTURE_DAYS = 2
ACCESS_POINTS = 16

# One scan a minute, a fifth of the usual load, so that five weeks go through in seconds.
_WORN = Watch(burst=1, battery=0.8)
_CHARGED_AT_NIGHT = Watch(burst=1, battery=0.6, charging_hours=(time(22, 30), time(7)), timezone=TIMEZONE)

STORIES = (
    ("keeps to a steady routine", _WORN, ()),
    ("has had three restless nights", _WORN, (Change(ChangeKind.RESTLESS_NIGHTS, HISTORY_DAYS - 3),)),
    ("has been hours late for four days", _WORN, (Change(ChangeKind.LATE_DAYS, HISTORY_DAYS - 4),)),
    ("charges the watch every night", _CHARGED_AT_NIGHT, ()),
)


@dataclass(slots=True)
class SimulatedResident:
    id: int
    name: str
    story: str
    token: str
    watch: Watch
    unsent: Scans

    def send_until(self, settings: Settings, now: int) -> None:
        due = int(np.searchsorted(self.unsent.times, now))
        if due:
            bodies = simulate_uploads(self.unsent[:due], None, self.watch, SCANS_PER_UPLOAD)
            upload(settings, self.token, (body for _, body in bodies))
            self.unsent = self.unsent[due:]


def enrol_simulated(db: Connection, team_id: int, clock: Clock, seed: int) -> list[SimulatedResident]:
    """Give each story a surveyed home, a resident and a watch."""
    first_day = to_datetime(clock()).astimezone(ZoneInfo(TIMEZONE)).date() - timedelta(HISTORY_DAYS)
    residents = []
    for number, (story, watch, changes) in enumerate(STORIES):
        letter, own_seed = chr(ord("A") + number), seed * len(STORIES) + number
        home = simulate_home(own_seed, access_points=ACCESS_POINTS)
        routine = simulate_routine(home, first_day, HISTORY_DAYS + FUTURE_DAYS, TIMEZONE, changes, own_seed)
        began = int(routine.start[0])
        home_id = households.add_home(db, team_id, f"Simulated home {letter}", TIMEZONE)
        train_home_from(db, home_id, simulate_survey(home, start=began - DAY, seed=own_seed), clock)
        name = f"Simulated resident {letter}"
        resident_id = households.add_resident(db, home_id, name, recorded=True)
        _, token = watches.pair_watch(db, resident_id, began, "simulated")
        scans = simulate_scans(home, routine, watch, own_seed)
        residents.append(SimulatedResident(resident_id, name, story, token, watch, scans))
    return residents
