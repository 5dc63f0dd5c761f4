"""Measure the default method: its cost beside the random forest, or with DATA its honesty on recordings.

    python -m benchmarks.rooms [DATA]

DATA holds rooms/CASE/, each with a train.csv.gz and a test.csv.gz.
"""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.hmm import report, seconds
from hearthwatch.domain.presence import UNKNOWN, presence_names
from hearthwatch.domain.scans import Survey
from hearthwatch.files.scans import read_survey
from hearthwatch.localization import methods
from hearthwatch.localization.locating import locate
from hearthwatch.localization.method import FRESH_STATE, align
from hearthwatch.simulator import simulate_home, simulate_survey

BANDS = (0, 0.5, 0.7, 0.9, 1.01)  # of stated probability


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    data = parser.parse_args().data
    if data is None:
        compare_cost()
        return
    cases = {
        case.name: (read_survey(case / "train.csv.gz"), read_survey(case / "test.csv.gz"))
        for case in sorted(data.glob("rooms/*/"))
    }
    print_calibration(cases)
    print_left_out(cases)


def compare_cost() -> None:
    home = simulate_home(rooms=6, access_points=74)
    survey, test = simulate_survey(home, 300), simulate_survey(home, 10_000, seed=1)
    model = methods.train(survey)
    forest = RandomForestClassifier(100, random_state=0).fit(survey.scans.rssi, survey.labels)
    size = sum(array.nbytes for array in (model.access_points, *model.parameters().values()))
    training = seconds(lambda: methods.train(survey), 2)
    print(f"74 access points, 6 rooms: {size / 1000:.0f} KB of arrays, trained in {training:.2f} s")
    readings = align(test.scans, model.access_points)
    print(f"{'':52}{'tracker':>12}{'forest':>12}{'ratio':>8}")
    ours, theirs = (
        seconds(lambda: model.live(FRESH_STATE, readings)),
        seconds(lambda: forest.predict_proba(test.scans.rssi)),
    )
    report("a scan, in one large batch (µs)", 1e6 * ours / len(readings), 1e6 * theirs / len(readings))
    windows = [slice(start, start + 5) for start in range(0, 200, 5)]
    ours = seconds(lambda: [model.live(FRESH_STATE, readings[window]) for window in windows])
    theirs = seconds(lambda: [forest.predict_proba(test.scans.rssi[window]) for window in windows])
    report("a window of five scans, one a call (µs)", 1e6 * ours / len(windows), 1e6 * theirs / len(windows))


def print_calibration(cases: dict[str, tuple[Survey, Survey]]) -> None:
    """Over all cases: the mean stated probability in each band, and how often those answers were right."""
    models = {name: methods.train(survey) for name, (survey, _) in cases.items()}
    for settled in (False, True):
        stated, right = [], []
        for name, (survey, test) in cases.items():
            estimates = locate(models[name], [test.scans], settled)[1]
            answers = np.array(presence_names(survey.rooms))[estimates.presence]
            stated.append(estimates.probability)
            right.append(answers == np.array(test.rooms)[test.labels])
        probability, hits = np.concatenate(stated), np.concatenate(right)
        bands = [(low <= probability) & (probability < high) for low, high in pairwise(BANDS)]
        cells = (
            f"{probability[band].mean():.2f} → {hits[band].mean():.2f} ({band.mean():.0%})" for band in bands
        )
        print("settled" if settled else "live   ", "stated → right (share of scans):", *cells, sep="  ")


def print_left_out(cases: dict[str, tuple[Survey, Survey]]) -> None:
    """Each room in turn is left out of the survey: the share of its test scans that settle as `unknown`."""
    for name, (survey, test) in cases.items():
        shares = []
        for label, room in enumerate(survey.rooms):
            if room in test.rooms:
                presence = locate(methods.train(_without(survey, label)), [test.scans], True)[1].presence
                shares.append(np.mean(presence[test.labels == test.rooms.index(room)] == UNKNOWN))
        print(f"{name:16} unknown: mean {np.mean(shares):.0%}, from {min(shares):.0%} to {max(shares):.0%}")


def _without(survey: Survey, label: int) -> Survey:
    kept = survey.labels != label
    labels = survey.labels[kept] - (survey.labels[kept] > label)
    rooms = survey.rooms[:label] + survey.rooms[label + 1 :]
    return replace(survey, scans=survey.scans[kept], rooms=rooms, labels=labels.astype(np.int16))


if __name__ == "__main__":
    main()
