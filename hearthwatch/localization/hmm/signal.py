"""The first paper's study: is the signal autocorrelated, and do HMMs copy it better than a Gaussian?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.hmm.discrete import Alphabet, fit, information
from hearthwatch.localization.hmm.options import Options
from hearthwatch.localization.markov import Chains, Floats
from hearthwatch.localization.windows import check_range, run_bounds

Doubles = NDArray[np.float64]

FEWEST_PAIRS = 20  # of neighbouring readings; below this, the test's normal approximation is poor
LAGS = 30
STATES = (2, 3, 4)  # as in the paper's Table 1

_SMOOTHING = 0.01  # adding one to every count would show in the simulated signal as noise
_Z_95 = 1.96
_UNSEEN_COUNT = 0.5  # for a reading that a simulated series lacks; zero would make the divergence infinite


@dataclass(frozen=True, slots=True)
class Autocorrelation:
    """Of each room's neighbouring readings of each access point."""

    coefficient: Doubles  # (r, m) at lag 1; NaN where too little was heard, or it never changed
    significant: NDArray[np.bool_]  # (r, m) above what independent readings give 97.5% of the time

    @property
    def tested(self) -> NDArray[np.bool_]:
        return np.isfinite(self.coefficient)

    @property
    def holds(self) -> bool:
        """Most of the series that could be tested are autocorrelated, as `hmm` assumes."""
        return bool(2 * self.significant.sum() > self.tested.sum())


@dataclass(frozen=True, slots=True)
class Source:
    """A row of Table 1 and of Figure 2. Each of its k runs is as long as the real series."""

    name: str
    example: NDArray[np.int8]  # (t,) dBm of the first run
    autocorrelation: Doubles  # (LAGS,) from lag 1, the mean over runs
    divergence: Doubles  # (k,) bits: KL(real histogram ‖ the run's)
    cross_entropy: Doubles  # (k,) bits; the real series' own is its entropy
    bic: float | None = None
    aic: float | None = None


def check_autocorrelation(survey: Survey) -> Autocorrelation:
    rooms = [_lag_one(survey.scans[survey.labels == room]) for room in range(len(survey.rooms))]
    coefficient, pairs = np.stack(rooms, axis=1)
    return Autocorrelation(coefficient, coefficient * np.sqrt(pairs) > _Z_95)


def compare_sources(series: NDArray[np.int8], runs: int = 1000, seed: int = 0) -> tuple[Source, ...]:
    """Those of (t,) readings that were heard, then `runs` simulations by a Gaussian and by each HMM."""
    check_range("runs", runs, 1, 10_000)
    real = series[series != NOT_HEARD]
    if len(real) <= LAGS or real.min() == real.max():
        raise InputError(f"the series needs over {LAGS} readings, not all the same; it has {len(real)}")
    random, shape = np.random.default_rng(seed), (runs, len(real))
    gaussian = np.rint(random.normal(real.mean(), real.std(), shape)).clip(NOT_HEARD + 1, 0).astype(np.int8)
    sources = [_source("real", real, real[None]), _source("Gaussian", real, gaussian)]

    alphabet = Alphabet.covering(real)
    symbols, bounds = alphabet.symbols(real[:, None]), np.array([0, len(real)])
    for states in STATES:
        chains, emissions = fit(
            symbols, bounds, alphabet, Options(states=states, smoothing=_SMOOTHING, seed=seed)
        )
        simulated = alphabet.weakest + sample(chains, emissions.probability[0, 1:], shape, random)
        bic, aic = (information(chains, emissions, bounds, name).item() for name in ("bic", "aic"))
        sources.append(_source(f"HMM, {states} states", real, simulated.astype(np.int8), bic, aic))
    return tuple(sources)


def sample(
    chain: Chains, emission: Floats, shape: tuple[int, int], random: np.random.Generator
) -> NDArray[np.int16]:
    """(runs, t) symbols from one chain whose states emit with (k, h) weights."""
    runs, steps = shape
    states, chances = np.empty(shape, np.int8), chain.start.T
    for t in range(steps):
        states[:, t] = (random.random((runs, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        chances = chain.transition[states[:, t], :, 0]
    symbols = np.empty(shape, np.int16)
    for state, weights in enumerate(emission.T.astype(np.float64)):
        there = states == state
        symbols[there] = random.choice(len(weights), there.sum(), p=weights / weights.sum())
    return symbols


def _lag_one(scans: Scans) -> Doubles:
    """(2, m) each access point's coefficient, and the pairs behind it. No pair spans a long gap or a miss."""
    heard = scans.rssi != NOT_HEARD
    count = np.maximum(heard.sum(axis=0), 1)
    deviation = (scans.rssi - scans.rssi.sum(axis=0, where=heard) / count) * heard
    paired = heard[:-1] & heard[1:]
    paired[run_bounds(scans.times)[1:-1] - 1] = False
    pairs = paired.sum(axis=0)
    earlier, later = deviation[:-1] * paired, deviation[1:] * paired
    spread = np.sqrt((earlier**2).sum(axis=0) * (later**2).sum(axis=0))
    spread[(spread == 0) | (pairs < FEWEST_PAIRS)] = np.nan
    return np.array([(earlier * later).sum(axis=0) / spread, pairs])


def _source(
    name: str,
    real: NDArray[np.int8],
    runs: NDArray[np.int8],
    bic: float | None = None,
    aic: float | None = None,
) -> Source:
    values, counts = np.unique(real, return_counts=True)
    p = counts / len(real)
    q = np.maximum([(runs == value).sum(axis=1) for value in values], _UNSEEN_COUNT) / len(real)
    cross_entropy = -p @ np.log2(q)
    deviation = runs - runs.mean(axis=1, keepdims=True)
    products = np.array(
        [np.vecdot(deviation[:, lag:], deviation[:, : len(real) - lag]) for lag in range(LAGS + 1)]
    )
    autocorrelation = (products[1:] / np.maximum(products[0], 1e-9)).mean(axis=1)
    return Source(name, runs[0], autocorrelation, cross_entropy + p @ np.log2(p), cross_entropy, bic, aic)
