"""What the stream relies on, for both papers' methods."""

from dataclasses import astuple, replace
from itertools import pairwise

import numpy as np
import pytest

from hearthwatch.clock import HOUR, SECOND
from hearthwatch.domain.presence import OFF_WRIST, UNKNOWN
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.errors import InputError
from hearthwatch.localization.method import FRESH_STATE, align
from hearthwatch.localization.methods import train, with_window
from hearthwatch.localization.model_file import dump_model, load_model
from hearthwatch.localization.stages import StageStates, estimate_live, estimate_settled
from hearthwatch.localization.windows import LONGEST_GAP, run_bounds, window_lengths
from hearthwatch.research import scans_from_arrays, survey_from_arrays

VARIANTS = {
    "hmm": ("hmm", {}),
    "raised": ("hmm", {"maximum": "raised", "window": 7, "states": 3, "criterion": "aic"}),
    "dmd": ("hmm-dmd", {}),
    "dmd frames": ("hmm-dmd", {"frame": "6", "window": "20"}),
    "pca": ("hmm-dmd", {"features": "pca", "frame": 3, "window": 10}),
    "fisher": ("hmm-dmd", {"features": "fisher"}),
}


@pytest.fixture(scope="module", params=VARIANTS.values(), ids=VARIANTS)
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def model(variant, survey):
    return train(survey, *variant)


@pytest.fixture
def readings(model, later):
    return align(later.scans, model.access_points)


def test_windows_restart_after_a_long_gap():
    times = np.cumsum([0, SECOND, 0, LONGEST_GAP, LONGEST_GAP + 1, SECOND])
    assert window_lengths(times, 3).tolist() == [1, 2, 3, 3, 1, 2]
    assert run_bounds(times).tolist() == [0, 4, 6]


def test_most_scans_of_a_simulated_home_are_placed_in_their_room(model, readings, later):
    estimates, _ = model.live(FRESH_STATE, readings)
    assert np.mean(estimates.presence == later.labels) > 0.7
    assert estimates.scores.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(estimates.probability, estimates.scores.max(axis=1))


@pytest.mark.parametrize("seed", range(4))
def test_answers_are_the_same_to_the_bit_however_scans_are_cut(model, readings, seed):
    random = np.random.default_rng(seed)
    gaps = random.choice([0, SECOND, HOUR], len(readings), p=[0.05, 0.92, 0.03])
    readings = replace(readings, times=gaps.cumsum())
    readings.rssi[50:80] = NOT_HEARD
    readings.rssi[100:130] = readings.rssi[100]
    whole, last_state = estimate_live(model, StageStates(), readings)
    state, parts = StageStates(), []
    for first, end in pairwise(
        [0, 0, *np.sort(random.integers(0, len(readings), 4**seed * 3)), len(readings)]
    ):
        part, state = estimate_live(model, state, readings[first:end])
        parts.append(astuple(part))
    assert state == last_state
    for expected, pieces in zip(astuple(whole), zip(*parts, strict=True), strict=True):
        assert np.concatenate(pieces).tobytes() == expected.tobytes()


def test_the_state_does_not_grow_with_the_scans_seen(model, readings):
    early, late = (estimate_live(model, StageStates(), readings[:end])[1] for end in (30, None))
    assert list(map(len, early)) == list(map(len, late))


def test_settled_estimates_are_the_live_ones_with_the_state_at_the_cut(model, readings):
    estimates, state = estimate_settled(model, StageStates(), readings, 77)
    assert np.array_equal(estimates.scores, estimate_live(model, StageStates(), readings)[0].scores)
    assert state == estimate_live(model, StageStates(), readings[:77])[1]


@pytest.mark.parametrize("method", ["hmm", "hmm-dmd"])
def test_scans_before_a_long_gap_have_no_say_after_it(method, survey, later):
    model = train(survey, method)
    readings = align(later.scans, model.access_points)
    readings = replace(readings, times=readings.times + HOUR * (np.arange(len(readings)) >= 30))
    after = model.live(FRESH_STATE, readings)[0].scores[30:]
    assert np.array_equal(after, model.live(FRESH_STATE, readings[30:])[0].scores)


def test_a_watch_that_says_it_is_off_the_wrist_is_in_no_room(model, readings):
    off = np.arange(len(readings)) % 3 == 0
    estimates, _ = model.live(FRESH_STATE, replace(readings, off_wrist=off))
    assert np.array_equal(estimates.presence == OFF_WRIST, off)


def test_a_window_that_hears_no_surveyed_access_point_is_unknown(model, readings):
    readings.rssi[10:] = NOT_HEARD
    presence = model.live(FRESH_STATE, readings[:40])[0].presence
    assert np.flatnonzero(presence == UNKNOWN).tolist() == list(range(9 + model.window, 40))


def test_any_byte_as_a_reading_gives_finite_scores_in_the_longest_window(model, readings):
    noise = np.random.default_rng(0).integers(-128, 128, readings.rssi.shape, np.int8)
    wild = replace(readings, rssi=noise, times=np.arange(len(readings)))
    assert np.isfinite(with_window(model, 200).live(FRESH_STATE, wild)[0].scores).all()


@pytest.mark.parametrize("window", [0, 201])
def test_a_window_out_of_range_is_refused(model, window):
    with pytest.raises(InputError, match="window must be from 1 to 200"):
        with_window(model, window)


def test_a_saved_model_gives_the_same_answers(model, readings):
    loaded = load_model(dump_model(model))
    assert np.array_equal(
        loaded.live(FRESH_STATE, readings)[0].scores, model.live(FRESH_STATE, readings)[0].scores
    )
    assert dump_model(loaded) == dump_model(model)


def test_the_same_seed_trains_the_same_model(model, variant, survey):
    assert dump_model(train(survey, *variant)) == dump_model(model)


@pytest.mark.parametrize("spacing", [SECOND, HOUR])
@pytest.mark.parametrize("rooms", [["hall"], ["hall", "study"]])
def test_the_least_survey_of_one_unchanging_access_point_trains(variant, rooms, spacing):
    rssi = np.repeat([[-40], [-70]][: len(rooms)], 10, axis=0)
    scans = scans_from_arrays(rssi, np.arange(len(rssi)) * spacing)
    model = train(survey_from_arrays(scans, np.repeat(rooms, 10)), *variant)
    presence = model.live(FRESH_STATE, align(scans[-10:], model.access_points))[0].presence
    assert presence.tolist() == [len(rooms) - 1] * 10
