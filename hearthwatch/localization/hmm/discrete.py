"""Discrete HMMs of signal strength, one for each column: t scans of m access points, k symbols."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.hmm.options import Criterion, Options
from hearthwatch.localization.markov import (
    LEAST_LIKELIHOOD,
    Chains,
    Floats,
    baum_welch,
    expect,
    normalised,
    random_chains,
)

Symbols = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Alphabet:
    """Symbol 0 is "not heard". The others are each whole dBm of a range, whose ends stand for all beyond."""

    weakest: int
    size: int

    @classmethod
    def covering(cls, rssi: NDArray[np.int8]) -> Self:
        strongest = int(rssi.max(initial=NOT_HEARD + 1))
        weakest = int(rssi.min(initial=strongest, where=rssi != NOT_HEARD))
        return cls(weakest, strongest - weakest + 2)

    def symbols(self, rssi: NDArray[np.int8]) -> Symbols:
        symbols = np.empty(rssi.shape, np.uint8)
        _spell(rssi.ravel(), self.weakest, self.size, symbols.ravel())
        return symbols


@dataclass(frozen=True, slots=True)
class Categorical:
    """Each state's probability of each symbol, fitted to one series."""

    symbols: Symbols  # (t, m)
    probability: Floats  # (m, k, h)
    smoothing: float

    def likelihood(self) -> Floats:
        steps, columns = self.symbols.shape
        likelihood = np.empty((steps, self.probability.shape[2], columns), np.float32)
        look_up(self.probability[..., None], self.symbols, likelihood)
        return likelihood

    def refit(self, occupancy: Floats) -> Self:
        counts = np.full(self.probability.shape, self.smoothing, np.float64)
        _count(self.symbols, occupancy, counts)
        return replace(self, probability=np.maximum(normalised(counts, axis=1), LEAST_LIKELIHOOD))


def fit(
    symbols: Symbols, bounds: NDArray[np.int64], alphabet: Alphabet, options: Options
) -> tuple[Chains, Categorical]:
    """HMMs of `options.states` states. One that a criterion gives fewer never enters the others."""
    chains, emissions = fit_states(symbols, bounds, alphabet, options, options.states)
    if options.criterion is None:
        return chains, emissions
    best = information(chains, emissions, bounds, options.criterion)
    for states in range(options.states - 1, 0, -1):
        fewer, its_emissions = fit_states(symbols, bounds, alphabet, options, states)
        score = information(fewer, its_emissions, bounds, options.criterion)
        better, best = score <= best, np.minimum(score, best)
        chains.start[:, better] = chains.transition[:, :, better] = 0
        chains.start[:states, better] = fewer.start[:, better]
        chains.transition[:states, :states, better] = fewer.transition[:, :, better]
        emissions.probability[better, :, :states] = its_emissions.probability[better]
    return chains, emissions


def fit_states(
    symbols: Symbols, bounds: NDArray[np.int64], alphabet: Alphabet, options: Options, states: int
) -> tuple[Chains, Categorical]:
    chains = random_chains(states, symbols.shape[1], np.random.default_rng(options.seed))
    blank = np.empty((symbols.shape[1], alphabet.size, states), np.float32)
    emissions = Categorical(symbols, blank, options.smoothing).refit(_from_weak_to_strong(symbols, states))
    return baum_welch(chains, emissions, bounds, options.iterations)


def information(
    chains: Chains, emissions: Categorical, bounds: NDArray[np.int64], criterion: Criterion
) -> NDArray[np.float64]:
    """(m,) each HMM's BIC or AIC, with emission parameters only for symbols that occur. Lower is better."""
    states, symbols = len(chains.start), np.sort(emissions.symbols, axis=0)
    free_symbols = np.count_nonzero(symbols[1:] != symbols[:-1], axis=0)
    parameters = states**2 - 1 + states * free_symbols
    price = np.log(len(symbols)) if criterion == "bic" else 2
    score: NDArray[np.float64] = price * parameters - 2 * expect(chains, emissions.likelihood(), bounds)[2]
    return score


def _from_weak_to_strong(symbols: Symbols, states: int) -> Floats:
    """A first occupancy, (t, h, m), in which each state leans to its own share of the sorted readings.

    The paper starts all states from the same emissions, a saddle point that Baum-Welch is slow to leave.
    """
    rank = symbols.argsort(axis=0, kind="stable").argsort(axis=0)
    leaning = rank[:, None] * states // len(symbols) == np.arange(states)[:, None]
    return normalised(leaning + 0.1, axis=1)


@kernel(nogil=True)
def look_up(probability: Floats, symbols: Symbols, likelihood: Floats) -> None:
    """Fill `likelihood` (t, h, r × m) from `probability` (m, k, h, r), for r rooms at once."""
    columns, size, states, rooms = probability.shape
    flat, found = probability.reshape(-1), np.empty(columns, np.uint32)  # unsigned, to skip index checks
    for t in range(len(symbols)):
        for column in range(columns):
            found[column] = (column * size + symbols[t, column]) * states * rooms
        for state in range(states):
            for room in range(rooms):
                source, target = flat[state * rooms + room :], likelihood[t, state, room * columns :]
                for column in range(columns):
                    target[column] = source[found[column]]


@kernel(nogil=True)
def _spell(rssi: NDArray[np.int8], weakest: int, size: int, symbols: Symbols) -> None:
    for i in range(len(rssi)):
        symbols[i] = (
            0
            if rssi[i] == NOT_HEARD
            else min(max(np.int32(rssi[i] - weakest + 1), np.int32(1)), np.int32(size - 1))
        )


@kernel(nogil=True)
def _count(symbols: Symbols, occupancy: Floats, counts: NDArray[np.float64]) -> None:
    steps, states, columns = occupancy.shape
    for t in range(steps):
        for state in range(states):
            for column in range(columns):
                counts[column, symbols[t, column], state] += occupancy[t, state, column]
