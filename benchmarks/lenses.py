"""How a home's true stays reach the rules, as live and as settled stays, through each kind of watch."""

from dataclasses import replace
from datetime import time

import numpy as np

from benchmarks.changes import ROOMS
from hearthwatch.domain.evidence import SCORED, weigh
from hearthwatch.domain.presence import AWAY
from hearthwatch.domain.room_kinds import kinds_of
from hearthwatch.domain.segmenting import segment, segment_entries
from hearthwatch.domain.stays import Stays
from hearthwatch.localization.locating import locate
from hearthwatch.localization.methods import train
from hearthwatch.protocols.packing import entries_of
from hearthwatch.simulator import Watch, presence_at, simulate_home, simulate_scans, simulate_survey
from hearthwatch.simulator.care_watches import (
    USUAL_CARE_WATCH,
    as_received,
    simulate_care_watch,
    strongest_only,
)

KINDS = kinds_of(ROOMS)
CARE_SURVEY = 20  # scans a room

WATCHES = {
    "worn": Watch(),
    "charged": Watch(charging_hours=(time(22, 30), time(7))),
    "offline": Watch(uploads_away=False),
}


class Lens:
    """No watch: the rules see the truth."""

    def __init__(self) -> None:
        self.errors: list[float] = []  # the share of wrong live rooms, in each call

    def __call__(self, truth: Stays, motionless: bool = False) -> tuple[Stays, Stays]:
        return truth, truth


class ScanningLens(Lens):
    """A watch that sends every access point, five scans a minute."""

    def __init__(self, watch: Watch, noise: float, seed: int) -> None:
        super().__init__()
        self.watch, self.seed, self.home = watch, seed, simulate_home(seed, KINDS, noise=noise)
        self.model = train(simulate_survey(self.home, seed=seed))

    def __call__(self, truth: Stays, motionless: bool = False) -> tuple[Stays, Stays]:
        scans = simulate_scans(self.home, truth, self.watch, self.seed + len(self.errors))
        live, settled = (locate(self.model, [scans], settled)[1].presence for settled in (False, True))
        true = presence_at(truth, scans.times)
        self.errors.append(float(np.mean((live != true)[(true >= 0) & ~scans.off_wrist] if len(true) else 0)))
        sent = (true != AWAY) | self.watch.uploads_away
        return segment(scans.times[sent], live[sent]).stays, segment(scans.times, settled).stays


class CareWatchLens(Lens):
    """A care watch after a short survey. Nobody answers its questions, so this counts too many alerts."""

    def __init__(self, noise: float, seed: int) -> None:
        super().__init__()
        self.seed, self.home = seed, simulate_home(seed, KINDS, noise=noise)
        survey = simulate_survey(self.home, CARE_SURVEY, seed=seed)
        self.model = train(replace(survey, scans=strongest_only(survey.scans, USUAL_CARE_WATCH.networks)))

    def __call__(self, truth: Stays, motionless: bool = False) -> tuple[Stays, Stays]:
        if not len(truth):
            return truth, truth
        span = int(truth.start[0]), int(truth.end[-1])
        life = simulate_care_watch(
            self.home, truth, motionless=[span] * motionless, seed=self.seed + len(self.errors)
        )
        sent = life.unasked(*span)
        prompt = [one for one in sent if not one.report.stored]
        return self._stays(prompt, truth, settled=False), self._stays(sent, truth, settled=True)

    def _stays(self, sent: list, truth: Stays, settled: bool) -> Stays:
        entries, _ = entries_of(sorted(as_received(sent), key=lambda entry: entry.time))
        marks = weigh(entries.status).marks
        scans = entries.scans[marks & SCORED != 0]
        presence = locate(self.model, [scans], settled)[1].presence
        if not settled:
            true = presence_at(truth, scans.times)
            self.errors.append(float(np.mean((presence != true)[true >= 0]) if np.any(true >= 0) else 0))
        return segment_entries(entries.scans.times, marks, presence, None, b"").stays


def lens_of(watch: str, noise: float, seed: int) -> Lens:
    if watch == "none":
        return Lens()
    return CareWatchLens(noise, seed) if watch == "care" else ScanningLens(WATCHES[watch], noise, seed)
