"""The live rules, through `backtest`."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.domain.stays import Stays
from hearthwatch.rules.backtest import alerts_of
from tests.rhythm.diary import PRESENCES, ROOMS, Diary

TODAY = 30


@pytest.fixture
def diary():
    return Diary(TODAY + 1)


def urgent(diary):
    """Those from TODAY on, as (time, kind)."""
    pairs = zip(diary.raised(), diary.alerts(), strict=True)
    return [(clock, kind) for (day, clock, kind), alert in pairs if alert.urgent and day >= TODAY]


@pytest.mark.parametrize("day", [0, TODAY])
def test_a_stop_in_the_bathroom_is_one_urgent_alert_within_the_hour_from_the_first_day(day):
    diary = Diary(day + 1).put("bathroom", day, "14:30", "24:00")
    assert diary.raised()[0] == (day, "15:25", "long_stay")
    assert sum(alert.urgent for alert in diary.alerts()) == 1


def test_a_long_stay_says_what_was_seen_and_what_is_usual(diary):
    diary.put("living room", TODAY, "12:30", "17:00")
    (alert,) = diary.alerts()
    assert alert.message == (
        "In the living room for 4 h, since 12:30; usually at most 2 h at this time of day."
    )


def test_a_real_bath_raises_nothing(diary):
    assert diary.put("bathroom", TODAY, "18:30", "19:20").raised() == []


def test_a_habit_of_long_baths_is_learned(diary):
    for day in range(0, TODAY + 1, 3):
        diary.put("bathroom", day, "18:30", "19:40")
    assert urgent(diary) == []


def test_an_odd_history_cannot_switch_protection_off(diary):
    for day in range(TODAY + 1):
        diary.put("bathroom", day, "09:00", "13:00").put("kitchen", day, "13:00", "22:15")
    assert urgent(diary) == [("10:30", "long_stay"), ("21:00", "long_stay")]


@pytest.mark.parametrize(("room", "minutes"), [("bedroom", 2), ("unknown", 15), (None, 15)])
def test_a_flicker_or_unknown_or_a_gap_does_not_restart_the_clock(diary, room, minutes):
    diary.put("bathroom", TODAY, "14:30", "24:00").visit(room, TODAY, "14:45", "15:05", minutes=minutes)
    assert urgent(diary) == [("15:25", "long_stay")]


def test_runs_of_errors_to_the_room_next_door_neither_hide_a_stop_nor_repeat_its_alert(diary):
    clocks = [f"{hour}:{minute}" for hour in range(15, 24) for minute in (0, 30)]
    diary.put("bathroom", TODAY, "14:30", "24:00").visit("bedroom", TODAY, *clocks, minutes=10)
    assert urgent(diary) == [("15:50", "long_stay")]
    assert diary.alerts()[0].message.startswith("Mostly in the bathroom for 1 h 20 min, since 14:30")


def test_life_in_two_rooms_is_no_alert_and_a_stop_there_still_is(diary):
    diary.minutes[diary.minutes != PRESENCES["bathroom"]] = PRESENCES["bedroom"]
    assert urgent(diary) == []
    assert [kind for _, kind in urgent(diary.put("bedroom", TODAY, "11:35", "24:00"))] == ["long_stay"]


def test_a_long_stay_in_no_surveyed_room_is_an_alert(diary):
    assert urgent(diary.put("unknown", TODAY, "12:30", "24:00")) == [("14:30", "long_stay")]


@pytest.mark.parametrize("day", [0, TODAY])
@pytest.mark.parametrize("fell", ["14:31", "14:40", "15:20"])
@pytest.mark.parametrize(("flicker", "minutes"), [("unknown", 1), ("bedroom", 2), ("bathroom", 4)])
def test_a_fall_in_the_bathroom_that_reads_as_unknown_gets_the_bathrooms_limit(day, fell, flicker, minutes):
    diary = Diary(day + 1).put("bathroom", day, "14:30", fell).put("unknown", day, fell, "24:00")
    diary.visit(flicker, day, "15:10", "16:00", "19:00", minutes=minutes)
    [alert] = (alert for alert in diary.alerts() if alert.urgent)
    assert alert.time == diary.at(day, "15:25")
    assert alert.message.startswith(
        "In the bathroom or a spot that was not surveyed, such as its floor, for 55"
    )


def test_a_habit_of_going_from_the_bathroom_to_an_unsurveyed_room_is_learned(diary):
    for day in range(TODAY + 1):
        diary.put("unknown", day, "14:35", "16:00")
    assert urgent(diary) == []


def test_unknown_after_another_room_is_not_the_bathrooms(diary):
    assert urgent(diary.put("unknown", TODAY, "14:40", "16:00")) == []


def test_not_getting_up_names_the_usual_time(diary):
    (alert,) = diary.put("bedroom", TODAY, "07:00", "09:00").alerts()
    assert alert.message == "Usually up by 07:00; still in the bedroom at 08:00 (since 03:05)."


def test_sleeping_through_the_night_for_once_raises_nothing(diary):
    assert diary.put("bedroom", TODAY, "00:00", "07:00").raised() == []


def test_a_gap_in_the_night_does_not_put_off_the_morning_alert_by_its_length(diary):
    diary.put("bedroom", TODAY, "00:00", "24:00").put(None, TODAY - 1, "23:00", "29:00")
    assert urgent(diary)[1:] == [("08:00", "not_up")]


def test_a_watch_that_is_not_put_on_is_not_up(diary):
    for day in range(TODAY):
        diary.put("off_wrist", day, "22:30", "31:00")
    (alert,) = diary.put("off_wrist", TODAY, "07:00", "09:00").alerts()
    assert alert.message.startswith("Usually up by 07:00; the watch has not been put on at 08:00")


def test_a_charging_watch_is_not_a_long_stay(diary):
    diary.put("bathroom", TODAY, "14:30", "14:40").put("off_wrist", TODAY, "14:40", "18:40")
    assert urgent(diary) == [("17:40", "off_wrist")]


@pytest.mark.parametrize("other", ["living room", "bedroom"])
def test_moving_about_at_night_is_one_alert(diary, other):
    diary.put(other, TODAY, "01:00", "03:00")
    diary.visit("kitchen", TODAY, *(f"01:{minute}" for minute in range(0, 120, 10)))
    assert [kind for _, kind in urgent(diary)] == ["night_movement"]


def test_a_cup_of_tea_at_night_raises_nothing(diary):
    diary.put("kitchen", TODAY, "03:05", "03:15").put("living room", TODAY, "03:15", "03:35")
    assert diary.raised() == []


def test_leaving_at_night_is_urgent_after_ten_minutes(diary):
    assert urgent(diary.put("away", TODAY, "02:00", "03:00")) == [("02:10", "night_exit")]


def test_a_router_restart_is_not_leaving_at_night(diary):
    assert diary.visit("away", TODAY, "03:33").raised() == []


def test_silence_after_moving_at_night_is_urgent_within_fifteen_minutes(diary):
    diary.put("kitchen", TODAY, "02:00", "02:05").put(None, TODAY, "02:05", "03:00")
    assert urgent(diary) == [("02:15", "silence")]
    assert diary.alerts()[0].message.startswith("Lost contact; may have gone out.")


def test_silence_that_fits_the_usual_outing_raises_nothing_and_any_other_names_the_last_room(diary):
    for day in range(TODAY + 1):
        diary.put(None, day, "10:00", "11:30")
    (alert,) = diary.put(None, TODAY, "17:30", "20:00").alerts()
    assert alert.message.startswith("Nothing from the watch for 1 h, last seen in the kitchen at 17:30")


def test_the_usual_outing_is_no_silence_when_its_scans_come_afterwards(diary):
    settled = diary.stays
    assert alerts_of(settled, ROOMS, diary.zone, settled[settled.presence != PRESENCES["away"]]) == []


def test_silence_is_urgent_after_twelve_hours_whatever_is_usual(diary):
    for day in range(TODAY):
        diary.put(None, day, "19:00", "32:00")
    assert urgent(diary) == [("07:00", "silence")]


_EDITS = st.tuples(st.sampled_from(list(PRESENCES)), st.integers(0, 1439), st.integers(1, 700))


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, 21), _EDITS), max_size=25), st.integers(1, 22 * 1440), st.data())
def test_cutting_a_history_at_any_minute_changes_no_earlier_alert(edits, anywhere, data):
    diary = Diary(22, date(2027, 10, 12), "Europe/London")  # the clocks go back on day 19
    diary.visit("bathroom", 20, "00:30", "01:15", "02:00", "04:00", "05:00")
    for day, (room, minute, length) in edits:
        diary.visit(room, day, f"0:{minute}", minutes=length)
    stays, whole = diary.stays, diary.alerts()
    near = [alert.time + step for alert in whole for step in (-MINUTE, 0, MINUTE)] or [diary.origin + DAY]
    for cut in (diary.origin + anywhere * MINUTE, data.draw(st.sampled_from(near))):
        kept = stays[stays.start < cut]
        ends = np.minimum(kept.end, cut)
        known_until = ends.max(initial=0)  # a file that ends in a gap does not say that time went on
        found = alerts_of(Stays(kept.start, ends, kept.presence), ROOMS, diary.zone)
        assert found == [alert for alert in whole if alert.time <= known_until]
