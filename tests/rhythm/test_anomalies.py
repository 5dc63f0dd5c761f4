"""The review of each day against those before it."""

import random
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from hearthwatch.domain.room_kinds import kinds_of
from hearthwatch.rhythm.baseline import LEARNING_DAYS
from hearthwatch.rhythm.daily_kinds import DAILY_TITLES
from hearthwatch.rhythm.days import measure_day
from hearthwatch.rhythm.features import features_of
from hearthwatch.rhythm.profile import general_profile
from hearthwatch.rhythm.review import review_day
from hearthwatch.rhythm.summary import calendar
from hearthwatch.rules.backtest import alerts_of
from hearthwatch.simulator import Change, ChangeKind, simulate_home, simulate_routine
from tests.rhythm.diary import ROOMS, Diary

TRIPS = ("00:30", "01:15", "02:00", "04:00", "05:00")


def digests(diary):
    return [(day, kind) for day, _, kind in diary.raised() if kind in DAILY_TITLES]


def restless(diary, *days):
    for day in days:
        diary.visit("bathroom", day, *TRIPS)
    return diary


def test_a_regular_life_raises_nothing_and_is_learned_in_two_weeks():
    diary = Diary(70)
    reviews = [review for _, review in diary.reviews()]
    assert [review.learning for review in reviews].index(False) == LEARNING_DAYS - 1
    assert (reviews[-1].usual_bedtime, reviews[-1].usual_rise) == (22 * 60 + 30, 7 * 60)
    assert not any(review.anomalies for review in reviews)
    assert diary.raised() == []


def test_one_bad_night_is_told_in_a_sentence():
    (alert,) = restless(Diary(32), 30).alerts()
    assert (alert.kind, alert.urgent) == ("restless_night", False)
    assert alert.message == "Bathroom visits in the night: 6; usually 1."


def test_an_episode_is_flagged_each_day_raised_once_and_then_ends():
    diary = restless(Diary(46), 30, 31, 32, 44)
    reviews = [review for _, review in diary.reviews()]
    assert [day for day, review in enumerate(reviews) if review.anomalies] == [30, 31, 32, 44]
    assert [day for day, review in enumerate(reviews) if review.ended] == [35]
    assert digests(diary) == [(30, "restless_night"), (44, "restless_night")]


def test_days_without_data_end_no_episode():
    diary = restless(Diary(42), 30).put(None, 31, "00:00", "240:00")
    assert not any(review.ended for _, review in diary.reviews())


def test_a_routine_that_moves_is_one_shift_and_not_a_restless_night():
    diary = Diary(40)
    for day in range(30, 40):
        diary.follow(day, late=180)
    assert digests(diary) == [(32, "shifted_rhythm")]
    assert all(one.message.count(";") <= 2 for _, review in diary.reviews() for one in review.anomalies)


def test_another_change_during_an_episode_has_its_own_alert():
    diary = Diary(40)
    for day in range(30, 40):
        diary.put("living room", day, "07:15", "10:00").put("away", day, "11:35", "18:30")
    restless(diary, 37, 38, 39)
    assert [kind for _, kind in digests(diary)] == ["unusual_day", "restless_night"]


def test_naps_and_waking_spells_are_a_fragmented_rhythm():
    diary = Diary(36)
    for day in range(30, 36):
        diary.visit("bedroom", day, "08:30", "13:00", "15:30", "19:00", minutes=20)
    assert [kind for _, kind in digests(diary)] == ["fragmented_rhythm"]


def test_a_drift_of_a_minute_a_day_is_not_absorbed_by_the_baseline():
    diary = Diary(130)
    for day in range(30, 130):
        diary.follow(day, late=day - 30)
    first = diary.alerts()[0]
    assert first.kind == "drift"
    assert "it used to be" in first.message


@pytest.mark.parametrize("paused", [True, False])
def test_pauses_and_poorly_covered_days_stay_out_of_the_baseline(paused):
    diary, history = restless(Diary(51), *range(20, 51)), []
    if not paused:
        for day in range(20, 50):
            diary.put(None, day, "06:00", "24:00")
    for number in range(51):
        day = measure_day(diary.stays, list(ROOMS.values()), diary.zone, diary.first + timedelta(number))
        review = review_day(day, history, paused=paused and 20 <= number < 50)
        history.append(review.summary)
        assert bool(review.anomalies) == (number == 50)
    assert review.baseline_days == 21


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (ChangeKind.RESTLESS_NIGHTS, "restless_night"),
        (ChangeKind.LATE_DAYS, "shifted_rhythm"),
        (ChangeKind.DAYS_IN_BED, "unusual_day"),
    ],
)
def test_a_simulated_change_of_routine_makes_one_digest_alert(change, kind, seed):
    home, zone = simulate_home(seed), ZoneInfo("Europe/London")
    stays = simulate_routine(home, date(2027, 1, 1), 36, zone, [Change(change, 30)], seed)
    assert [alert.kind for alert in alerts_of(stays, kinds_of(home.rooms), zone) if not alert.urgent] == [
        kind
    ]


def test_more_room_changes_in_an_evening_never_make_the_days_activity_earlier():
    def middle(changes):
        days = calendar([], day.summary)
        days["changes"][-1, 42] = changes
        return features_of(days, general_profile())[-1, 2]

    day, _ = Diary(2).reviews()[1]
    middles = [middle(changes) for changes in range(30)]
    assert middles == sorted(middles)
    assert middles[0] < middles[-1]


@pytest.mark.parametrize("days_out", [1, 0.7])
@pytest.mark.parametrize("seed", range(3))
def test_outings_that_fade_over_months_are_a_drift_and_steady_ones_are_not(seed, days_out):
    def drifts(minutes_at_last):
        diary, chance = Diary(150), random.Random(seed)
        for day in range(150):
            minutes = np.interp(day, (25, 115), (100, minutes_at_last)) * 2 ** chance.triangular(-1, 1)
            diary.put("living room", day, "08:00", "11:30")
            diary.visit("away", day, "08:05", minutes=round(minutes) * (chance.random() < days_out))
        found = (one for _, review in diary.reviews() for one in review.anomalies if one.new)
        return [one.message.split(" for ")[0] for one in found if one.kind == "drift"]

    assert drifts(100) == []
    assert set(drifts(10)) == {"Out of the home"}
