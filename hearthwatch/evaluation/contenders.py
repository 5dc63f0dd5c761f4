"""Anything that can be trained on a survey and then score scans, in the one form that `evaluate` takes."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import Scans, Survey
from hearthwatch.evaluation.extra import require
from hearthwatch.localization import methods
from hearthwatch.localization.hmm_dmd.features import levels
from hearthwatch.localization.locating import locate
from hearthwatch.localization.method import Estimates, Model, align
from hearthwatch.localization.windows import window_lengths
from hearthwatch.simulator import simulate_home, simulate_survey

# From n scans in order of time and a window S: estimates, or (n, r) scores, highest for the best room.
Locator = Callable[[Scans, int], Estimates | NDArray[np.floating]]
Contender = Callable[[Survey], Locator]

_TREES = 100
_FOREST_BYTES = 1 << 30  # every node holds a count for each place, so a grid of places could fill the memory
_NETWORK_STEPS = 3_000_000  # scans shown to the network; a large survey gets fewer epochs, a small one 500


class Classifier(Protocol):
    """As scikit-learn's."""

    def fit(self, features: NDArray[np.float64], labels: NDArray[np.int16], /) -> object: ...

    def predict_proba(self, features: NDArray[np.float64], /) -> NDArray[np.floating]: ...


def from_model(train: Callable[[Survey], Model], settled: bool = False) -> Contender:
    """A method that implements `Model`. One with no `with_window` gives the same answers at every S."""

    def contender(survey: Survey) -> Locator:
        model = train(survey)
        if hasattr(model, "with_window"):
            return lambda scans, window: locate(methods.with_window(model, window), [scans], settled)[1]
        estimate = _Latest(lambda scans: locate(model, [scans], settled)[1])
        return lambda scans, window: estimate(scans)

    return contender


def from_classifier(classifier: Classifier) -> Contender:
    """Fitted to single scans, in dB above -100 dBm. Its probabilities are summed over each window."""

    def contender(survey: Survey) -> Locator:
        classifier.fit(levels(survey.scans.rssi), survey.labels)
        known = survey.scans.access_points
        predict = _Latest(lambda scans: classifier.predict_proba(levels(align(scans, known).rssi)))
        return lambda scans, window: window_sums(predict(scans), scans.times, window)

    return contender


def from_method(name: str, options: object = None, settled: bool = False) -> Contender:
    """One of Hearthwatch's methods. It is run once on a tiny survey, so that compiling is never timed."""
    contender = from_model(partial(methods.train, method=name, options=options), settled)
    tiny = simulate_survey(simulate_home(rooms=2, access_points=4), scans_per_room=30)
    contender(tiny)(tiny.scans, 2)
    return contender


def our_methods(seed: int = 0) -> dict[str, Contender]:
    options = {"seed": seed}
    settled = {f"{methods.DEFAULT}, settled": from_method(methods.DEFAULT, options, settled=True)}
    return settled | {name: from_method(name, options) for name in methods.METHODS}


def peers(survey: Survey, seed: int = 0) -> dict[str, Contender]:
    """The classifiers that the two papers compare with, sized for this survey."""
    require("sklearn")
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")
    count = len(survey.labels)
    leaves = _FOREST_BYTES // (_TREES * 2 * 8 * len(survey.rooms))
    epochs = min(max(_NETWORK_STEPS // count, 20), 500)
    classifiers: Mapping[str, Classifier] = {
        "KNN": KNeighborsClassifier(1),
        "weighted KNN": KNeighborsClassifier(10, weights="distance"),
        "random forest": RandomForestClassifier(
            _TREES, max_leaf_nodes=leaves if count > leaves else None, random_state=seed
        ),
        "naive Bayes": GaussianNB(var_smoothing=1e-3),  # what a room never hears has no variance
        "MLP": make_pipeline(StandardScaler(), MLPClassifier(max_iter=epochs, random_state=seed)),
    }
    return {name: from_classifier(classifier) for name, classifier in classifiers.items()}


def window_sums(scores: NDArray[np.floating], times: NDArray[np.int64], window: int) -> NDArray[np.float64]:
    """(n, r) scores summed over the same windows as `hmm` takes. A tie goes to the newest scan."""
    running = np.vstack([np.zeros(scores.shape[1]), scores.cumsum(axis=0, dtype=np.float64)])
    starts = np.arange(1, len(running)) - window_lengths(times, window)
    return np.asarray(running[1:] - running[starts] + 1e-6 * scores)


class _Latest:
    """Work on scans that does not depend on the window, done again only for other scans."""

    def __init__(self, work: Callable[[Scans], Any]) -> None:
        self._work = work
        self._scans: Scans | None = None

    def __call__(self, scans: Scans) -> Any:
        if scans is not self._scans:
            self._result, self._scans = self._work(scans), scans
        return self._result
