"""What a change of routers does to rooms: `python -m benchmarks.routers [--seeds FIRST COUNT] [CASE...]`.

With no CASE it simulates homes. A CASE is a folder with a real `train.csv.gz` and `test.csv.gz`, in which
random sets of the loudest access points are replaced.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hearthwatch import research
from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.domain.presence import AWAY
from hearthwatch.domain.scans import NOT_HEARD, Scans
from hearthwatch.localization.healing.stage import mended
from hearthwatch.localization.stages import StageStates, estimate_settled
from hearthwatch.simulator.homes import OWN_ACCESS_POINTS, Home
from hearthwatch.simulator.routers import switched_off, switched_on, with_new_routers

MOST_GAIN_DB = 6
NEIGHBOURS = (0, 1, 3, 9, 27)
UNSURVEYED = 2  # neighbours that came after the survey, where there are any


def simulated(neighbours: int, seed: int) -> Iterator[tuple[str, list[float]]]:
    """For each event, per cent of the later scans that are right, in a wrong room, falsely away or flagged.

    The last figure is 100 if a replacement was announced.
    """
    random, surveyed = np.random.default_rng(seed), OWN_ACCESS_POINTS + neighbours
    home, other = (
        research.simulate_home(each, access_points=surveyed + UNSURVEYED * bool(neighbours), noise=1.5)
        for each in (seed, seed + 10_000)
    )
    survey = research.simulate_survey(home, 150, seed=seed)
    always = np.ones(len(survey.scans), np.bool_)
    model = research.train(
        replace(survey, scans=switched_off(survey.scans, home.access_points[surveyed:], always))
    )
    stays = research.simulate_routine(home, date(2024, 3, 4), 3, seed=seed)
    scans, elsewhere = (research.simulate_scans(each, stays, seed=seed) for each in (home, other))
    at = int(scans.times[0] + random.integers(12 * HOUR, 36 * HOUR))
    after = scans.times >= at
    for event, changed in _events(home, scans, elsewhere, at, random):
        truth = np.full(len(scans), AWAY) if event == "holiday" else research.presence_at(stays, scans.times)
        readings = research.align(changed, model.access_points)
        estimates, states = estimate_settled(model, StageStates(), readings, len(readings))
        found, truth = estimates.presence[after], truth[after]
        wrong = found != truth
        shares = [~wrong, wrong & (found >= 0), wrong & (found == AWAY), estimates.radio_changed[after]]
        yield event, [100 * float(np.mean(each)) for each in (*shares, bool(mended(states.healing)))]


def _events(
    home: Home, scans: Scans, elsewhere: Scans, at: int, random: np.random.Generator
) -> Iterator[tuple[str, Scans]]:
    own, after = home.access_points[:OWN_ACCESS_POINTS], scans.times >= at
    gains = random.integers(-MOST_GAIN_DB, MOST_GAIN_DB + 1, len(own))
    yield "nothing", scans
    yield "one replaced", with_new_routers(scans, own[:1], gains[:1], at, at + 20 * MINUTE)
    yield "all replaced", with_new_routers(scans, own, gains, at, at + 20 * MINUTE)
    yield "put elsewhere", switched_on(switched_off(scans, own, after), elsewhere.rssi[:, : len(own)], after)
    yield "off for 6 h", switched_off(scans, own, after & (scans.times < at + 6 * HOUR))
    yield "off for good", switched_off(scans, own, after)
    yield "holiday", switched_on(switched_off(scans, scans.access_points, after), elsewhere.rssi, after)


def real(case: Path, seeds: range) -> None:
    """Print the per cent of scans wrong: unchanged, with access points replaced, and with them only lost."""
    survey, test = (research.read_survey(case / f"{name}.csv.gz") for name in ("train", "test"))
    model, truth = research.train(survey), np.array(test.rooms)[test.labels]

    def error(scans: Scans) -> float:
        return 100 * float(np.mean(research.room_names(model, research.locate(model, scans, True)) != truth))

    healed, lost = [], []
    for seed in seeds:
        random = np.random.default_rng(seed)
        keys, at = (
            _some_loud(survey.scans, test.scans, random),
            int(test.scans.times[seed % 2 * len(truth) // 3]),
        )
        gains = random.integers(-MOST_GAIN_DB, MOST_GAIN_DB + 1, len(keys))
        healed.append(error(with_new_routers(test.scans, keys, gains, at, at)))
        lost.append(error(switched_off(test.scans, keys, test.scans.times >= at)))
    print(
        f"{case.parent.name}/{case.name}: unchanged {error(test.scans):.1f}, "
        f"replaced {np.mean(healed):.1f} (worst {max(healed):.1f}), lost {np.mean(lost):.1f}",
        flush=True,
    )


def _some_loud(survey: Scans, test: Scans, random: np.random.Generator) -> NDArray[np.int64]:
    """Half of the sixteen loudest, or of all if there are fewer."""
    loudness = np.where(survey.rssi == NOT_HEARD, -100, survey.rssi).mean(axis=0)
    loudest = survey.access_points[np.argsort(-loudness)]
    loudest = loudest[np.isin(loudest, test.access_points)][:16]
    return random.choice(loudest, len(loudest) // 2, replace=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="*")
    parser.add_argument(
        "--seeds", type=int, nargs=2, default=(100, 8), help="those below 100 chose the settings"
    )
    arguments = parser.parse_args()
    seeds = range(arguments.seeds[0], sum(arguments.seeds))
    for case in arguments.cases:
        real(case, seeds)
    for neighbours in () if arguments.cases else NEIGHBOURS:
        results = defaultdict(list)
        for seed in seeds:
            for event, figures in simulated(neighbours, seed):
                results[event].append(figures)
        print(f"{neighbours:2} neighbours    right  wrong room  false away  flagged  announced")
        for event, rows in results.items():
            print(
                "{:14}{:8.1f}{:12.1f}{:12.1f}{:9.1f}{:11.0f}".format(event, *np.mean(rows, axis=0)),
                flush=True,
            )


if __name__ == "__main__":
    main()
