"""The daily pattern."""

import math
from dataclasses import asdict
from datetime import date

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.domain.room_kinds import kind_of
from hearthwatch.domain.segmenting import segment
from hearthwatch.domain.stays import Stays
from hearthwatch.rhythm.days import measure_day
from tests.rhythm.diary import PRESENCES, ROOMS, Diary

KITCHEN = PRESENCES["kitchen"]


def first_day(diary, stays, cadence=None):
    return measure_day(stays, list(ROOMS.values()), diary.zone, diary.first, cadence)


def test_an_ordinary_day_is_measured():
    diary = Diary(2)
    day, _ = diary.reviews()[1]
    assert (day.hours, day.coverage) == (24, 1)
    assert (day.bedtime, day.rise_time) == (diary.at(0, "22:30"), diary.at(1, "07:00"))
    assert (day.night_bathroom_visits, day.night_moves) == (1, 2)
    assert (day.room_changes, day.kitchen_visits, day.outings, day.away_minutes) == (17, 5, 1, 90)
    assert (day.longest_stay_minutes, day.longest_stay_presence) == (270, PRESENCES["bedroom"])
    assert day.minutes[7].tolist() == [15, 0, 45, 0, 0, 0, 0]
    assert day.minutes.sum() == 24 * 60


def test_stays_that_begin_in_bed_give_the_rise_and_no_more_of_that_night():
    diary = Diary(1)
    day = first_day(diary, diary.stays)
    assert (day.bedtime, day.rise_time, day.night_moves) == (None, diary.at(0, "07:00"), None)


def test_entropy_is_the_uncertainty_about_the_next_room():
    diary = Diary(1).put("living room", 0, "00:00", "24:00").visit("kitchen", 0, "09:00", "12:00")
    assert diary.reviews()[0][0].entropy == 0
    diary.visit("bathroom", 0, "10:00", "13:00")  # one bit on leaving the living room, none on returning
    assert diary.reviews()[0][0].entropy == pytest.approx(0.5)


def test_time_in_a_room_comes_from_the_clock_and_not_from_counting_scans():
    diary = Diary(1)
    times = diary.origin + np.array([0, 10, 20, 30, 90, 100]) * SECOND
    day = first_day(diary, segment(times, np.array([KITCHEN] * 4 + [0] * 2, np.int16)).stays)
    assert day.minutes[0, KITCHEN] == 1.5


def test_one_scan_and_then_nothing_is_no_data():
    diary = Diary(1)
    times = diary.origin + np.array([9, 11]) * HOUR
    day = first_day(diary, segment(times, np.full(2, KITCHEN, np.int16)).stays)
    assert day.minutes[:, KITCHEN].sum() < 1
    assert (day.longest_stay_minutes, day.room_changes, day.kitchen_visits) == (None, None, None)


def test_a_silent_night_is_a_gap_and_not_an_outing():
    day, _ = Diary(2).put(None, 0, "23:00", "30:30").reviews()[1]
    assert (day.outings, day.away_minutes, day.coverage_night) == (1, 90, 0)
    assert (day.night_bathroom_visits, day.night_moves) == (None, None)


def test_a_scan_every_half_hour_claims_no_visits():
    diary = Diary(1)
    day = first_day(diary, diary.stays, 30 * MINUTE)
    assert (day.room_changes, day.kitchen_visits, day.night_bathroom_visits, day.entropy) == (None,) * 4
    assert np.isnan(day.hourly_changes).all()
    assert day.coverage == 1


def test_a_watch_that_charges_every_night_still_gives_a_daytime_pattern():
    diary = Diary(30)
    for number in range(-1, 30):
        diary.put("off_wrist", max(number, 0), *(("00:00", "07:00") if number < 0 else ("22:30", "31:00")))
    day, review = diary.reviews()[-1]
    assert (day.kitchen_visits, day.minutes[:, OFF_WRIST].sum(), day.coverage_night) == (5, 510, 0)
    assert (day.bedtime, day.rise_time, day.night_bathroom_visits, day.night_moves) == (None,) * 4
    assert review.circadian.m10 > 0
    assert review.circadian.l5 is None
    assert not review.learning
    assert diary.raised() == []


@pytest.mark.parametrize(("first", "hours"), [(date(2027, 2, 26), 23), (date(2027, 10, 1), 25)])
def test_a_change_of_the_clocks_makes_a_short_or_long_day_and_no_anomaly(first, hours):
    diary = Diary(36, first, "Europe/London")
    reviews = diary.reviews()
    assert [day.hours for day, _ in reviews] == [24] * 30 + [hours] + [24] * 5
    assert (reviews[30][0].coverage, reviews[30][0].minutes.sum()) == (1, hours * 60)
    assert not any(review.anomalies for _, review in reviews)
    assert diary.raised() == []


def test_a_stay_may_end_in_the_repeated_hour():
    diary = Diary(1, date(2027, 10, 31), "Europe/London")
    stay = Stays(*np.array([[diary.at(0, "01:45")], [diary.at(0, "01:15", fold=1)]]), np.int16([KITCHEN]))
    assert first_day(diary, stay).minutes[1, KITCHEN] == 30


def test_bedtimes_either_side_of_midnight_average_to_midnight():
    diary = Diary(21)
    for day in range(21):
        diary.put("living room", day, "22:30", "25:00" if day % 2 else "23:00")
    assert diary.reviews()[-1][1].usual_bedtime == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("room", list(PRESENCES)[:-1])
def test_weeks_without_a_room_change_or_without_rest_give_rows_without_nan(room):
    for day, review in Diary(25).put(room, 0, "00:00", "600:00").reviews():
        values = (*asdict(day).values(), *asdict(review.circadian).values(), *sum(review.bands.values(), ()))
        assert all(math.isfinite(value) for value in values if isinstance(value, float))
        assert day.room_changes == (None if room == "off_wrist" else 0)


def test_two_missing_nights_do_not_lower_regularity():
    diary = Diary(7)
    assert diary.reviews()[-1][1].circadian.regularity == 100
    diary.put(None, 1, "22:00", "31:00").put(None, 4, "22:00", "31:00")
    assert diary.reviews()[-1][1].circadian.regularity == 100


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("WC", "bathroom"),
        ("Bedroom toilet", "bathroom"),
        ("bed_2", "bedroom"),
        ("En-suite bedroom", "bedroom"),
        ("bedroom ensuite", "bathroom"),
        ("ensuite master bedroom", "bedroom"),
        ("bedroom with en-suite", "bedroom"),
        ("ensuite off the bedroom", "bathroom"),
        ("hall outside the bathroom", "other"),
        ("upstairs outside toilet", "bathroom"),
        ("lounge with sofa bed", "living"),
        ("bedroom corridor", "other"),
        ("kitchen garden", "other"),
        ("garden", "other"),
    ],
)
def test_a_kind_is_read_from_a_name(name, kind):
    assert kind_of(name) == kind
