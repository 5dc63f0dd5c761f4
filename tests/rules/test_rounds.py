"""Rounds of `live.check`, as the scheduler makes them."""

from datetime import time
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.domain import presence
from hearthwatch.domain.alert_kinds import AlertKind
from hearthwatch.errors import InputError
from hearthwatch.rhythm.records import (
    BATHROOM,
    BEDROOM,
    ENDED,
    FACTS,
    GENERAL_PROFILE,
    KITCHEN,
    LIVING,
    NEW_STATE,
    PROFILE,
    STATE,
    TUNING,
    readable,
)
from hearthwatch.rules import live
from hearthwatch.rules.tuning import Tuning
from hearthwatch.text.live_alerts import describe
from tests.rhythm.diary import Diary

NOON = 20_000 * DAY + 12 * HOUR
ROOMS = ("bedroom", "bathroom", "kitchen", "living room")  # so that a room's number is also its kind


class Resident:
    """Only bytes last from one round to the next, so every round is also a restart."""

    def __init__(self, profile=GENERAL_PROFILE, **tuning):
        self.state, self.profile, self.tuning = NEW_STATE, profile, Tuning(**tuning).record()

    def check(self, now, room, since, newest=None, ended=(), **more):
        """Times are minutes after noon, and `ended` holds (room, start, end)."""
        facts = np.zeros(1, FACTS)
        times = {"now": now, "since": since, "newest": now if newest is None else newest}
        known = {name: NOON + minutes * MINUTE for name, minutes in times.items()}
        known |= {"presence": room, "kind": room, "cadence": MINUTE, "battery": np.nan}
        for name, value in (known | more).items():
            facts[name] = value
        stays = np.array([(0, NOON + a * MINUTE, NOON + b * MINUTE, r, r) for r, a, b in ended], ENDED)
        state = np.frombuffer(bytearray(self.state), STATE)
        profile, tuning = np.frombuffer(self.profile, PROFILE), np.frombuffer(self.tuning, TUNING)
        self.changes = live.check(facts, profile, tuning, state, stays)
        self.state = state.tobytes()
        return [f"{'+' if change.began else '-'}{change.kind}" for change in self.changes]


def test_a_long_stay_begins_once_outlasts_silence_and_ends_when_they_are_elsewhere():
    resident = Resident()
    assert resident.check(54, BATHROOM, 0) == []
    assert resident.check(55, BATHROOM, 0) == ["+long_stay"]
    assert resident.check(60, BATHROOM, 0) == []
    assert resident.check(200, BATHROOM, 0, newest=60) == ["+silence"]
    assert resident.check(230, KITCHEN, 205, ended=[(BATHROOM, 0, 60)]) == ["-long_stay", "-silence"]


def test_a_few_minutes_next_door_do_not_call_off_an_alarm():
    resident = Resident()
    resident.check(55, BATHROOM, 0)
    assert resident.check(70, BEDROOM, 60, ended=[(BATHROOM, 0, 60)]) == []
    assert resident.check(74, KITCHEN, 70, ended=[(BEDROOM, 60, 70)]) == ["-long_stay"]


def test_a_silence_does_not_call_off_an_alarm_for_the_bathrooms_floor():
    resident = Resident()
    assert resident.check(55, presence.UNKNOWN, 1, ended=[(BATHROOM, 0, 1)]) == ["+long_stay"]
    assert resident.check(200, presence.UNKNOWN, 1, newest=55) == ["+silence"]
    assert resident.check(205, presence.UNKNOWN, 201, ended=[(presence.UNKNOWN, 1, 55)]) == ["-silence"]


def test_setting_a_slow_clock_right_is_no_silence():
    resident = Resident()
    assert [resident.check(now, KITCHEN, 0, behind=5 * HOUR) for now in (1, 31)] == [[], ["+clock"]]
    assert resident.check(333, KITCHEN, 332, ended=[(KITCHEN, 0, 32)]) == ["-clock"]
    assert resident.check(345, LIVING, 340, ended=[(KITCHEN, 332, 340)]) == []


def test_no_data_does_not_lengthen_a_stay():
    assert Resident().check(50 + 54, BATHROOM, 0, newest=50) == []


def test_after_a_backlog_what_is_over_is_found_late_and_what_holds_is_urgent():
    resident, backlog = Resident(), [(BATHROOM, 0, 70), (KITCHEN, 70, 100), (LIVING, 100, 130)]
    assert resident.check(200, BATHROOM, 130, ended=backlog) == ["+long_stay", "-long_stay", "+long_stay"]
    assert [(c.late, c.urgent) for c in resident.changes if c.began] == [(True, False), (False, True)]
    assert resident.check(201, BATHROOM, 130, ended=backlog) == []


def test_our_own_outage_is_not_a_silence():
    resident, resumed = Resident(), NOON + 5 * HOUR
    assert resident.check(301, LIVING, -10, newest=0, unbroken_since=resumed) == []
    assert resident.check(540, LIVING, -10, newest=0, unbroken_since=resumed) == ["+silence"]


def test_a_scan_every_half_hour_is_no_silence_even_at_night():
    resident = Resident(silence_minutes=10)
    for newest in range(600, 1200, 30):
        assert resident.check(newest + 31, BEDROOM, 590, newest, cadence=30 * MINUTE) == []


def test_a_wavering_battery_makes_one_alert_for_the_digest():
    resident = Resident()
    assert resident.check(1, LIVING, 0, battery=0.15) == ["+battery"]
    (change,) = resident.changes
    assert not change.urgent
    assert "15% at 12:01" in describe(change, ROOMS, ZoneInfo("UTC"))
    for level in (0.17, 0.14, np.nan):
        assert resident.check(2, LIVING, 0, battery=level) == []
    assert resident.check(3, LIVING, 0, battery=0.1, charging=True) == ["-battery"]


def test_a_model_that_no_longer_fits_asks_once_for_a_survey():
    resident = Resident()
    found = [resident.check(1, LIVING, 0, radio_changed=changed) for changed in (True, True, False)]
    assert found == [["+recalibrate"], [], ["-recalibrate"]]


@pytest.mark.parametrize(
    ("tuning", "room", "since", "due"),
    [
        ({"bathroom_minutes": 20}, BATHROOM, 0, 20),
        ({"bathroom_minutes": 120}, BATHROOM, 0, 120),
        ({"stay_minutes": 60}, LIVING, 0, 60),
        ({"stay_minutes": 600}, KITCHEN, 0, 600),
        ({"stay_minutes": 60}, BEDROOM, -13 * 60, -225),  # the night still ends at 08:15
        ({"up_by": time(10)}, BEDROOM, -13 * 60, -2 * 60),
        ({"up_by": time(6)}, BEDROOM, -8 * 60, -6 * 60),
    ],
)
def test_a_tuned_limit_replaces_the_learned_one(tuning, room, since, due):
    resident = Resident(Diary(30).reviews()[-1][1].profile, **tuning)
    assert resident.check(due - 1, room, since) == []
    assert resident.check(due, room, since) in (["+long_stay"], ["+not_up"])


@pytest.mark.parametrize(
    ("tuning", "asked", "limit"),
    [
        ({"bathroom_minutes": 23}, (30, BATHROOM, 0), "20 min"),
        ({"stay_minutes": 60}, (60, LIVING, 0), "1 h"),
        ({"silence_minutes": 15}, (20, LIVING, -5, 0), "15 min"),
        ({"up_by": time(6)}, (-5 * 60, BEDROOM, -12 * 60), "06:00"),
    ],
)
def test_an_alert_on_a_tuned_limit_names_it(tuning, asked, limit):
    resident = Resident(**tuning)
    resident.check(*asked)
    words = describe(*resident.changes, ROOMS, ZoneInfo("UTC"), Tuning(**tuning))
    assert words.endswith(f"The limit set for them is {limit}.")


def test_a_state_of_the_first_release_keeps_its_conditions():
    resident = Resident()
    resident.check(55, BATHROOM, 0)
    resident.state = readable(resident.state[: STATE.fields["behind_from"][1]], NEW_STATE)
    assert resident.check(60, BATHROOM, 0) == []
    assert resident.check(90, KITCHEN, 60, ended=[(BATHROOM, 0, 60)]) == ["-long_stay"]


def test_any_kind_but_silence_can_be_muted():
    assert Resident(muted=frozenset({AlertKind.LONG_STAY})).check(90, BATHROOM, 0) == []
    with pytest.raises(InputError, match="silence cannot be muted"):
        Tuning(muted=frozenset({AlertKind.SILENCE}))
