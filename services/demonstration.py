"""The demo's simulated residents: their homes, their weeks of history, and the scans that follow."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta
from operator import attrgetter
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from psycopg import Notify

from hearthwatch.clock import DAY, Clock, to_datetime
from hearthwatch.domain.scans import Scans
from hearthwatch.domain.stays import Stays
from hearthwatch.pipeline.training import train_home_from
from hearthwatch.protocols.messages import Upload, encode
from hearthwatch.settings import Settings
from hearthwatch.simulator import (
    Change,
    ChangeKind,
    Home,
    Watch,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)
from hearthwatch.simulator.care_watches import (
    CareWatch,
    CareWatchLife,
    as_received,
    simulate_care_watch,
    strongest_only,
)
from hearthwatch.store.connection import Connection
from hearthwatch.store.listening import listen
from hearthwatch.store.people import care_watches, households, watches

from .feeding import SCANS_PER_UPLOAD, upload
from .simulated_watch import SimulatedWatch

TEAM = "Demo"
TIMEZONE = "Europe/London"
HISTORY_DAYS = 35
FUTURE_DAYS = 2
ACCESS_POINTS = 16
DEVICE_ID = "simulated"

# One scan a minute, a fifth of the usual load, so that five weeks go through in seconds.
_WORN = Watch(burst=1, battery=0.8)
_CHARGED_AT_NIGHT = Watch(burst=1, battery=0.6, charging_hours=(time(22, 30), time(7)), timezone=TIMEZONE)

_CARE_WATCH = CareWatch(offline_spells_a_day=0)  # so that a visitor's press is always heard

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


@dataclass(slots=True)
class CareWatchWearer:
    """Its past is uploaded like the others', by a watch that stands in. From then on it speaks over TCP."""

    id: int
    name: str
    token: str  # of the stand-in
    life: CareWatchLife
    story = "wears a care watch, whose help button you can press on their page"

    def send_past(self, settings: Settings, now: int) -> None:
        entries = sorted(as_received(self.life.unasked(0, now)), key=attrgetter("time"))
        parts = (
            entries[first : first + SCANS_PER_UPLOAD] for first in range(0, len(entries), SCANS_PER_UPLOAD)
        )
        upload(settings, self.token, (encode(Upload(part)) for part in parts))

    def put_on_watch(self, db: Connection, settings: Settings, clock: Clock, stop: threading.Event) -> None:
        """It runs on threads of its own, until `stop` is set."""
        assert settings.watch_port is not None
        assert settings.database_url is not None
        for stand_in in watches.watches(db, self.id):
            watches.revoke_watch(db, stand_in.id, clock())
        care_watches.pair_care_watch(db, self.id, DEVICE_ID, clock(), "simulated")
        watch = SimulatedWatch((settings.host, settings.watch_port), DEVICE_ID, self.life, clock)
        threading.Thread(target=watch.run, args=(stop,), daemon=True).start()

        def press(_: Connection, notes: Sequence[Notify] | None) -> None:
            if notes:
                watch.raise_alarm()

        listen(settings.database_url, [care_watches.SIMULATED_BUTTON_CHANNEL], press, stop)


def enrol_simulated(db: Connection, team_id: int, clock: Clock, seed: int) -> list[SimulatedResident]:
    """Give each story a surveyed home, a resident and a watch."""
    residents = []
    for number, (story, watch, changes) in enumerate(STORIES):
        own_seed = seed * len(STORIES) + number
        one = _move_in(db, team_id, number, changes, ACCESS_POINTS, clock, own_seed)
        scans = simulate_scans(one.home, one.routine, watch, own_seed)
        residents.append(SimulatedResident(one.id, one.name, story, one.token, watch, scans))
    return residents


def enrol_care_watch_wearer(db: Connection, team_id: int, clock: Clock, seed: int) -> CareWatchWearer:
    own_seed = (seed + 1) * len(STORIES)
    one = _move_in(db, team_id, len(STORIES), (), _CARE_WATCH.networks, clock, own_seed)
    life = simulate_care_watch(one.home, one.routine, _CARE_WATCH, seed=own_seed)
    return CareWatchWearer(one.id, one.name, one.token, life)


class _MovedIn(NamedTuple):
    id: int
    name: str
    token: str
    home: Home
    routine: Stays


def _move_in(
    db: Connection,
    team_id: int,
    number: int,
    changes: Sequence[Change],
    networks: int,
    clock: Clock,
    seed: int,
) -> _MovedIn:
    """`networks` is how many the watch lists, in the survey too."""
    first_day = to_datetime(clock()).astimezone(ZoneInfo(TIMEZONE)).date() - timedelta(HISTORY_DAYS)
    letter = chr(ord("A") + number)
    home = simulate_home(seed, access_points=ACCESS_POINTS)
    routine = simulate_routine(home, first_day, HISTORY_DAYS + FUTURE_DAYS, TIMEZONE, changes, seed)
    began = int(routine.start[0])
    home_id = households.add_home(db, team_id, f"Simulated home {letter}", TIMEZONE)
    survey = simulate_survey(home, start=began - DAY, seed=seed)
    train_home_from(db, home_id, replace(survey, scans=strongest_only(survey.scans, networks)), clock)
    name = f"Simulated resident {letter}"
    resident_id = households.add_resident(db, home_id, name, recorded=True)
    _, token = watches.pair_watch(db, resident_id, began, "simulated")
    return _MovedIn(resident_id, name, token, home, routine)
