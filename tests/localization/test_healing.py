"""New routers, and what must not be taken for them."""

from dataclasses import astuple, replace
from datetime import date
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.domain.presence import AWAY, UNKNOWN
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.healing.stage import mended
from hearthwatch.localization.method import align, settled_until
from hearthwatch.localization.methods import train
from hearthwatch.localization.stages import StageStates, estimate_live, estimate_settled
from hearthwatch.simulator import (
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
)
from hearthwatch.simulator.routers import switched_off, switched_on, with_new_routers

GAINS = [5, -4, 0]


@cache
def household(access_points, seed=1):
    """A home whose first three access points are its own, its model, two days of scans, and their truth."""
    home = simulate_home(seed, access_points=access_points)
    stays = simulate_routine(home, date(2024, 3, 4), 2, seed=seed)
    scans = simulate_scans(home, stays, seed=seed)
    model = train(simulate_survey(home, 120))
    return home.access_points[:3], model, scans, presence_at(stays, scans.times)


def followed(model, scans):
    return estimate_live(model, StageStates(), align(scans, model.access_points))


def morning(scans):
    return int(scans.times[0]) + 8 * HOUR


def test_new_routers_are_matched_to_the_old_with_their_gains_and_rooms_stay_right():
    own, model, scans, truth = household(10)
    at = morning(scans)
    changed = with_new_routers(scans, own, GAINS, at, at + 20 * MINUTE)
    estimates, states = followed(model, changed)
    since, found = mended(states.healing)
    assert [(each.column, each.key) for each in found] == list(enumerate(changed.access_points[-3:]))
    assert [each.gain_db for each in found] == pytest.approx(GAINS, abs=3)
    assert at <= since < at + 10 * MINUTE
    assert np.mean((estimates.presence == truth)[scans.times > at + 8 * HOUR]) > 0.95
    assert not estimates.radio_changed[-1]
    assert len(states.healing) < 150


def test_a_grid_of_more_places_than_any_home_has_is_not_healed():
    survey = simulate_survey(simulate_home(rooms=80, access_points=10), 15)
    changed = with_new_routers(survey.scans, survey.scans.access_points[:3], 0, 0, 0)
    assert followed(train(survey), changed)[1].healing == b""


def test_a_replacement_can_itself_be_replaced():
    own, model, scans, _ = household(10)
    once = with_new_routers(scans, own, GAINS, 0, 0)
    at = int(scans.times[0]) + 33 * HOUR
    twice = with_new_routers(once, once.access_points[-3:], [-5, 4, 0], at, at)
    found = mended(followed(model, twice)[1].healing).replacements
    assert [each.key for each in found] == twice.access_points[-3:].tolist()


@pytest.mark.parametrize("access_points", [3, 6, 30])
def test_a_home_that_has_not_changed_is_left_alone(access_points):
    _, model, scans, _ = household(access_points)
    estimates, states = followed(model, scans)
    assert np.array_equal(estimates.scores, model.live(b"", align(scans, model.access_points))[0].scores)
    assert not estimates.radio_changed.any()
    assert mended(states.healing) is None


def test_a_router_that_was_only_off_takes_its_place_back_from_whatever_stood_in():
    own, model, scans, truth = household(10)
    off = (scans.times >= morning(scans)) & (scans.times < morning(scans) + 6 * HOUR)
    borrowed = switched_on(switched_off(scans, own, off), scans.rssi[:, :3], scans.times >= morning(scans))
    estimates, states = followed(model, borrowed)
    assert mended(states.healing) is None
    assert np.mean((estimates.presence == truth)[scans.times > morning(scans) + 7 * HOUR]) > 0.95


@pytest.mark.parametrize("access_points", [3, 10])
def test_a_holiday_is_never_healed_into_home_even_where_the_signals_are_the_homes_own(access_points):
    _, model, scans, _ = household(access_points)
    at = morning(scans)
    estimates, states = followed(model, with_new_routers(scans, model.access_points, 0, at, at))
    assert set(estimates.presence[scans.times > at + MINUTE]) <= {AWAY, UNKNOWN}
    assert mended(states.healing) is None


def test_a_long_outing_among_many_strangers_stays_an_outing_from_a_home_with_no_neighbours():
    own, model, scans, _ = household(3)
    gone = scans.times >= morning(scans)
    town = switched_on(switched_off(scans, own, gone), household(30)[2].rssi[:, :30], gone)
    estimates, _ = followed(model, town)
    assert set(estimates.presence[scans.times > morning(scans) + 10 * MINUTE]) == {AWAY}
    assert not estimates.radio_changed.any()


def test_a_long_visit_with_a_watch_that_lists_only_five_is_not_taken_for_new_routers():
    def loudest_five(scans):
        fifth = np.sort(scans.rssi, axis=1)[:, -5:-4]
        return replace(scans, rssi=np.where(scans.rssi >= fifth, scans.rssi, np.int8(NOT_HEARD)))

    survey = simulate_survey(simulate_home(1, access_points=7), 120)
    model, scans = train(replace(survey, scans=loudest_five(survey.scans))), household(7)[2][:6000]
    model = replace(model, radio=model.radio._replace(has_neighbours=False))
    visiting = (scans.times >= morning(scans)) & (scans.times < morning(scans) + 4 * HOUR)
    visit = switched_on(
        switched_off(scans, scans.access_points, visiting), household(7, 2)[2].rssi[:6000, :7], visiting
    )
    estimates, _ = followed(model, loudest_five(visit))
    assert not estimates.radio_changed[visiting].any()


def test_coming_home_to_new_routers_with_no_neighbours_asks_for_a_survey_and_ends_the_outing():
    own, model, scans, _ = household(3)
    scans = switched_off(scans, scans.access_points[3:], scans.times > 0)
    left, back = morning(scans), morning(scans) + 3 * HOUR
    out = (scans.times >= left) & (scans.times < back)
    changed = switched_on(with_new_routers(scans, own, GAINS, left, back), household(30)[2].rssi[:, :30], out)
    estimates, _ = followed(model, changed)
    assert estimates.presence[out][-1] == AWAY
    later = scans.times > back + 2 * HOUR
    assert set(estimates.presence[later]) == {UNKNOWN}
    assert estimates.radio_changed[later].all()


def test_a_router_put_elsewhere_claims_no_room_within_two_hours_where_little_else_is_heard():
    own, model, scans, _ = household(4)
    after = scans.times >= morning(scans)
    moved = switched_on(switched_off(scans, own, after), household(4, seed=2)[2].rssi[:, :3], after)
    estimates, _ = followed(model, moved)
    later = scans.times > morning(scans) + 2 * HOUR
    assert set(estimates.presence[later]) == {UNKNOWN}
    assert estimates.radio_changed[later].all()


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize("access_points", [4, 10])
def test_answers_do_not_depend_on_where_the_scans_are_cut_and_the_state_is_bounded(access_points, settled):
    own, model, scans, _ = household(access_points)
    at = morning(scans)
    scans = with_new_routers(scans, own, GAINS, at, at + 5 * MINUTE)[abs(scans.times - at - HOUR) < 2 * HOUR]
    readings = align(scans, model.access_points)
    cuts = [0, *np.sort(np.random.default_rng(0).integers(100, len(scans), 60)), len(scans)]
    states, parts, done = StageStates(), [], 0
    for _, end in pairwise(cuts):
        final = end
        if settled:
            final = (
                end
                if end == len(scans)
                else np.searchsorted(scans.times, settled_until(scans.times[end - 1]))
            )
            part, states = estimate_settled(model, states, readings[done:end], int(final - done))
        else:
            part, states = estimate_live(model, states, readings[done:end])
        parts.append([each[: final - done] for each in astuple(part)])
        done = final
        assert len(states.healing) < 2000
    whole = estimate_settled(model, StageStates(), readings, 0) if settled else followed(model, scans)
    for expected, pieces in zip(astuple(whole[0]), zip(*parts, strict=True), strict=True):
        assert np.array_equal(np.concatenate(pieces), expected)
