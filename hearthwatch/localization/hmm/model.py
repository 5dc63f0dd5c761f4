"""A home as r × m discrete HMMs. A room's score is the product over its m access points (Equation 3).

Each factor is a window's probability, which may be divided by a maximum: see `Maximum`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.best_of_window import WindowedModel
from hearthwatch.localization.hmm.discrete import Alphabet, Symbols, fit, look_up
from hearthwatch.localization.hmm.options import Maximum, Options
from hearthwatch.localization.markov import Chains, Floats, forward, side_by_side
from hearthwatch.localization.model_file import checked
from hearthwatch.localization.windows import LONGEST_WINDOW, check_range, run_bounds

_BLOCK = 64  # windows whose likelihoods are looked up together, and stay in the processor's cache
_MAXIMUMS = (Maximum.NONE, Maximum.FIXED, Maximum.RAISED)  # as a model file numbers them


@dataclass(frozen=True, slots=True, eq=False)
class HmmModel(WindowedModel):
    """Chain number `room × m + access point` belongs to that pair."""

    alphabet: Alphabet
    chains: Chains
    emission: Floats  # (m, k, h, r)
    maximum: Maximum
    maxima: Floats  # (S, r × m) the log of each divisor, for windows of each length
    survey: Symbols  # (n, m) room after room, to find the maxima of longer windows; empty with no maximum
    survey_bounds: NDArray[np.int64]  # (r + 1,)

    @property
    def method(self) -> str:
        return "hmm"

    @property
    def window(self) -> int:
        return len(self.maxima)

    def with_window(self, window: int) -> Self:
        """The same HMMs for another S. Only the maxima of new lengths are computed."""
        check_range("window", window, 1, LONGEST_WINDOW)
        if self.maximum == Maximum.NONE:
            return replace(self, maxima=np.zeros((window, self.maxima.shape[1]), np.float32))
        longer = [self._best_of_survey(length) for length in range(self.window + 1, window + 1)]
        return replace(self, maxima=np.vstack([self.maxima[:window], *longer]))

    def log_scores(
        self, adapted: bytes, rssi: NDArray[np.int8], lengths: NDArray[np.int64]
    ) -> tuple[Floats, bytes]:
        """A length of 0 skips a scan's window, to score only some."""
        symbols = self.alphabet.symbols(rssi)
        if self.maximum != Maximum.RAISED:
            return _score(self.chains, self.emission, symbols, lengths, self.maxima, raising=False), b""
        adapted = adapted[-self.maxima.nbytes :]  # a state of database schema 10 has a window before them
        maxima = np.frombuffer(adapted or self.maxima.data, np.float32).reshape(self.maxima.shape).copy()
        return _score(self.chains, self.emission, symbols, lengths, maxima, raising=True), maxima.tobytes()

    def parameters(self) -> Mapping[str, NDArray[Any]]:
        return {
            "settings": np.array([self.alphabet.weakest, _MAXIMUMS.index(self.maximum)], np.int8),
            "start": self.chains.start,
            "transition": self.chains.transition,
            "emission": self.emission,
            "maxima": self.maxima,
            "survey": self.survey,
            "survey_bounds": self.survey_bounds,
        }

    def _best_of_survey(self, length: int) -> Floats:
        """(r × m,) found by letting each room's own survey raise a maximum that starts from nothing."""
        best, columns = [], len(self.access_points)
        for room, symbols in enumerate(np.split(self.survey, self.survey_bounds[1:-1])):
            own = np.s_[..., room * columns : (room + 1) * columns]
            chains = Chains(self.chains.start[own].copy(), self.chains.transition[own].copy())
            series = np.resize(symbols, (max(len(symbols), length), columns))  # a short one repeats
            maxima = np.full((length, columns), -np.inf, np.float32)
            lengths = np.full(len(series) - length + 1, length)
            _score(chains, self.emission[..., room, None].copy(), series, lengths, maxima, raising=True)
            best.append(maxima[-1])
        return np.concatenate(best)


def train(survey: Survey, options: Options) -> HmmModel:
    alphabet = Alphabet.covering(survey.scans.rssi)
    rooms = [survey.scans[survey.labels == room] for room in range(len(survey.rooms))]
    series = [alphabet.symbols(scans.rssi) for scans in rooms]
    fits = [
        fit(symbols, run_bounds(scans.times), alphabet, options)
        for symbols, scans in zip(series, rooms, strict=True)
    ]
    kept = [symbols[:0] if options.maximum == Maximum.NONE else symbols for symbols in series]
    model = HmmModel(
        survey.rooms,
        survey.scans.access_points,
        survey.coordinates,
        alphabet,
        side_by_side([chains for chains, _ in fits]),
        emission=np.stack([emissions.probability for _, emissions in fits], axis=-1),
        maximum=options.maximum,
        maxima=np.empty((0, len(rooms) * series[0].shape[1]), np.float32),
        survey=np.concatenate(kept),
        survey_bounds=np.cumsum([0, *map(len, kept)]),
    )
    return model.with_window(options.window)


def restore(
    rooms: tuple[str, ...],
    access_points: NDArray[np.int64],
    coordinates: NDArray[np.float64] | None,
    parameters: Mapping[str, NDArray[Any]],
) -> HmmModel:
    columns, count = len(access_points), len(access_points) * len(rooms)
    weakest, maximum = checked(parameters, "settings", np.int8, 2).tolist()
    emission = checked(parameters, "emission", np.float32, columns, None, None, len(rooms))
    _, size, states, _ = emission.shape
    start = checked(parameters, "start", np.float32, states, count)
    transition = checked(parameters, "transition", np.float32, states, states, count)
    maxima = checked(parameters, "maxima", np.float32, None, count)
    survey = checked(parameters, "survey", np.uint8, None, columns)
    bounds = checked(parameters, "survey_bounds", np.int64, len(rooms) + 1)
    check_range("window", len(maxima), 1, LONGEST_WINDOW)
    check_range("maximum", maximum, 0, len(_MAXIMUMS) - 1)
    if not emission.size or size < 2 or not NOT_HEARD < weakest <= 2 - size or survey.max(initial=0) >= size:
        raise InputError("its readings do not fit its alphabet")
    return HmmModel(
        rooms,
        access_points,
        coordinates,
        Alphabet(weakest, size),
        Chains(start, transition),
        emission,
        _MAXIMUMS[maximum],
        maxima,
        survey,
        bounds,
    )


def _score(
    chains: Chains,
    emission: Floats,
    symbols: Symbols,
    lengths: NDArray[np.int64],
    maxima: Floats,
    raising: bool,
) -> Floats:
    """(n, r) log scores of the windows that end at the last n of `symbols`. `maxima` is raised in place."""
    scores = np.zeros((len(lengths), emission.shape[3]), np.float32)
    likelihood = np.empty((_BLOCK + len(maxima), *chains.start.shape), np.float32)
    alpha, scale = np.empty_like(likelihood[: len(maxima)]), np.empty_like(maxima)
    work = likelihood, alpha, scale, np.empty_like(maxima[0])
    _score_windows(chains.start, chains.transition, emission, symbols, lengths, maxima, raising, work, scores)
    return scores


@kernel(nogil=True, error_model="numpy")
def _score_windows(
    start: Floats,
    transition: Floats,
    emission: Floats,
    symbols: Symbols,
    lengths: NDArray[np.int64],
    maxima: Floats,
    raising: bool,
    work: tuple[Floats, Floats, Floats, Floats],
    scores: Floats,
) -> None:
    likelihood, alpha, scale, log_probability = work
    windows, rooms = scores.shape
    first = 0  # the scan whose likelihood is in the first row
    for window in range(windows):
        end, length = len(symbols) - windows + window + 1, lengths[window]
        if window % _BLOCK == 0:
            first = max(0, end - len(maxima))
            look_up(emission, symbols[first : end + _BLOCK - 1], likelihood)
        if length == 0:
            continue
        forward(
            start, transition, likelihood[end - length - first : end - first], alpha, scale, log_probability
        )
        best = maxima[length - 1]
        if raising:
            for chain in range(len(best)):
                best[chain] = max(best[chain], log_probability[chain])
        for room in range(rooms):
            own = slice(room * len(emission), (room + 1) * len(emission))
            scores[window, room] = _log_ratio(log_probability[own], best[own])


@kernel(fastmath={"reassoc"}, forceinline=True)  # the compiler orders the adding; inlined, it does so once
def _log_ratio(log_probability: Floats, log_divisor: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(log_probability)):
        total += log_probability[i] - log_divisor[i]
    return total
