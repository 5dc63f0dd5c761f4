"""Chooses the live rules' `Thresholds` on some recorded homes, and measures them on the homes left out.

python -m benchmarks.thresholds FOLDER [--folds 5]

The choice is the candidate with the fewest alerts, among those that find a stop and an evening without a
return soon enough. The daily alerts do not depend on it, and are counted too.
"""

from itertools import product
from pathlib import Path

import numpy as np
import typer

from benchmarks.alerts import MINUTES, TECHNICAL, UTC, Recording
from benchmarks.lenses import KINDS, Lens
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.domain.presence import AWAY
from hearthwatch.rhythm.daily_kinds import DAILY_TITLES
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.rhythm.learning import Thresholds, learn_profile
from hearthwatch.rhythm.summary import calendar
from hearthwatch.rules.backtest import alerts_of, live_alerts_of, review_days

CANDIDATES = [Thresholds(*values) for values in product((180, 240), (5, 10), (1320, 1350, 1380))]
MOST_HOURS = {"stopped": 4.7, "not home": 3.4}
TRIALS = 40  # of each emergency in each home
EVENING = 17 * 60  # minutes


def measure(home: Recording, seed: int) -> np.ndarray:
    """(candidates, 4): the home's alerts and days, and its mean hours to find each emergency."""
    reviews = list(review_days(home.settled, list(KINDS.values()), UTC))
    summaries = [review.summary for _, review in reviews]
    calendars = [calendar(summaries[:n], day.summary) for n, (day, _) in enumerate(reviews)]
    daily = sum(alert.kind in DAILY_TITLES for alert in alerts_of(home.settled, KINDS, UTC))
    emergencies = _emergencies(home, np.random.default_rng(seed))
    rows = []
    for thresholds in CANDIDATES:
        profiles = [None, *(learn_profile(days, thresholds).tobytes() for days in calendars)]
        periods = [(*day_bounds(day.date, UTC), profiles[n]) for n, (day, _) in enumerate(reviews)]
        live = sum(one.kind not in TECHNICAL for one in live_alerts_of(home.settled, KINDS, UTC, periods))
        hours = [np.mean([_delay(home, profiles, *trial) for trial in trials]) for trials in emergencies]
        rows.append((live + daily, len(home.days), *hours))
    return np.array(rows)


def _emergencies(home: Recording, rng: np.random.Generator) -> list[list[tuple]]:
    """For stopping and for leaving: each trial's time, and the stays that the rules then see."""
    minutes = home.days.ravel()
    at_home = home.scored.repeat(MINUTES) & (minutes >= 0)
    evening = at_home & (np.arange(len(minutes)) % MINUTES >= EVENING)

    def trial(minute: int, presence: int) -> tuple:
        at = home.origin + minute * MINUTE
        return at, home.continued(at, np.full(MINUTES, presence, np.int16))[0]

    return [
        [trial(minute, minutes[minute]) for minute in rng.choice(np.flatnonzero(at_home), TRIALS)],
        [trial(minute, AWAY) for minute in rng.choice(np.flatnonzero(evening), TRIALS)],
    ]


def _delay(home: Recording, profiles: list, at: int, stays) -> float:
    profile = profiles[(at - home.origin) // DAY]
    found = live_alerts_of(stays, KINDS, UTC, [(at, at + DAY, profile)])
    return next(((one.time - at) / HOUR for one in found if one.urgent), 24)


def summary(table: np.ndarray) -> np.ndarray:
    """From (homes, …, 4), the alerts in 30 days and the two mean delays."""
    alerts, days, *_ = np.moveaxis(table.sum(axis=0), -1, 0)
    return np.stack((30 * alerts / days, *np.moveaxis(table.mean(axis=0), -1, 0)[2:]), axis=-1)


def choose(table: np.ndarray) -> int:
    rate, *hours = summary(table).T
    too_slow = sum(
        np.maximum(found - most, 0) for found, most in zip(hours, MOST_HOURS.values(), strict=True)
    )
    return int(np.lexsort((rate, too_slow))[0])


def main(folder: Path, folds: int = 5) -> None:
    paths = sorted(folder.glob("*.csv*"))
    table = np.array([measure(Recording(path, Lens()), seed) for seed, path in enumerate(paths)])
    fold_of = np.arange(len(paths)) % folds
    chosen = [choose(table[fold_of != fold]) for fold in range(folds)]
    left_out = table[np.arange(len(paths)), np.array(chosen)[fold_of]]
    line = "{:.2f} alerts in 30 days; a stop is found after {:.1f} h, and not coming home after {:.1f} h"
    for candidate, figures in zip(CANDIDATES, summary(table), strict=True):
        print(tuple(candidate), line.format(*figures))
    print("Chosen on all homes:", CANDIDATES[choose(table)])
    print("On homes left out of the choice:", line.format(*summary(left_out)))


if __name__ == "__main__":
    typer.run(main)
