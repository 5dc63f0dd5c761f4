from datetime import date, time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND
from hearthwatch.domain.presence import AWAY, RoomKind
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.domain.stays import Stays
from hearthwatch.files.scans import join_scans
from hearthwatch.localization import methods
from hearthwatch.localization.locating import locate
from hearthwatch.protocols.messages import UPLOAD, decode, scans_of
from hearthwatch.simulator import (
    Change,
    ChangeKind,
    Watch,
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)

HOME = simulate_home(access_points=12)
BEDROOM, BATHROOM = HOME.room(RoomKind.BEDROOM), HOME.room(RoomKind.BATHROOM)
MONDAY = date(2027, 1, 4)
MIDNIGHT = 1_799_020_800_000


def hourly(*presences):
    starts = MIDNIGHT + HOUR * np.arange(len(presences))
    return Stays(starts, starts + HOUR, np.array(presences, np.int16))


def minutes(*changes):
    """(day, minute) presences over four weeks."""
    stays = simulate_routine(HOME, MONDAY, 28, changes=changes)
    return presence_at(stays, MIDNIGHT + np.arange(0, 28 * DAY, MINUTE)).reshape(28, -1)


def test_the_seed_decides_everything():
    def scans(seed):
        home = simulate_home(seed, access_points=4)
        return simulate_scans(home, simulate_routine(home, MONDAY, 1, seed=seed), seed=seed).rssi.tobytes()

    assert scans(1) == scans(1) != scans(2)


@given(
    rooms=st.integers(1, 9),
    seed=st.integers(0, 1000),
    first_day=st.sampled_from([MONDAY, date(2026, 3, 27), date(2026, 10, 23)]),
    changes=st.lists(
        st.builds(Change, st.sampled_from(ChangeKind), st.integers(-40, 6), st.none() | st.integers(0, 3)),
        max_size=4,
    ),
)
@settings(max_examples=200)
def test_a_routine_is_unbroken_stays_whatever_is_switched_on(rooms, seed, first_day, changes):
    stays = simulate_routine(simulate_home(seed, rooms, 2), first_day, 5, "Europe/London", changes, seed)
    assert (stays.end > stays.start).all()
    assert np.array_equal(stays.start[1:], stays.end[:-1])
    assert np.diff(stays.presence).all()
    assert set(stays.presence) <= {AWAY, *range(rooms)}
    assert (stays.end[-1] - stays.start[0]) / HOUR == {1: 120, 3: 119, 10: 121}[first_day.month]


def test_a_usual_month_has_nights_in_bed_with_bathroom_visits_and_outings_by_day():
    days = minutes()
    assert 0.9 < np.mean(days[:, : 5 * 60] == BEDROOM) < 1
    assert (days[:, : 5 * 60] == BATHROOM).any(axis=1).sum() > 7
    assert (days == AWAY).any(axis=1).sum() > 7
    assert not (days[:, : 6 * 60] == AWAY).any()


@pytest.mark.parametrize(
    ("kind", "measure", "rise"),
    [
        (ChangeKind.RESTLESS_NIGHTS, lambda days: days[:, : 6 * 60] != BEDROOM, 0.1),
        (ChangeKind.LATE_DAYS, lambda days: days[:, 8 * 60 : 9 * 60] == BEDROOM, 0.5),
        (ChangeKind.DAYS_IN_BED, lambda days: days == BEDROOM, 0.4),
        (ChangeKind.SLOW_DRIFT, lambda days: days == BEDROOM, 0.05),
        (ChangeKind.STUCK, lambda days: days == BATHROOM, 0.8),
        (ChangeKind.NIGHT_OUTING, lambda days: days[:, 3 * 60] == AWAY, 0.99),
    ],
)
def test_a_change_shows_from_its_day_and_not_before(kind, measure, rise):
    usual, changed = minutes(), minutes(Change(kind, 10))
    assert np.array_equal(usual[:9], changed[:9])
    assert measure(changed[11:]).mean() - measure(usual[11:]).mean() > rise


def test_a_change_can_end():
    assert np.array_equal(minutes()[14:], minutes(Change(ChangeKind.DAYS_IN_BED, 10, days=3))[14:])


def test_the_signal_is_autocorrelated():
    rssi = simulate_scans(HOME, hourly(0), Watch(burst=1, period=SECOND)).rssi[:, 0]
    heard = rssi[rssi != NOT_HEARD]
    assert np.corrcoef(heard[1:], heard[:-1])[0, 1] > 0.25 > np.corrcoef(heard[600:], heard[:-600])[0, 1]


def test_noise_makes_room_errors_frequent():
    def errors(noise):
        home = simulate_home(noise=noise)
        stays = hourly(0, 1, 2, 3, 4, 2, 0, 3)
        times, found = locate(methods.train(simulate_survey(home)), [simulate_scans(home, stays)])
        return np.mean(found.presence != presence_at(stays, times))

    assert errors(1) < 0.03 < errors(3)


def test_scans_come_in_bursts_and_never_in_a_gap():
    times = simulate_scans(HOME, hourly(0, 1, 2)[::2]).times - MIDNIGHT
    assert times[:6].tolist() == [0, 1000, 2000, 3000, 4000, 60_000]
    assert np.bincount(times // HOUR).tolist() == [300, 0, 300]


def test_away_from_home_only_strangers_are_heard():
    scans = simulate_scans(HOME, hourly(0, AWAY))
    heard = [set(scans.access_points[(part != NOT_HEARD).any(axis=0)]) for part in np.split(scans.rssi, 2)]
    assert heard == [set(HOME.access_points), set(HOME.strangers)]


def test_a_watch_can_read_several_decibels_off():
    usual, off = (simulate_scans(HOME, hourly(0), Watch(offset_db=db)).rssi for db in (0, -6))
    assert set((usual - off)[(usual != NOT_HEARD) & (off != NOT_HEARD)]) == {6}


@pytest.mark.parametrize("says", [True, False])
def test_a_watch_charges_by_the_local_clock(says):
    watch = Watch(charging_hours=(time(22), time(3)), timezone="Europe/Paris", says_charging=says)
    scans = simulate_scans(HOME, hourly(0, 0, 0, 0), watch)
    assert np.array_equal(scans.off_wrist, (scans.times < MIDNIGHT + 2 * HOUR) & says)


@pytest.mark.parametrize(("size", "count"), [(None, 120), (250, 3)])
def test_uploads_decode_to_the_same_scans(size, count):
    watch = Watch(charging_hours=(time(0), time(0, 30)), battery=0.5)
    scans = simulate_scans(HOME, hourly(0, AWAY), watch)
    uploads = [decode(UPLOAD, body) for _, body in simulate_uploads(scans, None, watch, size)]
    read = join_scans(scans_of(upload.scans)[0] for upload in uploads)
    assert len(uploads) == count
    for field in ("times", "access_points", "rssi", "off_wrist"):
        assert np.array_equal(getattr(read, field), getattr(scans, field))


def test_a_watch_that_cannot_upload_away_sends_on_its_return():
    stays, watch = hourly(0, AWAY, 0, AWAY), Watch(uploads_away=False)
    sent = np.array([when for when, _ in simulate_uploads(simulate_scans(HOME, stays), stays, watch)])
    assert np.bincount((sent - MIDNIGHT) // HOUR).tolist() == [60, 0, 120]
    assert (np.diff(sent) >= 0).all()
