"""Time `hmm` beside scikit-learn's random forest and hmmlearn, on one thread.

    python -m benchmarks.hmm [--small] [--case FOLDER]

The home is simulated (74 access points, 5 rooms), unless FOLDER has a train.csv.gz and a test.csv.gz.
"""

import argparse
import logging
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from sklearn.ensemble import RandomForestClassifier

from hearthwatch.domain.scans import Survey
from hearthwatch.files.scans import read_survey
from hearthwatch.localization import hmm
from hearthwatch.localization.hmm.discrete import Alphabet
from hearthwatch.localization.method import FRESH_STATE, Readings, align
from hearthwatch.localization.model_file import dump_model, load_model
from hearthwatch.simulator import simulate_home, simulate_survey

OPTIONS = hmm.Options()
S = OPTIONS.window


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--small", action="store_true", help="a quick run that only shows that it works")
    parser.add_argument("--case", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if arguments.case:
        survey, test = (read_survey(arguments.case / f"{part}.csv.gz") for part in ("train", "test"))
    else:
        home = simulate_home(rooms=5, access_points=8 if arguments.small else 74)
        survey = simulate_survey(home, scans_per_room=300)
        test = simulate_survey(home, scans_per_room=200 if arguments.small else 20_000, seed=1)

    model = hmm.train(survey, OPTIONS)
    readings = align(test.scans, model.access_points)[: len(test.scans) // S * S]
    print(f"{len(model.rooms)} rooms, {len(model.access_points)} access points, {len(readings):,} scans")
    print(f"{'':52}{'hmm':>12}{'peer':>12}{'ratio':>8}")
    compare_scoring(model, survey, readings)
    ours, theirs = seconds(lambda: hmm.train(survey, OPTIONS)), seconds(lambda: train_hmmlearn(survey), 1)
    report("training a home (ms), against hmmlearn", 1e3 * ours, 1e3 * theirs)
    data = dump_model(model)
    loading = seconds(lambda: [load_model(data) for _ in range(100)]) / 100
    print(f"loading its {len(data) // 1024} KB model file: {1e6 * loading:.0f} µs")


def compare_scoring(model: hmm.HmmModel, survey: Survey, readings: Readings) -> None:
    forest = RandomForestClassifier(100, random_state=0).fit(survey.scans.rssi, survey.labels)
    windows = len(readings) // S

    lengths = np.tile([0] * (S - 1) + [S], windows)
    ours = seconds(lambda: model.log_scores(b"", readings.rssi, lengths)[0][S - 1 :: S].argmax(1))
    theirs = seconds(lambda: forest.predict_proba(readings.rssi).reshape(windows, S, -1).sum(1).argmax(1))
    report(
        "a window of five new scans (µs), against the forest", 1e6 * ours / windows, 1e6 * theirs / windows
    )

    ours = seconds(lambda: model.live(FRESH_STATE, readings))
    report(
        "a window at every scan (µs), against the forest", *(1e6 * s / len(readings) for s in (ours, theirs))
    )

    one = readings[:S]
    ours = seconds(lambda: [model.live(FRESH_STATE, one) for _ in range(20)])
    theirs = seconds(lambda: [forest.predict_proba(one.rssi) for _ in range(20)])
    report("one upload a call (µs), against the forest", 1e6 * ours / 20, 1e6 * theirs / 20)


def train_hmmlearn(survey: Survey) -> None:
    """The same HMMs for the same iterations, by the faster of its two implementations."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    alphabet = Alphabet.covering(survey.scans.rssi)
    symbols = alphabet.symbols(survey.scans.rssi).astype(np.int64)
    for room in range(len(survey.rooms)):
        for series in symbols[survey.labels == room].T:
            CategoricalHMM(
                OPTIONS.states,
                n_features=alphabet.size,
                emissionprob_prior=1 + OPTIONS.smoothing,
                n_iter=OPTIONS.iterations,
                tol=-np.inf,
                implementation="scaling",
                random_state=0,
            ).fit(series[:, None])


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The least processor time."""
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def report(what: str, ours: float, theirs: float) -> None:
    print(f"{what:52}{ours:12,.2f}{theirs:12,.2f}{theirs / ours:7.1f}x", flush=True)


if __name__ == "__main__":
    main()
