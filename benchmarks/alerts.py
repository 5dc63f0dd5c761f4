"""Measures the alert rate, recall and delay on recorded homes: as they are, and through simulated scans.

python -m benchmarks.alerts FOLDER [--watch none|worn|charged|offline|care] [--trials 2] [--noise 2]

FOLDER has a file of stays for each home, in UTC, with the rooms of `benchmarks.changes`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from numpy.random import Generator

from benchmarks.changes import BATHROOM, CHANGES, GAP, ROOMS, Minutes
from benchmarks.lenses import KINDS, UTC, WATCHES, Lens, lens_of
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.domain.stays import Stays
from hearthwatch.files.stays import read_stays
from hearthwatch.rules.backtest import WouldRaise, alerts_of, live_alerts_of, review_days
from hearthwatch.rules.registry import RULES

TECHNICAL = {kind for kind, rule in RULES.items() if rule.technical}
MINUTES = DAY // MINUTE
COVERED = 0.9  # of a day, for it to be scored
FIRST_DAYS = 21  # such days come before those that are scored
STOPS_A_TRIAL = 8


@dataclass
class Results:
    days: Counter[bool] = field(default_factory=Counter)  # by whether they are scored
    alerts: Counter[tuple[str, bool]] = field(default_factory=Counter)
    found: defaultdict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    chance: defaultdict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    hours: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[float] = field(default_factory=list)


class Recording:
    def __init__(self, path: Path, lens: Lens) -> None:
        stays, rooms = read_stays(path)
        presences = np.array([*map(ROOMS.index, rooms), *NOT_ROOMS])[stays.presence]
        self.origin, self.lens = int(stays.start[0]) // DAY * DAY, lens
        self.days = np.full(((stays.end[-1] - self.origin) // DAY + 1, MINUTES), GAP, np.int16)
        for start, end, presence in zip(stays.start, stays.end, presences, strict=True):
            self.days.flat[(start - self.origin) // MINUTE : (end - self.origin) // MINUTE] = presence
        self.covered = (self.days != GAP).mean(axis=1) >= COVERED
        self.scored = self.covered & (self.covered.cumsum() > FIRST_DAYS)
        self.live, self.settled = lens(_stays(self.origin, self.days.ravel()))

    def continued(self, at: int, minutes: Minutes, motionless: bool = False) -> tuple[Stays, Stays]:
        """Live and settled stays, had these minutes followed from time `at`."""
        live, settled = self.lens(_stays(at, minutes), motionless)
        return _joined(self.live, at, live), _joined(self.settled, at, settled)

    def keys(self, alerts: list[WouldRaise]) -> set[tuple[str, int]]:
        return {(a.kind, (a.time - 1 - self.origin) // DAY) for a in alerts if a.kind not in TECHNICAL}


def _stays(origin: int, minutes: Minutes) -> Stays:
    edges = np.flatnonzero(np.diff(minutes, prepend=GAP - 1, append=GAP - 1))
    stays = Stays(origin + edges[:-1] * MINUTE, origin + edges[1:] * MINUTE, minutes[edges[:-1]])
    return stays[stays.presence != GAP]


def _joined(before: Stays, at: int, after: Stays) -> Stays:
    before = before[before.start < at]
    return Stays(
        np.append(before.start, after.start),
        np.append(np.minimum(before.end, at), after.end),
        np.append(before.presence, after.presence),
    )


def score_changes(home: Recording, trials: int, rng: Generator, results: Results) -> None:
    """A change is found by an alert, while it lasts, of a kind and date that the untouched home lacks."""
    usual = alerts_of(home.settled, KINDS, UTC, home.live)
    results.days.update(home.scored.tolist())
    results.alerts.update((a.kind, bool(home.scored[(a.time - home.origin) // DAY])) for a in usual)
    known = home.keys(usual)
    for change, length in CHANGES.items():
        starts = [d for d in np.flatnonzero(home.scored[:-length]) if home.covered[d:][:length].mean() > 0.85]
        for first in rng.choice(starts, trials) if starts else ():
            days = home.days[first : first + length + 1].copy()
            change(days[:-1], rng)
            live, settled = home.continued(home.origin + first * DAY, days.ravel()[: -MINUTES // 2])
            news = home.keys(alerts_of(settled, KINDS, UTC, live)) - known
            results.found[change.__name__].append(any(day >= first for _, day in news))
            results.chance[change.__name__].append(any(0 <= day - first < length for _, day in known))


def delays(home: Recording, count: int, rng: Generator) -> Iterator[tuple[str, float]]:
    """Hours from when the resident stops for good to the next urgent alert, or 24."""
    minutes = home.days.ravel()
    at_home = home.scored.repeat(MINUTES) & (minutes >= 0)
    entering = at_home & (minutes == BATHROOM) & (np.roll(minutes, 1) != BATHROOM)
    profiles = [review.profile for _, review in review_days(home.settled, list(KINDS.values()), UTC)]
    for name, moments in (("anywhere", at_home), ("bathroom", entering)):
        for minute in rng.choice(np.flatnonzero(moments), count) if moments.any() else ():
            at, today = home.origin + minute * MINUTE, minute // MINUTES
            live, _ = home.continued(at, np.full(MINUTES, minutes[minute]), motionless=True)
            periods = [
                (home.origin + day * DAY, home.origin + (day + 1) * DAY, profiles[min(day, today) - 1])
                for day in (today - 1, today, today + 1)
            ]
            alerts = live_alerts_of(live, KINDS, UTC, periods)
            soonest = min((a.time for a in alerts if a.urgent and a.time >= at), default=at + DAY)
            yield name, (soonest - at) / HOUR


def report(results: Results) -> None:
    print(f"Room errors, live: {np.mean(results.errors or [0]):.1%}")
    print(f"Alerts in 30 days, over {results.days[True]} scored days and {results.days[False]} others:")
    kinds = {kind for kind, _ in results.alerts}
    for name, group in (
        *((kind, {kind}) for kind in sorted(kinds)),
        ("all but technical", kinds - TECHNICAL),
        ("all", kinds),
    ):
        rates = (30 * sum(results.alerts[k, s] for k in group) / results.days[s] for s in (True, False))
        print(f"  {name:20}", *(f"{rate:5.2f}" for rate in rates))
    print("Changes found, and how often the untouched days had an alert too:")
    for name, hits in results.found.items():
        print(f"  {name:20} {np.mean(hits):5.0%} {np.mean(results.chance[name]):5.0%} of {len(hits)}")
    print(f"  {'mean':20} {np.mean([np.mean(hits) for hits in results.found.values()]):5.0%}")
    for name, hours in results.hours.items():
        mean, high = np.mean(hours), np.quantile(hours, 0.9)
        print(f"Stopped, {name}: {mean:.2f} h on average; nine in ten of {len(hours)} within {high:.2f} h")


def main(
    folder: Path,
    watch: Annotated[str, typer.Option(help=f"One of none, {', '.join(WATCHES)} or care.")] = "none",
    homes: int = 15,
    trials: int = 2,
    noise: float = 2.0,
    seed: int = 0,
) -> None:
    rng, results = np.random.default_rng(seed), Results()
    for number, path in enumerate(sorted(folder.glob("*.csv*"))[:homes]):
        home = Recording(path, lens_of(watch, noise, seed + number))
        results.errors += home.lens.errors
        score_changes(home, trials, rng, results)
        for name, hours in delays(home, STOPS_A_TRIAL * trials, rng):
            results.hours[name].append(hours)
    report(results)


if __name__ == "__main__":
    typer.run(main)
