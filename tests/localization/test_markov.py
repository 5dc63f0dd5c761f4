from itertools import pairwise, product

import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, CategoricalHMM

from hearthwatch.localization import markov
from hearthwatch.localization.hmm.discrete import Categorical
from hearthwatch.localization.hmm_dmd.mixture import MixtureFit, kmeans
from hearthwatch.localization.markov import Chains, baum_welch, expect, normalised, random_chains, viterbi


def paths(chains, likelihood, chain):
    """The joint probability of the observations with every possible path of states."""
    steps, states, _ = likelihood.shape
    start, transition = chains.start[:, chain].astype(float), chains.transition[..., chain].astype(float)
    return {
        path: start[path[0]]
        * np.prod([transition[i, j] for i, j in pairwise(path)])
        * np.prod(likelihood[np.arange(steps), path, chain], dtype=float)
        for path in product(range(states), repeat=steps)
    }


def test_the_textbook_example_has_its_known_probability():
    """Healthy or fever, seen as normal, cold and dizzy."""
    chains = Chains(np.float32([[0.6], [0.4]]), np.float32([[[0.7], [0.3]], [[0.4], [0.6]]]))
    likelihood = np.float32([[[0.5], [0.1]], [[0.4], [0.3]], [[0.1], [0.6]]])
    assert np.exp(expect(chains, likelihood, np.array([0, 3]))[2]) == pytest.approx(0.03628, rel=1e-5)
    assert np.exp(viterbi(chains, np.log(likelihood)[None], np.array([3]))) == pytest.approx(
        0.01512, rel=1e-5
    )


@pytest.mark.parametrize(("states", "steps"), [(1, 3), (2, 1), (2, 5), (2, 11), (3, 6), (4, 4)])
def test_the_passes_agree_with_enumerating_every_path(states, steps):
    random = np.random.default_rng(steps)
    chains = random_chains(states, 37, random)
    likelihood = random.uniform(0.001, 1, (steps, states, 37)).astype(np.float32)
    occupancy, moves, log_probability = expect(chains, likelihood, np.array([0, steps]))
    best = viterbi(chains, np.log(likelihood)[None], np.array([steps]))[0]
    for chain in (0, 36):  # in the vector loop, and in its remainder
        joint = paths(chains, likelihood, chain)
        total = sum(joint.values())
        there, moved = np.zeros((steps, states)), np.zeros((states, states))
        for path, probability in joint.items():
            there[np.arange(steps), path] += probability / total
            np.add.at(
                moved, (list(path[:-1]), list(path[1:])) if steps > 1 else np.s_[:0], probability / total
            )
        assert log_probability[chain] == pytest.approx(np.log(total), abs=1e-5)
        assert best[chain] == pytest.approx(np.log(max(joint.values())), abs=1e-5)
        assert occupancy[..., chain] == pytest.approx(there, abs=1e-5)
        assert moves[..., chain] == pytest.approx(moved, abs=1e-5)


def test_viterbi_ignores_the_rows_before_a_short_sequence():
    random = np.random.default_rng(0)
    chains, logs = random_chains(3, 2, random), random.normal(size=(1, 4, 3, 2)).astype(np.float32)
    assert np.array_equal(viterbi(chains, logs, np.array([2])), viterbi(chains, logs[:, 2:], np.array([2])))


def test_ten_thousand_of_the_least_likely_observations_do_not_underflow():
    likelihood = np.full((10_000, 2, 3), markov.LEAST_LIKELIHOOD, np.float32)
    chains = random_chains(2, 3, np.random.default_rng(0))
    occupancy, _, log_probability = expect(chains, likelihood, np.array([0, 10_000]))
    assert log_probability == pytest.approx(10_000 * np.log(markov.LEAST_LIKELIHOOD), rel=1e-4)
    assert occupancy.sum(axis=1) == pytest.approx(1, abs=1e-3)


def test_the_vector_logarithm_is_right_to_single_precision():
    values = np.geomspace(1e-37, 1, 2000, dtype=np.float32)
    assert [markov._log(value) for value in values] == pytest.approx(np.log(values), rel=3e-7, abs=2e-7)


@pytest.mark.parametrize("states", [2, 3])
def test_discrete_baum_welch_agrees_with_hmmlearn(states):
    random = np.random.default_rng(states)
    symbols = (random.integers(0, 4, (30, 2)).repeat(10, axis=0) + random.integers(0, 3, (300, 2))).astype(
        np.uint8
    )
    first, emission = random_chains(states, 2, random), normalised(random.uniform(0.1, 1, (2, 6, states)), 1)
    chains, fitted = baum_welch(first, Categorical(symbols, emission, 1.0), np.array([0, 103, 300]), 50)
    for column in range(2):
        priors = {"emissionprob_prior": 2, "transmat_prior": 1 + markov.PSEUDO_MOVES}
        peer = CategoricalHMM(states, n_features=6, n_iter=50, tol=-np.inf, init_params="", **priors)
        peer.startprob_, peer.transmat_ = first.start[:, column], first.transition[..., column]
        peer.emissionprob_ = emission[column].T
        peer.fit(symbols[:, [column]].astype(int), [103, 197])
        assert chains.transition[..., column] == pytest.approx(peer.transmat_, abs=1e-3)
        assert pytest.approx(peer.emissionprob_, abs=1e-3) == fitted.probability[column].T
        occupancy = peer.predict_proba(symbols[:, [column]].astype(int), [103, 197])
        assert chains.start[:, column] == pytest.approx(occupancy.mean(axis=0), abs=1e-2)


def test_mixture_baum_welch_and_viterbi_agree_with_hmmlearn():
    random = np.random.default_rng(0)
    features = (random.normal(size=(200, 3)) + 2 * random.integers(0, 2, (20, 1)).repeat(10, axis=0)).astype(
        "f"
    )
    first, start = random_chains(2, 1, random), MixtureFit.by_kmeans(features, 2, 2, 0.5, random).mixtures
    peer = GMMHMM(2, 2, n_iter=1, init_params="", transmat_prior=1 + markov.PSEUDO_MOVES)
    peer.startprob_, peer.transmat_ = first.start[:, 0], first.transition[..., 0]
    peer.weights_, peer.means_, peer.covars_ = (
        a.T[0].astype(float) for a in (start.weight, start.mean, start.variance)
    )

    best = viterbi(first, start.log_density(features)[None], np.array([200]))
    assert best.item() == pytest.approx(peer.decode(features)[0], rel=1e-5)

    chains, fitted = baum_welch(first, MixtureFit(features, start, 0), np.array([0, 200]), 1)
    peer.fit(features.astype(float))
    assert chains.transition[..., 0] == pytest.approx(peer.transmat_, abs=1e-4)
    assert fitted.mixtures.weight.T[0] == pytest.approx(peer.weights_, abs=1e-4)
    assert fitted.mixtures.mean.T[0] == pytest.approx(peer.means_, abs=1e-4)
    about_the_old_mean = (
        fitted.mixtures.variance + (fitted.mixtures.mean - start.mean) ** 2
    )  # as hmmlearn has it
    assert about_the_old_mean.T[0] == pytest.approx(peer.covars_, abs=1e-3)


def test_kmeans_finds_two_clusters_and_copes_with_one_point():
    random = np.random.default_rng(0)
    points = np.float32(random.normal(size=(40, 2)) + np.repeat([[0], [20]], 20, axis=0))
    found = kmeans(points, 2, random)
    assert {tuple(set(found[:20])), tuple(set(found[20:]))} == {(0,), (1,)}
    assert kmeans(points[:1], 3, random).tolist() == [0]
