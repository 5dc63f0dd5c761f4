"""Habits, last night, and a week against the month before."""

from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import pytest

from hearthwatch.clock import MINUTE
from hearthwatch.rhythm import habits
from hearthwatch.rhythm.habits import (
    GOT_UP,
    IN_BED,
    KITCHEN_VISITS,
    TIME_OUT,
    TIMES_UP,
    WENT_TO_BED,
    DayOfHabits,
)
from hearthwatch.rhythm.last_night import last_night
from hearthwatch.rhythm.review import profile_on
from tests.rhythm.diary import ROOMS, Diary


def second_day(diary):
    return habits.habit_values(asdict(diary.reviews()[1][0]), diary.zone)


def night_at(diary, clock, cadence=MINUTE):
    stays, today = diary.stays.until(diary.at(1, clock)), diary.first + timedelta(1)
    return last_night(stays, list(ROOMS.values()), diary.zone, today, cadence)


def days_of(values):
    return [DayOfHabits(date(2027, 1, 1) + timedelta(n), {TIMES_UP: value}) for n, value in enumerate(values)]


def test_a_days_habits_are_those_of_its_diary():
    values = second_day(Diary(2))
    assert (values[WENT_TO_BED], values[GOT_UP], values[IN_BED]) == (-90, 420, 510)
    assert (values[TIMES_UP], values[TIME_OUT], values[KITCHEN_VISITS]) == (1, 90, 5)


def test_a_time_up_is_one_absence_from_the_bedroom_through_whichever_rooms():
    diary = Diary(2).visit("kitchen", 1, "01:00", "03:05").visit("living room", 1, "01:05")
    assert second_day(diary)[TIMES_UP] == 2


def test_time_in_bed_is_time_that_passed_when_the_clocks_change():
    values = second_day(Diary(2, date(2027, 3, 27), "Europe/London"))
    assert (values[GOT_UP], values[IN_BED]) == (420, 450)


def test_half_a_day_without_data_gives_no_daytime_counts():
    values = second_day(Diary(2).put(None, 1, "11:00", "19:00"))
    assert GOT_UP in values
    assert not values.keys() & {KITCHEN_VISITS, TIME_OUT}


@pytest.mark.parametrize("clock", ["00:10", "03:04", "03:07", "06:55", "07:10"])
def test_last_night_is_not_known_until_they_have_been_up_a_while(clock):
    assert night_at(Diary(2), clock) == {}


@pytest.mark.parametrize("clock", ["07:30", "12:00", "23:50"])
def test_last_night_is_then_what_the_finished_day_will_say(clock):
    night = night_at(Diary(2), clock)
    assert len(night) == 4
    assert night.items() <= second_day(Diary(2)).items()


def test_a_night_that_the_watch_did_not_see_claims_no_count():
    assert night_at(Diary(2).put("off_wrist", 0, "22:30", "31:00"), "09:00") == {}
    assert TIMES_UP not in night_at(Diary(2).put(None, 1, "01:00", "04:00"), "09:00")
    assert TIMES_UP not in night_at(Diary(2), "09:00", cadence=30 * MINUTE)


def test_a_change_is_named_only_with_enough_days_and_when_it_is_worth_a_remark():
    month = days_of([1, 2] * 14)
    assert habits.compare(TIMES_UP, days_of([4] * 7), month)[1:] == (4, 1.5, "more")
    assert habits.compare(TIMES_UP, days_of([4] * 3), month)[1:] == (None, 1.5, None)
    assert habits.compare(TIMES_UP, days_of([4] * 7), month[:6])[1:] == (4, None, None)
    assert habits.compare(TIMES_UP, days_of([1] * 6 + [2]), days_of([1] * 28)).change is None


def test_chance_alone_seldom_makes_a_week_differ():
    weeks = np.random.default_rng(0).poisson(2, (500, 35)).tolist()
    named = [habits.compare(TIMES_UP, days_of(one[:7]), days_of(one[7:])).change for one in weeks]
    assert named.count(None) > 0.96 * len(named)


def test_a_past_days_profile_is_the_one_that_was_in_force():
    reviews = Diary(65).visit("bathroom", 3, "12:00", minutes=50).reviews()
    summaries = [review.summary for _, review in reviews]
    for day, review in reviews[::9]:
        assert profile_on(day.date + timedelta(1), summaries) == review.profile
