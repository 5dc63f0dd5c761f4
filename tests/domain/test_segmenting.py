from datetime import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.domain.segmenting import ChargingHabit, segment
from hearthwatch.store.scans.stays import stay_rows

BEDROOM, KITCHEN = 0, 1


def segmented(estimates, state=b""):
    times, presence = np.array(estimates, np.int64).reshape(-1, 2).T
    return segment(times.copy(), presence.astype(np.int16), state)


def stays(estimates, state=b""):
    return [row[1:] for row in stay_rows(0, segmented(estimates, state).stays)]


def test_time_in_a_room_comes_from_the_clock_not_from_counting_scans():
    rooms = [KITCHEN] * 4 + [BEDROOM] * 2
    estimates = list(zip([s * SECOND for s in (0, 10, 20, 30, 90, 100)], rooms, strict=True))
    assert stays(estimates) == [(0, 90 * SECOND, KITCHEN), (90 * SECOND, 101 * SECOND, BEDROOM)]


def test_one_scan_and_two_hours_of_nothing_is_no_data():
    assert stays([(0, KITCHEN), (2 * HOUR, KITCHEN)])[0] == (0, SECOND, KITCHEN)


def test_a_silent_night_is_a_gap():
    evening = [(minute * MINUTE, BEDROOM) for minute in range(60)]
    found = stays([*evening, (8 * HOUR, BEDROOM)])
    assert found == [(0, 59 * MINUTE + SECOND, BEDROOM), (8 * HOUR, 8 * HOUR + SECOND, BEDROOM)]


def test_a_scan_every_half_hour_makes_one_stay_once_the_cadence_is_known():
    estimates = [(half * 30 * MINUTE, BEDROOM) for half in range(20)]
    assert stays(estimates)[-1] == (90 * MINUTE, 570 * MINUTE + SECOND, BEDROOM)
    assert segmented(estimates).cadence == 30 * MINUTE


def test_a_fast_watch_does_not_learn_its_outages_as_its_cadence():
    estimates = [(hour * HOUR + s * SECOND, KITCHEN) for hour in range(9) for s in range(40 * 60)]
    assert len(stays(estimates)) == 9


@given(
    st.lists(st.tuples(st.sampled_from([0, 1, SECOND, MINUTE, HOUR]), st.integers(-3, 1))), st.integers(0, 30)
)
def test_stays_never_overlap_and_do_not_depend_on_where_the_estimates_are_cut(steps, cut):
    estimates = list(zip(np.cumsum([gap for gap, _ in steps]), [where for _, where in steps], strict=True))
    whole = stays(estimates)
    assert stays(estimates[:cut])[:-1] + stays(estimates[cut:], segmented(estimates[:cut]).state) == whole
    edges = [edge for start, end, _ in whole for edge in (start, end)]
    assert edges == sorted(edges)
    assert all(start < end for start, end, _ in whole)


@pytest.mark.parametrize(("start", "end", "utc_hours"), [(22, 2, [13, 14, 15, 16]), (1, 3, [16, 17])])
def test_charging_hours_are_local_and_may_cross_midnight(start, end, utc_hours):
    habit, hours = ChargingHabit(BEDROOM, time(start), time(end), "Asia/Tokyo"), np.arange(24) * HOUR
    in_bedroom, in_kitchen = (
        habit.applied(hours, np.full(24, room, np.int16)) for room in (BEDROOM, KITCHEN)
    )
    assert np.flatnonzero(in_bedroom == OFF_WRIST).tolist() == utc_hours
    assert OFF_WRIST not in in_kitchen
