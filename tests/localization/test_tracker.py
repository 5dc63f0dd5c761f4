from dataclasses import astuple, replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearthwatch.clock import MINUTE
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization import methods
from hearthwatch.localization.locating import locate
from hearthwatch.localization.method import SETTLING_BLOCK, align, settled_until
from hearthwatch.localization.model_file import dump_model
from hearthwatch.localization.stages import StageStates, estimate_live, estimate_settled
from hearthwatch.simulator import (
    Watch,
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
)

HOME = simulate_home(seed=5, access_points=20)
SURVEY = simulate_survey(HOME)
STAYS = simulate_routine(HOME, date(2024, 3, 4), 3, seed=5)
SCANS = simulate_scans(HOME, STAYS)


@pytest.fixture(scope="module")
def model():
    return methods.train(SURVEY)


def share_right(model, scans):
    """Of the last day, when whatever adapts has done so."""
    last_day = slice(2 * len(scans) // 3, None)
    presence = locate(model, [scans], settled=True)[1].presence
    return np.mean(presence[last_day] == presence_at(STAYS, scans.times)[last_day])


def same(first, second, count=None):
    return all(
        np.array_equal(a[:count], b[:count]) for a, b in zip(astuple(first), astuple(second), strict=True)
    )


@given(st.integers(0, 15_000), st.integers(0, 900))
@settings(max_examples=30)
def test_live_estimates_and_state_do_not_depend_on_where_the_scans_are_cut(model, start, cut):
    readings = align(SCANS[start : start + 900], model.access_points)
    whole, state = estimate_live(model, StageStates(), readings)
    first, between = estimate_live(model, StageStates(), readings[:cut])
    second, after = estimate_live(model, between, readings[cut:])
    assert after == state
    assert np.array_equal(np.r_[first.probability, second.probability], whole.probability)
    assert np.array_equal(np.r_[first.presence, second.presence], whole.presence)


@given(st.integers(0, 15_000), st.integers(1, 899))
@settings(max_examples=30)
def test_settling_looks_at_most_ten_minutes_ahead_and_resumes_exactly(model, start, cut):
    readings = align(SCANS[start : start + 900], model.access_points)
    whole, _ = estimate_settled(model, StageStates(), readings, 0)
    final = int(np.searchsorted(readings.times, settled_until(readings.times[cut - 1])))
    first, state = estimate_settled(model, StageStates(), readings[:cut], final)
    assert 2 * SETTLING_BLOCK == 10 * MINUTE
    assert same(first, whole, final)
    rest, _ = estimate_settled(model, state, readings[final:], 0)
    assert np.array_equal(rest.presence, whole.presence[final:])
    assert np.array_equal(rest.probability, whole.probability[final:])


@given(st.integers(0, 2**32), st.integers(1, 2**40))
@settings(max_examples=30)
def test_any_readings_give_probabilities(model, seed, longest_gap):
    chance = np.random.default_rng(seed)
    rssi = chance.choice([NOT_HEARD, -127, -60, -5], SCANS.rssi[:200].shape).astype(np.int8)
    wild = replace(SCANS[:200], times=chance.integers(0, longest_gap, 200).cumsum(), rssi=rssi)
    for settled in (False, True):
        estimates = locate(model, [wild], settled)[1]
        assert ((estimates.probability >= 0) & (estimates.probability <= 1)).all()
        assert (estimates.scores.sum(axis=1) <= 1.001).all()


def test_long_still_stays_do_not_flicker(model):
    presence = locate(model, [SCANS], settled=True)[1].presence
    assert 0.8 < np.count_nonzero(np.diff(presence)) / len(STAYS) < 1.2
    assert share_right(model, SCANS) > 0.95


@pytest.mark.parametrize("offset_db", [-7, 7])
def test_a_new_watch_may_read_several_db_off(model, offset_db):
    assert share_right(model, simulate_scans(HOME, STAYS, Watch(offset_db=offset_db))) > 0.9


@pytest.mark.parametrize("fate", ["vanishes", "moves"])
def test_it_copes_when_the_strongest_access_point(model, fate):
    rssi = SCANS.rssi.copy()
    strongest = rssi.mean(axis=0).argmax()
    moved = np.where(rssi[:, strongest] == NOT_HEARD, NOT_HEARD, np.maximum(rssi[:, strongest], -100) - 20)
    rssi[:, strongest] = NOT_HEARD if fate == "vanishes" else moved
    assert share_right(model, replace(SCANS, rssi=rssi)) > 0.9


def test_a_home_whose_access_points_have_all_moved_asks_for_a_new_survey(model):
    rssi = SCANS.rssi.copy()
    rssi[:, :20] = np.roll(rssi[:, :20], 7, axis=1)
    assert not locate(model, [SCANS])[1].radio_changed.any()
    assert locate(model, [replace(SCANS, rssi=rssi)])[1].radio_changed[-1]


def test_the_same_survey_gives_the_same_model_of_at_most_64_kb():
    survey = simulate_survey(simulate_home(rooms=6, access_points=74))
    first, second = (dump_model(methods.train(survey)) for _ in range(2))
    assert first == second
    assert len(first) <= 64_000
