"""Train each contender on a survey, and measure it on a labelled recording."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.presence import UNKNOWN
from hearthwatch.domain.scans import Survey
from hearthwatch.errors import InputError
from hearthwatch.evaluation.contenders import Contender, Locator, from_method, our_methods, peers
from hearthwatch.localization.feedback import check_survey
from hearthwatch.localization.method import Estimates
from hearthwatch.localization.windows import LONGEST_WINDOW, check_range

WINDOWS = range(1, 21)  # as in the first paper's figures
RANKS = range(5, 11)  # κ and p, as in the second paper's Table 1
FRAMES = (10, 20, 50, 100)

OnProgress = Callable[[str], object]

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Result:
    """One contender's. A mapping is by window; all else is at the evaluation's own window."""

    accuracy: Mapping[int, float]  # the share of scans that are right
    mean_error: Mapping[int, float]  # metres; empty without coordinates
    errors: NDArray[np.float64] | None  # (n,) metres from each scan's true position to its best place
    confusion: NDArray[np.int64]  # (r + 1, r + 1) truth by answer; the last is "no surveyed room"
    changes: int  # of room, from one scan to the next
    training_seconds: float
    locating_seconds: float

    @property
    def recall(self) -> NDArray[np.float64]:
        """(r + 1,) the share of each room's scans that are right; NaN where the test has none."""
        totals = self.confusion.sum(axis=1)
        return np.asarray(self.confusion.diagonal() / np.where(totals, totals, np.nan))


@dataclass(frozen=True, slots=True)
class Evaluation:
    rooms: tuple[str, ...]
    window: int
    scans: int  # in the test
    true_changes: int
    results: Mapping[str, Result]


def evaluate(
    survey: Survey,
    test: Survey,
    contenders: Mapping[str, Contender] | None = None,
    *,
    built_in: bool = True,
    window: int = 5,
    windows: Sequence[int] = WINDOWS,
    seed: int = 0,
    progress: OnProgress = lambda doing: None,
) -> Evaluation:
    """Measure `contenders` and, if `built_in`, Hearthwatch's methods and the scikit-learn peers."""
    for length in (window, *windows):
        check_range("window", length, 1, LONGEST_WINDOW)
    check_range("seed", seed, 0, 2**32 - 1)
    check_survey(survey)
    trial = _Trial(survey, test, _truth(survey, test))
    everyone = (our_methods(seed) | peers(survey, seed) if built_in else {}) | dict(contenders or {})
    results = {}
    for name, contender in everyone.items():
        progress(name)
        results[name] = trial.measure(contender, window, windows)
    return Evaluation(survey.rooms, window, len(trial.truth), _changes(trial.truth), results)


def rank_table(
    survey: Survey,
    test: Survey,
    ranks: Sequence[int] = RANKS,
    frames: Sequence[int] = FRAMES,
    seed: int = 0,
    progress: OnProgress = lambda doing: None,
) -> dict[tuple[int, int], float]:
    """The mean error in metres of `hmm-dmd`, by (p, κ). Each estimate rests on one frame of p scans."""
    if not have_positions(survey, test):
        raise InputError("the table of κ by p needs x and y in both the survey and the test")
    trial, table = _Trial(survey, test, _truth(survey, test)), {}
    for frame in frames:
        for rank in ranks:
            progress(f"hmm-dmd, p = {frame}, κ = {rank}")
            contender = from_method("hmm-dmd", {"frame": frame, "rank": rank, "seed": seed})
            table[frame, rank] = trial.measure(contender, frame, ()).mean_error[frame]
    return table


def have_positions(survey: Survey, test: Survey) -> bool:
    return survey.coordinates is not None and test.coordinates is not None


@dataclass(frozen=True, slots=True)
class _Trial:
    survey: Survey
    test: Survey
    truth: NDArray[np.intp]  # (n,) a room of the survey, or UNKNOWN

    def measure(self, contender: Contender, window: int, windows: Sequence[int]) -> Result:
        began = time.perf_counter()
        locator = contender(self.survey)
        trained = time.perf_counter()
        presence, errors = self._answer(locator, window)
        located = time.perf_counter()

        accuracy, mean_error = {}, {}
        for length in sorted({window, *windows}):
            answers, distances = (presence, errors) if length == window else self._answer(locator, length)
            accuracy[length] = float(np.mean(answers == self.truth))
            if distances is not None:
                mean_error[length] = float(distances.mean())
        confusion = np.zeros((len(self.survey.rooms) + 1,) * 2, np.int64)
        np.add.at(confusion, (self.truth, presence), 1)
        return Result(
            accuracy, mean_error, errors, confusion, _changes(presence), trained - began, located - trained
        )

    def _answer(self, locator: Locator, window: int) -> tuple[NDArray[np.intp], NDArray[np.float64] | None]:
        """Each scan's room or UNKNOWN, and how many metres off its best place is."""
        answer = locator(self.test.scans, window)
        scores = answer.scores if isinstance(answer, Estimates) else np.asarray(answer)
        if scores.shape != (wanted := (len(self.truth), len(self.survey.rooms))):
            raise InputError(f"a method must score each scan in each room, {wanted}, but gave {scores.shape}")
        best = scores.argmax(axis=1)
        presence = (
            np.maximum(answer.presence, UNKNOWN, dtype=np.intp) if isinstance(answer, Estimates) else best
        )
        if self.survey.coordinates is None or self.test.coordinates is None:
            return presence, None
        return presence, np.linalg.norm(
            self.survey.coordinates[best] - self.test.coordinates[self.test.labels], axis=1
        )


def _truth(survey: Survey, test: Survey) -> NDArray[np.intp]:
    """Each test scan's room: the one of the same name, else the nearest, else UNKNOWN."""
    if not np.isin(test.scans.access_points, survey.scans.access_points).any():
        raise InputError("the test hears none of the survey's access points")
    numbers = {room: number for number, room in enumerate(survey.rooms)}
    fallback = np.full(len(test.rooms), UNKNOWN)
    if survey.coordinates is not None and test.coordinates is not None:
        fallback = np.linalg.norm(test.coordinates[:, None] - survey.coordinates, axis=2).argmin(axis=1)
    rooms = np.array([numbers.get(room, other) for room, other in zip(test.rooms, fallback, strict=True)])
    unsurveyed = [room for room, number in zip(test.rooms, rooms, strict=True) if number == UNKNOWN]
    if len(unsurveyed) == len(rooms):
        raise InputError("none of the test's rooms is in the survey")
    if unsurveyed:
        log.warning(
            f"not in the survey, so naming no room is the right answer there: {', '.join(unsurveyed)}"
        )
    return np.asarray(rooms[test.labels])


def _changes(presence: NDArray[np.intp]) -> int:
    return int(np.count_nonzero(presence[1:] != presence[:-1]))
