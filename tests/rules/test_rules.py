"""The live rules on timelines, looked at again and again as the service does."""

import random
import re
from datetime import time
from itertools import accumulate, pairwise
from pathlib import Path
from types import ModuleType
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.domain.presence import AWAY, UNKNOWN
from hearthwatch.domain.room_kinds import kinds_of
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError
from hearthwatch.rhythm.profile import GENERAL_PROFILE, general_profile, read_profile
from hearthwatch.rules.episodes import BELIEVED, follow
from hearthwatch.rules.findings import Finding
from hearthwatch.rules.limits import limits_of
from hearthwatch.rules.registry import RULES, Rule, describe
from hearthwatch.rules.timeline import Excuses, Timeline, WatchStatus, track_of
from hearthwatch.rules.tuning import Tuning
from hearthwatch.rules.whereabouts import whereabouts
from tests.rhythm.diary import Diary

NOON = 20_000 * DAY + 12 * HOUR
UTC = ZoneInfo("UTC")
ROOMS = kinds_of(("bedroom", "bathroom", "kitchen", "living room"))
BEDROOM, BATHROOM, KITCHEN, LIVING = range(4)


def at(minutes):
    return NOON + round(minutes * MINUTE)


def timeline(stays, excuses=None, **watch):
    """Each stay is (presence, start, end), in minutes after noon."""
    presence, start, end = zip(*stays, strict=True)
    known = Stays(np.array([*map(at, start)]), np.array([*map(at, end)]), np.array(presence, np.int16))
    track, names = track_of(known, ROOMS)
    status = WatchStatus(**{"cadence": MINUTE} | watch)
    return Timeline(track, at(end[-1]), names, UTC, status, excuses or Excuses())


class Resident:
    """Only JSON lasts from one check to the next, so every check is also a restart."""

    def __init__(self, profile=GENERAL_PROFILE, **tuning):
        self.profile, self.tuning, self.stored = profile, Tuning(**tuning), b"[]"

    def check(self, *stays, now=None, since=None, **more):
        line = timeline(stays, **more)
        end = line.newest if now is None else at(now)
        before = msgspec.json.decode(self.stored, type=list[Finding])
        limits = limits_of(self.profile, self.tuning)
        self.found = follow(line, limits, before, end if since is None else at(since), end)
        self.stored = msgspec.json.encode(self.found.holding)
        return [f"-{one.kind}" for one in self.found.ended] + [f"+{one.kind}" for one in self.found.begun]

    def words(self):
        [finding] = self.found.holding
        return describe(finding, UTC)


def test_a_long_stay_begins_once_outlasts_silence_and_ends_when_they_are_elsewhere():
    resident = Resident()
    assert resident.check((BATHROOM, 0, 54)) == []
    assert resident.found.looks["long_stay"] == at(55)
    assert resident.check((BATHROOM, 0, 55)) == ["+long_stay"]
    assert resident.check((BATHROOM, 0, 60)) == []
    assert resident.check((BATHROOM, 0, 60), now=200) == ["+silence"]
    assert resident.check((BATHROOM, 0, 60), (KITCHEN, 205, 230)) == ["-long_stay", "-silence"]


def test_a_few_minutes_next_door_do_not_call_off_an_alarm():
    resident = Resident()
    resident.check((BATHROOM, 0, 55))
    assert resident.check((BATHROOM, 0, 60), (BEDROOM, 60, 70)) == []
    assert resident.words().startswith("Mostly in the bathroom")
    assert resident.check((BATHROOM, 0, 60), (BEDROOM, 60, 70), (KITCHEN, 70, 74)) == ["-long_stay"]


def test_a_silence_does_not_call_off_an_alarm_for_the_bathrooms_floor():
    resident, fallen = Resident(), [(BATHROOM, 0, 1), (UNKNOWN, 1, 55)]
    assert resident.check(*fallen) == ["+long_stay"]
    assert resident.check(*fallen, now=200) == ["+silence"]
    assert resident.check(*fallen, (UNKNOWN, 201, 205)) == ["-silence"]


def test_a_limit_that_is_learned_meanwhile_does_not_call_off_an_alarm():
    resident, eased = Resident(), general_profile()
    assert resident.check((KITCHEN, 0, 420)) == ["+long_stay"]
    eased["limit"] = 200
    resident.profile = eased.tobytes()
    assert resident.check((KITCHEN, 0, 460)) == []
    assert "for 7 h 40 min" in resident.words()


def test_setting_a_slow_clock_right_is_no_silence():
    resident, slow = Resident(), {"behind": 5 * HOUR}
    assert resident.check((KITCHEN, 0, 1), **slow) == []
    assert resident.check((KITCHEN, 0, 31), **slow, behind_for=30 * MINUTE) == ["+clock"]
    assert resident.check((KITCHEN, 0, 32), (KITCHEN, 332, 333), since=31) == ["-clock"]


def test_no_data_does_not_lengthen_a_stay():
    assert Resident().check((BATHROOM, 0, 50), now=50 + 54) == []


def test_a_backlog_shows_what_is_over_and_what_holds():
    resident = Resident()
    resident.check((BATHROOM, 0, 70), (KITCHEN, 70, 100), (LIVING, 100, 130), (BATHROOM, 130, 200), since=0)
    assert [(one.since, one.found_at) for one in resident.found.ended] == [(at(0), at(55))]
    assert [(one.since, one.found_at) for one in resident.found.holding] == [(at(130), at(185))]


def test_our_own_outage_is_not_a_silence():
    resident, excuses = Resident(), Excuses(outages=[(at(0), at(300))])
    assert resident.check((LIVING, -10, 0), now=301, excuses=excuses) == []
    assert resident.check((LIVING, -10, 0), now=540, excuses=excuses) == ["+silence"]


def test_a_scan_every_half_hour_is_no_silence_even_at_night():
    resident = Resident(silence_minutes=10)
    for newest in range(600, 1200, 30):
        assert resident.check((BEDROOM, 590, newest), now=newest + 31, cadence=30 * MINUTE) == []


def test_a_watch_that_is_silent_outdoors_is_missed_when_the_resident_should_be_home():
    resident = Resident()
    assert resident.check((AWAY, 420, 425), now=660) == []
    assert resident.check((AWAY, 420, 425), now=750) == ["+silence"]


def test_a_wavering_battery_makes_one_alert():
    resident = Resident()
    assert resident.check((LIVING, 0, 1), battery=0.15) == ["+battery"]
    for level in (0.17, 0.14, None):
        assert resident.check((LIVING, 0, 2), battery=level) == []
    assert "15% at 12:01" in resident.words()
    assert resident.check((LIVING, 0, 3), battery=0.1, charging=True) == ["-battery"]


def test_a_model_that_no_longer_fits_asks_once_for_a_survey():
    resident = Resident()
    found = [resident.check((LIVING, 0, 1), radio_changed=changed) for changed in (True, True, False)]
    assert found == [["+recalibrate"], [], ["-recalibrate"]]


@pytest.fixture(scope="module")
def learned():
    return Diary(30).reviews()[-1][1].profile


@pytest.mark.parametrize(
    ("tuning", "room", "since", "due"),
    [
        *(({"bathroom_minutes": minutes}, BATHROOM, 0, minutes) for minutes in (14, 19, 120)),
        ({"stay_minutes": 61}, LIVING, 0, 61),
        ({"stay_minutes": 600}, KITCHEN, 0, 600),
        ({"up_by": time(10)}, BEDROOM, -13 * 60, -2 * 60),
        ({"up_by": time(6)}, BEDROOM, -8 * 60, -6 * 60),
        ({"home_by": time(19, 7)}, AWAY, 60, 7 * 60 + 7),
    ],
)
def test_a_tuned_limit_replaces_the_learned_one_to_the_minute_and_is_named(learned, tuning, room, since, due):
    resident = Resident(learned, **tuning)
    assert resident.check((room, since, due - 1)) == []
    assert resident.check((room, since, due)) in (["+long_stay"], ["+not_up"], ["+not_home"])
    assert "The limit set for them is" in resident.words()


def test_a_limit_for_the_day_does_not_end_the_night(learned):
    resident, up_by = Resident(learned, stay_minutes=60), read_profile(learned)["up_by"] - 12 * 60
    assert resident.check((BEDROOM, -13 * 60, int(up_by) - 1)) == []
    assert resident.check((BEDROOM, -13 * 60, int(up_by))) == ["+not_up"]


def test_a_profile_from_before_a_field_was_added_keeps_what_it_had_learned(learned):
    shorter = read_profile(learned[:-2])
    assert (shorter["rise"], shorter["home_by"]) == (7 * 60, general_profile()["home_by"])


@pytest.mark.parametrize("kind", ["silence", "unchecked"])
def test_what_says_that_nobody_is_watching_cannot_be_muted(kind):
    with pytest.raises(InputError, match=f"{kind} cannot be muted"):
        Tuning(muted=frozenset({kind}))


def test_each_rules_settings_exist():
    assert {name for rule in RULES.values() for name in rule.settings} == {*Tuning.__struct_fields__} - {
        "muted",
        "ask_first",
    }


@pytest.mark.parametrize(
    ("stays", "expected"),
    [
        ([(BATHROOM, 0, 30), (KITCHEN, 30, 31)], (BATHROOM, at(0), False)),
        ([(BATHROOM, 0, 30), (KITCHEN, 30, 31), (BATHROOM, 31, 40)], (BATHROOM, at(0), True)),
        ([(BATHROOM, 0, 30), (BATHROOM, 36, 40)], (BATHROOM, at(0), True)),
        ([(BATHROOM, 0, 30), (KITCHEN, 30, 33)], (KITCHEN, at(30), True)),
        ([(BATHROOM, 0, 30), (UNKNOWN, 30, 33)], (UNKNOWN, at(30), True)),
        ([(BATHROOM, 0, 30), (KITCHEN, 200, 201)], (KITCHEN, at(200), False)),
    ],
)
def test_whereabouts_believe_a_change_once_it_is_more_than_a_flicker(stays, expected):
    line = timeline(stays)
    assert whereabouts(line.clocks(line.newest)) == expected


def random_stays(seed):
    """Flickers, errands, long stays and gaps, from any time of day."""
    chance = random.Random(seed)
    rooms = [KITCHEN, *chance.choices([None, *range(-3, 4)], k=8), LIVING]
    lengths = [5, *(chance.choice([1, 2, 7, 25, chance.randrange(30, 450)]) for _ in range(8)), 5]
    edges = pairwise(accumulate(lengths, initial=chance.randrange(1440)))
    return [(room, *span) for room, span in zip(rooms, edges, strict=True) if room is not None]


@pytest.mark.parametrize("seed", range(30))
def test_looking_only_when_due_finds_what_looking_every_minute_does(seed):
    stays = random_stays(seed)
    line, limits = timeline(stays), limits_of(GENERAL_PROFILE, Tuning())
    first, last = stays[0][1] + 1, stays[-1][2]
    when_due = follow(line, limits, [], at(first), at(last)).begun
    holding, every_minute = [], []
    for minute in range(first, last):
        followed = follow(line, limits, holding, at(minute), at(minute + 1))
        holding, every_minute = followed.holding, every_minute + followed.begun
    assert [(one.kind, one.since) for one in when_due] == [(one.kind, one.since) for one in every_minute]
    for due, often in zip(when_due, every_minute, strict=True):
        assert abs(due.found_at - often.found_at) <= BELIEVED


def test_the_manuals_example_rule_works_as_one_module_and_one_row(monkeypatch):
    page = (Path(__file__).parents[2] / "docs/contributors/adding-a-rule.md").read_text()
    source, row = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    module = ModuleType("night_cooking")
    exec(source, module.__dict__)
    [(kind, rule)] = eval(f"{{{row}}}", {"Rule": Rule, "night_cooking": module}).items()
    monkeypatch.setitem(RULES, kind, rule)
    [alert] = Diary(2).put("kitchen", 1, "02:00", "02:45").alerts()
    assert (alert.kind, alert.message) == ("night_cooking", "In the kitchen at night, since 02:00.")
