"""A home as one ergodic HMM for each place. A window's frames are a sequence, scored by Viterbi."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import Scans, Survey
from hearthwatch.localization.best_of_window import WindowedModel
from hearthwatch.localization.hmm_dmd.features import Features
from hearthwatch.localization.hmm_dmd.mixture import MixtureFit, Mixtures
from hearthwatch.localization.hmm_dmd.options import Options
from hearthwatch.localization.markov import Chains, Floats, baum_welch, random_chains, side_by_side, viterbi
from hearthwatch.localization.model_file import checked
from hearthwatch.localization.windows import LONGEST_WINDOW, check_range, run_bounds, window_lengths

_BLOCK = 512  # windows worked on at once, which bounds memory
_WANTED_FRAMES = 200  # for each place; a shorter survey is cut into frames again, from other offsets


@dataclass(frozen=True, slots=True, eq=False)
class DmdModel(WindowedModel):
    """Chain number i belongs to place i."""

    scans_in_window: int
    features: Features
    chains: Chains
    mixtures: Mixtures

    @property
    def method(self) -> str:
        return "hmm-dmd"

    @property
    def window(self) -> int:
        return self.scans_in_window

    def with_window(self, window: int) -> Self:
        check_range("window", window, 1, LONGEST_WINDOW)
        return replace(self, scans_in_window=window)

    def log_scores(
        self, adapted: bytes, rssi: NDArray[np.int8], lengths: NDArray[np.int64]
    ) -> tuple[Floats, bytes]:
        scores = np.empty((len(lengths), len(self.rooms)), np.float32)
        lasts = np.arange(len(rssi) - len(lengths), len(rssi))
        for first in range(0, len(lengths), _BLOCK):
            block = slice(first, first + _BLOCK)
            scores[block] = self._score(rssi, lasts[block], lengths[block])
        return scores, b""

    def parameters(self) -> Mapping[str, NDArray[Any]]:
        return {
            "settings": np.array([self.window, self.features.frame, self.features.rank], np.int16),
            "axes": self.features.axes,
            "start": self.chains.start,
            "transition": self.chains.transition,
            "weight": self.mixtures.weight,
            "mean": self.mixtures.mean,
            "variance": self.mixtures.variance,
        }

    def _score(self, rssi: NDArray[np.int8], lasts: NDArray[np.int64], lengths: NDArray[np.int64]) -> Floats:
        """Windows share frames, so each distinct frame, a last scan and a length, is worked out once."""
        frame = self.features.frame
        steps = np.maximum(lengths // frame, 1)  # left-over scans would count as much as a whole frame
        back = frame * np.minimum(np.arange(steps.max())[::-1], steps[:, None] - 1)  # (n, t) oldest first
        shape = len(rssi), frame + 1
        frames = np.ravel_multi_index(
            (lasts[:, None] - back, np.minimum(lengths[:, None] - back, frame)), shape
        )
        distinct, which = np.unique(frames, return_inverse=True)
        features = self.features.of(rssi, *np.unravel_index(distinct, shape))
        return viterbi(self.chains, self.mixtures.log_density(features)[which], steps)


def train(survey: Survey, options: Options) -> DmdModel:
    return train_on(Features.for_survey(survey, options), survey, options)


def train_on(features: Features, survey: Survey, options: Options) -> DmdModel:
    random = np.random.default_rng(options.seed)
    places = (survey.scans[survey.labels == place] for place in range(len(survey.rooms)))
    chains, mixtures = zip(*(_fit(scans, features, options, random) for scans in places), strict=True)
    return DmdModel(
        survey.rooms,
        survey.scans.access_points,
        survey.coordinates,
        options.window or options.frame,
        features,
        side_by_side(chains),
        side_by_side(mixtures),
    )


def restore(
    rooms: tuple[str, ...],
    access_points: NDArray[np.int64],
    coordinates: NDArray[np.float64] | None,
    parameters: Mapping[str, NDArray[Any]],
) -> DmdModel:
    window, frame, rank = checked(parameters, "settings", np.int16, 3).tolist()
    Options(window, frame, rank)  # checks their ranges
    axes = checked(parameters, "axes", np.float64, len(access_points), None)
    weight = checked(parameters, "weight", np.float32, None, None, len(rooms))
    components, states, _ = weight.shape
    Options(states=states, components=components)
    start = checked(parameters, "start", np.float32, states, len(rooms))
    transition = checked(parameters, "transition", np.float32, states, states, len(rooms))
    shape = axes.shape[1] or len(access_points), *weight.shape
    mean = checked(parameters, "mean", np.float32, *shape)
    variance = checked(parameters, "variance", np.float32, *shape)
    return DmdModel(
        rooms,
        access_points,
        coordinates,
        window,
        Features(frame, rank, axes),
        Chains(start, transition),
        Mixtures(weight, mean, variance),
    )


def _fit(
    scans: Scans, features: Features, options: Options, random: np.random.Generator
) -> tuple[Chains, Mixtures]:
    sequences = _cut_into_frames(scans.times, options.frame)
    lasts = np.concatenate(sequences)
    observed = features.of(scans.rssi, lasts, window_lengths(scans.times, options.frame)[lasts])
    start = MixtureFit.by_kmeans(
        observed, options.components, options.states, options.least_spread_db**2, random
    )
    bounds = np.cumsum([0, *map(len, sequences)])
    chains, fitted = baum_welch(random_chains(options.states, 1, random), start, bounds, options.iterations)
    return chains, fitted.mixtures


def _cut_into_frames(times: NDArray[np.int64], frame: int) -> list[NDArray[np.int64]]:
    """Sequences of frames that do not overlap, each frame given by its last scan."""
    cuts = min(frame, ceil(_WANTED_FRAMES * frame / len(times)))
    return [
        np.arange(end - 1 - offset, first - 1, -frame)[::-1]
        for first, end in pairwise(run_bounds(times))
        for offset in np.arange(cuts) * frame // cuts
        if offset < end - first
    ]
