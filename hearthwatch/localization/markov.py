"""The hidden Markov algorithms that both papers' methods share, after Rabiner (1989).

Every array ends in an axis of c chains: independent HMMs of h states that step together, so that the
innermost loops are long and run as vector instructions. A model supplies only its `likelihood`, (t, h, c):
how likely each state of each chain makes each of t observations, from LEAST_LIKELIHOOD to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import TYPE_CHECKING, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Floats = NDArray[np.float32]

# Five steps at the least likelihood still fit a float32, so scaling that often rules out underflow.
LEAST_LIKELIHOOD = 1e-7
STEPS_PER_SCALE = 5
PSEUDO_MOVES = 0.01  # added to each expected count of transitions, so that every chain stays ergodic

_LN_2 = np.float32(np.log(2))
_SQRT_HALF_BITS = int(np.float32(np.sqrt(0.5)).view(np.int32))


@dataclass(frozen=True, slots=True)
class Chains:
    start: Floats  # (h, c)
    transition: Floats  # (h, h, c) from, to


class Emissions(Protocol):
    """The states' distributions, with the observations that they are being fitted to."""

    def likelihood(self) -> Floats:
        """(t, h, c). All states of a chain may share any factor at a step."""

    def refit(self, occupancy: Floats) -> Self:
        """The best distributions, given the (t, h, c) probabilities of being in each state."""


_Emissions = TypeVar("_Emissions", bound=Emissions)
_Record = TypeVar("_Record", bound="DataclassInstance")


def random_chains(states: int, count: int, random: np.random.Generator) -> Chains:
    start = random.uniform(0.5, 1, (states, count))
    transition = random.uniform(0.5, 1, (states, states, count))
    return Chains(normalised(start, axis=0), normalised(transition, axis=1))


def side_by_side(records: Sequence[_Record]) -> _Record:
    """One record with the chains of all, from records whose fields are arrays."""
    names = [field.name for field in fields(records[0])]
    return type(records[0])(*(np.concatenate([getattr(r, name) for r in records], axis=-1) for name in names))


def normalised(weights: NDArray[np.floating], axis: int) -> Floats:
    return np.ascontiguousarray(weights / weights.sum(axis, keepdims=True), np.float32)


def baum_welch(
    chains: Chains, emissions: _Emissions, bounds: NDArray[np.int64], iterations: int
) -> tuple[Chains, _Emissions]:
    """Fit to the sequences of observations between consecutive `bounds` (Rabiner's Equation 40).

    A window may begin anywhere in a sequence, so a fitted chain starts in each state as often as it is there.
    """
    for _ in range(iterations):
        occupancy, moves, _ = expect(chains, emissions.likelihood(), bounds)
        start = normalised(occupancy[bounds[:-1]].sum(axis=0), axis=0)
        chains = Chains(start, normalised(moves + PSEUDO_MOVES, axis=1))
        emissions = emissions.refit(occupancy)
    visits = occupancy.sum(axis=0, dtype=np.float64) + PSEUDO_MOVES
    return Chains(normalised(visits, axis=0), chains.transition), emissions


def expect(
    chains: Chains, likelihood: Floats, bounds: NDArray[np.int64]
) -> tuple[Floats, NDArray[np.float64], NDArray[np.float64]]:
    """Each state's occupancy (t, h, c), the expected transitions (h, h, c), and log probabilities (c,)."""
    occupancy, scale = np.empty_like(likelihood), np.empty_like(likelihood[:, 0])
    moves, log_probability = np.zeros(chains.transition.shape), np.zeros(likelihood.shape[2])
    part = np.empty_like(chains.start[0])
    beta, ahead = np.empty_like(chains.start), np.empty_like(chains.start)
    for first, end in pairwise(bounds):
        sequence = likelihood[first:end], occupancy[first:end], scale
        forward(chains.start, chains.transition, *sequence, part)
        _backward(chains.transition, *sequence, beta, ahead, moves)
        log_probability += part
    return occupancy, moves, log_probability


def viterbi(chains: Chains, log_likelihood: Floats, steps: NDArray[np.int64]) -> Floats:
    """(n, c) the log probability of the best path of states (Rabiner's Equations 32 to 34).

    `log_likelihood` is (n, t, h, c): n sequences, each of which fills its last `steps` (n,) rows.
    """
    log_start, log_transition = np.log(chains.start), np.log(chains.transition)
    best = log_start + log_likelihood[:, 0]
    for t in range(1, log_likelihood.shape[1]):
        arriving = (best[:, :, None] + log_transition).max(axis=1)
        arriving[steps == log_likelihood.shape[1] - t] = log_start
        best = arriving + log_likelihood[:, t]
    return np.asarray(best.max(axis=1))


@kernel(nogil=True, error_model="numpy")
def forward(
    start: Floats,
    transition: Floats,
    likelihood: Floats,
    alpha: Floats,
    scale: Floats,
    log_probability: Floats,
) -> None:
    """The scaled forward pass (Rabiner's Equations 19 to 21, and 92).

    Fills `log_probability` (c,) for the whole sequence, and the first t rows of `alpha` (t, h, c) and of
    `scale` (t, c), which is written only at the steps that are scaled.
    """
    steps, states, count = likelihood.shape
    for c in range(count):
        log_probability[c] = 0
    for t in range(steps):
        for j in range(states):
            if t == 0:
                for c in range(count):
                    alpha[t, j, c] = start[j, c] * likelihood[t, j, c]
            elif states == 2:  # the usual number, in one pass over the chains
                for c in range(count):
                    arriving = (
                        alpha[t - 1, 0, c] * transition[0, j, c] + alpha[t - 1, 1, c] * transition[1, j, c]
                    )
                    alpha[t, j, c] = arriving * likelihood[t, j, c]
            else:
                alpha[t, j] = 0
                for i in range(states):
                    for c in range(count):
                        alpha[t, j, c] += alpha[t - 1, i, c] * transition[i, j, c] * likelihood[t, j, c]
        if _is_scaled(t, steps):
            for c in range(count):
                scale[t, c] = alpha[t, 0, c]
            for j in range(1, states):
                for c in range(count):
                    scale[t, c] += alpha[t, j, c]
            for j in range(states):
                for c in range(count):
                    alpha[t, j, c] /= scale[t, c]
            for c in range(count):
                log_probability[c] += _log(scale[t, c])


@kernel(nogil=True, error_model="numpy")
def _backward(
    transition: Floats,
    likelihood: Floats,
    alpha: Floats,
    scale: Floats,
    beta: Floats,
    ahead: Floats,
    moves: NDArray[np.float64],
) -> None:
    """Turn `alpha` into occupancy, and add to `moves` (Rabiner's Equations 25, 27 and 37).

    `beta` and `ahead`, both (h, c), are working space.
    """
    steps, states, count = likelihood.shape
    beta[:] = 1
    for t in range(steps - 1, 0, -1):
        for j in range(states):
            for c in range(count):
                ahead[j, c] = beta[j, c] * likelihood[t, j, c]
                beta[j, c] = 0
            if _is_scaled(t, steps):
                for c in range(count):
                    ahead[j, c] /= scale[t, c]
        for i in range(states):
            for j in range(states):
                for c in range(count):
                    onward = transition[i, j, c] * ahead[j, c]
                    beta[i, c] += onward
                    moves[i, j, c] += alpha[t - 1, i, c] * onward
            for c in range(count):
                alpha[t - 1, i, c] *= beta[i, c]


@kernel()
def _is_scaled(step: int, steps: int) -> bool:
    return (step + 1) % STEPS_PER_SCALE == 0 or step + 1 == steps


@kernel(error_model="numpy")
def _log(x: np.float32) -> np.float32:
    """log(x) to single precision, as 2 atanh of its mantissa. Unlike the C library's, it vectorises."""
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)  # from √½ to √2
    s = (mantissa - np.float32(1)) / (mantissa + np.float32(1))
    z = s * s
    series = np.float32(2) + z * (np.float32(2 / 3) + z * (np.float32(2 / 5) + z * np.float32(2 / 7)))
    return np.float32(exponent) * _LN_2 + s * series
