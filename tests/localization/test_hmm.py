from dataclasses import replace

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.lib.stride_tricks import sliding_window_view

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization import hmm
from hearthwatch.localization.hmm.discrete import Alphabet, fit
from hearthwatch.localization.method import FRESH_STATE, align
from hearthwatch.localization.model_file import dump_model


def peer(model, room, column):
    chain = room * len(model.access_points) + column
    other = CategoricalHMM(len(model.chains.start), n_features=model.alphabet.size)
    other.startprob_, other.transmat_ = model.chains.start[:, chain], model.chains.transition[..., chain]
    other.emissionprob_ = model.emission[column, :, :, room].T
    return other


def test_not_heard_is_a_symbol_and_readings_beyond_the_survey_take_its_ends():
    alphabet = Alphabet.covering(np.int8([[-104, NOT_HEARD, -40]]))
    rssi = np.int8([[NOT_HEARD, -127, -104, -103, -40, -5]])
    assert (alphabet.size, alphabet.symbols(rssi).tolist()) == (66, [[0, 1, 1, 2, 65, 65]])


@pytest.mark.parametrize("window", [1, 5, 12])
def test_a_rooms_score_is_the_product_of_hmmlearns_forward_probabilities(survey, later, window):
    model = hmm.train(survey, hmm.Options(window=window))
    rssi = align(later.scans, model.access_points).rssi[:100]
    lengths = np.minimum(np.arange(1, 101), window)
    scores, _ = model.log_scores(b"", rssi, lengths)
    for last in (0, 3, 63, 64, 99):
        symbols = model.alphabet.symbols(rssi[last + 1 - lengths[last] : last + 1])
        expected = [
            sum(peer(model, room, column).score(series[:, None]) for column, series in enumerate(symbols.T))
            for room in range(len(model.rooms))
        ]
        assert scores[last] == pytest.approx(expected, rel=1e-5)


def test_windows_can_be_skipped(survey):
    model, rssi = hmm.train(survey, hmm.Options()), survey.scans.rssi[:200]
    some = model.log_scores(b"", rssi, np.tile([0, 0, 0, 0, 5], 40))[0][4::5]
    assert np.array_equal(some, model.log_scores(b"", rssi, np.full(196, 5))[0][::5])


def test_scores_are_divided_by_the_best_training_window_of_each_length(survey):
    plain, divided = (hmm.train(survey, hmm.Options(maximum=maximum)) for maximum in ("none", "fixed"))
    maxima = divided.maxima.reshape(5, len(survey.rooms), -1)
    series = divided.alphabet.symbols(survey.scans.rssi[survey.labels == 2])[:, 3]
    for length in (1, 3, 5):
        best = max(
            peer(divided, 2, 3).score(window[:, None]) for window in sliding_window_view(series, length)
        )
        assert maxima[length - 1, 2, 3] == pytest.approx(best, abs=1e-4)
    windows = survey.scans.rssi[:5], np.arange(1, 6)
    difference = plain.log_scores(b"", *windows)[0] - divided.log_scores(b"", *windows)[0]
    assert difference == pytest.approx(maxima.sum(axis=2), abs=1e-3)


@pytest.mark.parametrize("maximum", hmm.Maximum)
@pytest.mark.parametrize("window", [2, 9])
def test_another_window_needs_no_retraining(survey, maximum, window):
    resized = hmm.train(survey, hmm.Options(maximum=maximum)).with_window(window)
    assert dump_model(resized) == dump_model(hmm.train(survey, hmm.Options(maximum=maximum, window=window)))


def test_a_better_window_raises_the_residents_maximum_and_not_the_models(survey):
    model = hmm.train(survey, hmm.Options(maximum=hmm.Maximum.RAISED))
    saved, five = dump_model(model), np.array([5])
    likeliest = model.emission[:, 1:, 0, 0].argmax(axis=1) + model.alphabet.weakest
    steady, usual = np.tile(likeliest.astype(np.int8), (5, 1)), survey.scans.rssi[survey.labels == 0][:5]
    scores, raised = model.log_scores(b"", steady, five)
    assert scores.max() <= 0
    assert model.log_scores(raised, usual, five)[0][0, 0] < model.log_scores(b"", usual, five)[0][0, 0]
    assert dump_model(model) == saved

    fixed, readings = replace(model, maximum=hmm.Maximum.FIXED), align(survey.scans, model.access_points)
    assert fixed.live(FRESH_STATE, readings)[1] == FRESH_STATE

    released = b"\x01\x00" + bytes(8 + len(model.access_points)) + raised  # a window of one scan came first
    assert model.live(released, readings)[1] == model.live(raised, readings)[1]


@pytest.mark.parametrize("criterion", ["bic", "aic"])
def test_a_criterion_finds_each_series_own_number_of_states(criterion):
    random = np.random.default_rng(0)
    levels = np.column_stack([random.integers(0, states, 100).repeat(12) for states in (1, 2, 3)])
    rssi = (-80 + 10 * levels + random.integers(0, 4, levels.shape)).astype(np.int8)
    alphabet = Alphabet.covering(rssi)
    options = hmm.Options(states=4, criterion=criterion)
    chains, _ = fit(alphabet.symbols(rssi), np.array([0, len(rssi)]), alphabet, options)
    assert np.count_nonzero(chains.start, axis=0).tolist() == [1, 2, 3]
    assert not chains.transition[0, 1:, 0].any()
