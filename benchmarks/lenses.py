"""How a home's true stays reach the rules, as live and as settled stays, through each kind of watch."""

from dataclasses import replace
from datetime import time
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.changes import ROOMS
from hearthwatch.clock import DAY, SECOND
from hearthwatch.domain.entries import Entries
from hearthwatch.domain.evidence import SCORED, weigh
from hearthwatch.domain.presence import AWAY
from hearthwatch.domain.room_kinds import kinds_of
from hearthwatch.domain.segmenting import segment, segment_entries
from hearthwatch.domain.stays import Stays
from hearthwatch.files.scans import join_scans
from hearthwatch.localization.locating import locate
from hearthwatch.localization.methods import train
from hearthwatch.protocols.packing import entries_of
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.rules.backtest import live_alerts_of, review_days
from hearthwatch.rules.questions import ASK_AHEAD
from hearthwatch.rules.registry import RULES
from hearthwatch.simulator import Watch, presence_at, simulate_home, simulate_scans, simulate_survey
from hearthwatch.simulator.care_watches import (
    USUAL_CARE_WATCH,
    Sent,
    as_received,
    simulate_care_watch,
    strongest_only,
)

KINDS = kinds_of(ROOMS)
UTC = ZoneInfo("UTC")
CARE_SURVEY = 20  # scans a room
REPORTS_ASKED_FOR = range(4 * SECOND, 180 * SECOND, 18 * SECOND)  # ten, as one model of watch sends
ASKING_ROUNDS = 3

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
    """A care watch after a short survey. It reports when asked to before an alert, but nobody answers it."""

    def __init__(self, noise: float, seed: int) -> None:
        super().__init__()
        self.seed, self.home = seed, simulate_home(seed, KINDS, noise=noise)
        survey = simulate_survey(self.home, CARE_SURVEY, seed=seed)
        self.model = train(replace(survey, scans=strongest_only(survey.scans, USUAL_CARE_WATCH.networks)))
        self.profiles: dict[
            int, bytes
        ] = {}  # by the midnight from which each holds, in the first stays given

    def __call__(self, truth: Stays, motionless: bool = False) -> tuple[Stays, Stays]:
        if not len(truth):
            return truth, truth
        span, seed = (int(truth.start[0]), int(truth.end[-1])), self.seed + len(self.errors)
        life = simulate_care_watch(self.home, truth, motionless=[span] * motionless, seed=seed)
        sent = life.unasked(*span)
        late = [one.report.time for one in sent if one.report.stored]
        entries = _with(None, sent)
        if not self.profiles:
            reviews = review_days(self._stays(entries, settled=True), list(KINDS.values()), UTC)
            self.profiles = {day_bounds(day.date, UTC)[1]: review.profile for day, review in reviews}
        periods = [(at, at + DAY, self.profiles.get(at)) for at in range(span[0] // DAY * DAY, span[1], DAY)]
        asked: list[int] = []
        for _ in range(ASKING_ROUNDS):  # an answer can move later alerts, which are then asked about in turn
            live = self._stays(entries[~np.isin(entries.scans.times, late)], settled=False)
            due = [one.time for one in live_alerts_of(live, KINDS, UTC, periods) if RULES[one.kind].before]
            new = [time for time in due if all(abs(time - known) > ASK_AHEAD for known in asked)]
            times = [time - ASK_AHEAD + wait for time in new for wait in REPORTS_ASKED_FOR]
            if not (reports := [Sent(time, life.asked(time)) for time in times if life.is_online(time)]):
                break
            entries, asked = _with(entries, reports), asked + new
        else:
            live = self._stays(entries[~np.isin(entries.scans.times, late)], settled=False)
        minutes = life.scans.times[(life.presence >= 0) & (life.scans.times >= live.start[0])]
        self.errors.append(
            float(np.mean(presence_at(live, minutes) != presence_at(truth, minutes)) if len(minutes) else 0)
        )
        return live, self._stays(entries, settled=True)

    def _stays(self, entries: Entries, settled: bool) -> Stays:
        marks = weigh(entries.status).marks
        presence = locate(self.model, [entries.scans[marks & SCORED != 0]], settled)[1].presence
        return segment_entries(entries.scans.times, marks, presence, None, b"").stays


def _with(known: Entries | None, sent: list[Sent]) -> Entries:
    """The entries that are known and those of what was sent, in order of time."""
    parts = [*filter(None, [known]), entries_of(as_received(sent))[0]]
    both = Entries(
        join_scans([part.scans for part in parts]), np.concatenate([part.status for part in parts])
    )
    return both[np.argsort(both.scans.times, kind="stable")]


def lens_of(watch: str, noise: float, seed: int) -> Lens:
    if watch == "none":
        return Lens()
    return CareWatchLens(noise, seed) if watch == "care" else ScanningLens(WATCHES[watch], noise, seed)
