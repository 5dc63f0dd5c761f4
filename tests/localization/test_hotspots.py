from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization import methods
from hearthwatch.localization.locating import locate
from hearthwatch.localization.tracker.hotspots import find_hotspots
from hearthwatch.simulator import (
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
)
from hearthwatch.simulator.care_watches import strongest_only

NO = NOT_HEARD


def with_hotspot(scans, dbm, listed):
    """`dbm` is each scan's level, or NOT_HEARD."""
    jitter = np.random.default_rng(0).integers(-4, 5, len(scans)) * (dbm != NOT_HEARD)
    rssi = np.column_stack([scans.rssi, dbm + jitter]).astype(np.int8)
    return strongest_only(replace(scans, access_points=np.r_[scans.access_points, 2**47], rssi=rssi), listed)


def share_right(surveyed_dbm, later_dbm, access_points, listed):
    home = simulate_home(3, access_points=access_points)
    survey, stays = simulate_survey(home), simulate_routine(home, date(2024, 3, 4), 2, seed=3)
    model = methods.train(
        replace(survey, scans=with_hotspot(survey.scans, np.array(surveyed_dbm)[survey.labels], listed))
    )
    scans = with_hotspot(simulate_scans(home, stays), later_dbm, listed)
    presence = locate(model, [scans], settled=True)[1].presence
    return np.mean(presence == presence_at(stays, scans.times))


@pytest.mark.parametrize(("access_points", "listed"), [(4, 20), (30, 50), (12, 5)])
@pytest.mark.parametrize(
    ("surveyed", "later"),
    [
        pytest.param([NO, NO, NO, -40, NO], -40, id="on in one room, then carried"),
        pytest.param([NO, NO, NO, -40, NO], NO, id="on in one room, then off"),
        pytest.param([NO, NO, -40, -40, NO], -40, id="on in two rooms, then carried"),
        pytest.param([-40] * 5, -40, id="always carried"),
    ],
)
def test_a_hotspot_does_not_hide_the_room(surveyed, later, access_points, listed):
    assert share_right(surveyed, later, access_points, listed) > 0.95


@pytest.mark.parametrize("access_points", [4, 30])
def test_whole_lists_also_give_away_one_that_lay_across_the_room(access_points):
    assert share_right([NO, NO, NO, -55, NO], -45, access_points, 50) > 0.95


@pytest.mark.parametrize("listed", [3, 5, 50])
def test_fixed_access_points_are_not_taken_for_hotspots(listed):
    for seed in range(20):
        survey = simulate_survey(simulate_home(seed), 40)
        assert not find_hotspots(strongest_only(survey.scans, listed).rssi, survey.labels).any()


@pytest.mark.parametrize(
    "rooms",
    [
        pytest.param([[-50, NO, NO, -85], [NO, -50, NO, -85], [NO, NO, -50, -85]], id="a beacon in each"),
        pytest.param([[-50, -80, NO], [-80, -50, NO], [NO, NO, -45]], id="a garage with its own"),
    ],
)
def test_what_a_room_is_known_by_is_kept(rooms):
    assert not find_hotspots(np.repeat(np.int8(rooms), 20, axis=0), np.repeat(range(3), 20)).any()
