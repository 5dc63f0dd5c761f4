"""The default method with a care watch: the strongest few networks, once a minute, and a short survey."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.presence import AWAY
from hearthwatch.localization import methods
from hearthwatch.localization.feedback import Verdict, assess
from hearthwatch.localization.locating import locate
from hearthwatch.simulator import (
    Watch,
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
)
from hearthwatch.simulator.care_watches import strongest_only
from hearthwatch.simulator.radio import draw_scans


def short_survey(home, listed):
    survey = simulate_survey(home)
    scans = strongest_only(survey.scans[::10], listed)
    scans = replace(scans, times=scans.times[0] + 15 * SECOND * np.arange(len(scans)))
    return replace(survey, scans=scans, labels=survey.labels[::10])


def each_minute(home, presence, listed, times=None):
    times = MINUTE * np.arange(len(presence)) if times is None else times
    scans = draw_scans(home, times, presence, np.zeros(len(presence), int), np.random.default_rng(0))
    return strongest_only(scans, listed)


def found(home, scans, listed, settled=True):
    return locate(methods.train(short_survey(home, listed)), [scans], settled)[1].presence


@pytest.mark.parametrize(("listed", "most_changes"), [(3, 2.2), (5, 1.3)])
@pytest.mark.parametrize("seed", range(3))
def test_rooms_are_found_and_change_about_as_often_as_the_truth(seed, listed, most_changes):
    home = simulate_home(seed)
    stays = simulate_routine(home, date(2024, 3, 4), 3, seed=seed)
    scans = strongest_only(simulate_scans(home, stays, Watch(burst=1)), listed)
    presence, truth = found(home, scans, listed), presence_at(stays, scans.times)
    assert np.mean(presence == truth) > 0.93
    assert 0.7 < np.count_nonzero(np.diff(presence)) / np.count_nonzero(np.diff(truth)) < most_changes


@pytest.mark.parametrize("listed", [3, 4, 5])
@pytest.mark.parametrize("access_points", [8, 30])
@pytest.mark.parametrize("seed", range(3))
def test_leaving_home_is_away(seed, access_points, listed):
    home = simulate_home(seed, access_points=access_points)
    scans = each_minute(home, np.repeat([0, 3, AWAY, 3], [60, 60, 90, 30]), listed)
    assert set(found(home, scans, listed)[120:210]) == {AWAY}
    live = found(home, scans, listed, settled=False)
    assert set(live[130:210]) == {AWAY}
    assert AWAY not in np.r_[live[:120], live[210:]]


def test_a_short_visit_is_seen_after_days_in_one_room():
    home = simulate_home(1)
    truth = np.repeat([1, 0, 1], [4000, 3, 20])
    assert np.array_equal(found(home, each_minute(home, truth, 5), 5)[3990:], truth[3990:])


def test_hours_without_a_report_do_not_lose_the_room():
    home = simulate_home(2)
    times = MINUTE * np.arange(120) + 3 * HOUR * (np.arange(120) // 4)
    assert set(found(home, each_minute(home, np.full(120, 1), 5, times), 5, settled=False)) == {1}


def test_twenty_scans_a_room_are_enough_for_feedback():
    qualities = assess(short_survey(simulate_home(0), 5), methods.train)
    assert [(each.scans, each.verdict) for each in qualities] == [(20, Verdict.GOOD)] * 5
