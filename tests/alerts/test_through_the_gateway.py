"""Watches that are late, sparse or noisy: from their uploads, through the scheduler's jobs, to the list."""

import random
from itertools import pairwise

import numpy as np
import pytest

from hearthwatch.actions import answering, homes, pausing, tuning
from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND
from hearthwatch.services.portal.wording import whereabouts
from hearthwatch.simulator import Watch, simulate_scans
from hearthwatch.store.reports import overview
from tests.platform import FIRST, HOME, MIDNIGHT, Platform, at, scans_in, with_gateway
from tests.rhythm.diary import Diary


@pytest.fixture
def platform(db, settings, webhook):
    with with_gateway(Platform(db, settings, webhook), settings) as platform:
        yield platform


@pytest.fixture
def bathing(platform):
    """In the bathroom since 10:00, after an hour in the kitchen. It is 10:10."""
    platform.send(
        scans_in("kitchen", at("09:00"), at("10:00")), scans_in("bathroom", at("10:00"), at("10:11"))
    )
    return platform


@pytest.fixture
def stuck(bathing):
    """Still there at 11:00, with its alert."""
    bathing.send(scans_in("bathroom", at("10:11"), at("11:01")))
    assert bathing.unresolved() == [("long_stay", "urgent")]
    return bathing


@pytest.mark.parametrize("parts", [2, 12])
def test_a_stay_that_is_sent_newest_first_is_a_long_stay_at_once(platform, parts):
    platform.send(scans_in("kitchen", at("09:00"), at("10:00")))
    offline = scans_in("bathroom", at("10:00"), at("12:00"))
    edges = [*np.linspace(0, len(offline) - 3, parts, dtype=int).tolist(), len(offline)]
    for start, end in list(pairwise(edges))[::-1]:
        platform.send(offline[start:end], now=at("12:00"))
    [alert] = platform.alerts()
    assert (alert.kind, alert.urgency, alert.state) == ("long_stay", "urgent", "open")
    assert "for 1 h 59 min, since 10:00" in alert.message


@pytest.mark.parametrize("minutes", [6, 10, 30])
def test_a_watch_that_slows_at_rest_alerts_at_its_first_scan_past_the_limit(platform, minutes):
    platform.send(scans_in("kitchen", at("09:00"), at("10:00")))
    for start in range(at("10:00"), at("11:00") + 1, minutes * MINUTE):
        platform.run(start - SECOND)
        assert platform.alerts() == []
        platform.send(scans_in("bathroom", start, start + MINUTE))
    assert platform.unresolved() == [("long_stay", "urgent")]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (2, 0, 1), (1, 2, 0), (0, 2, 1)])
def test_three_days_sent_in_any_order_give_the_same_alerts(platform, order):
    diary = Diary(3, FIRST)
    for day in range(3):
        diary.put("bathroom", day, "14:30", "16:30")
    scans = simulate_scans(HOME, diary.stays, Watch(burst=1))
    for turn, day in enumerate(order):
        now = at("00:00", 3) + turn * 5 * SECOND
        platform.send(scans[(scans.times - MIDNIGHT) // DAY == day], now=now)
    platform.run(at("00:01", 3))
    found = [(one.kind, one.urgency, (one.began_at - MIDNIGHT) // HOUR) for one in platform.alerts()]
    assert found == [("long_stay", "digest", 24 * day + 14) for day in range(3)]


@pytest.mark.parametrize("upset", ["a stray estimate", "lost scans"])
def test_a_long_stay_has_one_since_everywhere(stuck, upset):
    if upset == "a stray estimate":
        stuck.send(scans_in("kitchen", at("11:01"), at("11:02")))
        assert "Up and about" not in whereabouts(stuck.row(), stuck.now)
    resumed = at("11:02" if upset == "a stray estimate" else "11:07")
    for part in (scans_in("bathroom", resumed, at("11:09")), scans_in("bathroom", at("11:09"), at("11:30"))):
        stuck.send(part)
        [alert] = stuck.alerts()
        assert "since 10:00" in alert.message
        assert whereabouts(stuck.row(), stuck.now) == "In the bathroom since 10:00."
        spans = overview.timeline(stuck.db, stuck.id, at("10:01"), stuck.now)
        assert [span.presence for span in spans] == ["bathroom"]


def test_half_a_minute_of_away_is_no_visit_outing_or_broken_stay(platform):
    diary = Diary(2, FIRST).put("kitchen", 0, "07:15", "10:00")
    scans = simulate_scans(HOME, diary.stays.until(at("01:00", 1)), Watch(burst=1, period=30 * SECOND))
    outside = scans_in("away", MIDNIGHT, at("01:00", 1), 30 * SECOND)[::3]
    flicker = (scans.times % (5 * MINUTE) == 2 * MINUTE) & (scans.times < at("10:00"))
    scans.rssi[flicker] = outside.rssi[flicker]
    platform.send(scans[scans.times < at("09:30")])
    assert (platform.row().presence, platform.row().since // MINUTE) == ("kitchen", at("07:15") // MINUTE)
    platform.send(scans[scans.times >= at("09:30")])
    platform.run(platform.now + MINUTE)
    query = "SELECT kitchen_visits, outings, away_minutes BETWEEN 85 AND 95 FROM days"
    assert platform.db.execute(query).fetchall() == [(5, 1, True)]
    assert platform.alerts() == []


@pytest.mark.parametrize("left", ["19:00", "22:50"])
def test_leaving_in_the_evening_and_never_returning_is_urgent_soon_after_the_usual_time(platform, left):
    platform.live(Diary(16, FIRST), at(left, 15), every=3 * MINUTE)
    platform.send(scans_in("away", at(left, 15), at("22:00" if left == "19:00" else "23:30", 15)))
    assert platform.alerts() == []
    platform.send(scans_in("away", platform.now + MINUTE, at("23:59", 15)))
    assert platform.unresolved() == [("not_home", "urgent")]
    assert f"left at {left}" in platform.alerts()[0].message


def test_a_restless_night_is_on_the_list_and_in_the_digest_that_morning(platform, webhook, deliver):
    diary = Diary(23, FIRST).visit("bathroom", 21, "23:30", minutes=6)
    diary.visit("bathroom", 22, "00:15", "01:00", "01:45", "03:45", "04:30", "05:15", minutes=6)
    platform.live(diary, at("07:20", 22), every=2 * MINUTE)
    assert platform.unresolved() == [("restless_night", "digest")]
    assert (platform.row().status, platform.row().reason) == (
        "to_review",
        "Bathroom visits in the night: 8; usually 1.",
    )
    deliver(at("08:00", 22))
    assert "Bathroom visits in the night: 8" in webhook.got("Anna")[-1]["message"]

    rest = Diary(27, FIRST).stays
    platform.send(
        simulate_scans(HOME, rest[rest.start > platform.now].until(at("01:00", 23)), Watch(burst=1))
    )
    platform.run(platform.now + MINUTE)
    assert platform.unresolved() == [("restless_night", "digest")]
    assert platform.row().reason.startswith("Tue 26 Mar: Bathroom visits")


def test_resolving_what_still_holds_leaves_it_on_the_list_and_it_alerts_again(stuck, webhook, deliver):
    [alert] = stuck.alerts()
    answering.answer_alert(stuck.db, stuck.actor, alert.id, "resolve")
    stuck.send(scans_in("bathroom", at("11:01"), at("11:20")))
    assert (stuck.unresolved(), stuck.row().status) == ([], "to_review")
    assert "In the bathroom for 1 h 19 min" in stuck.row().reason
    stuck.send(scans_in("bathroom", at("11:20"), at("11:36")))
    assert stuck.unresolved() == [("long_stay", "urgent")]
    deliver(stuck.now)
    assert "In the bathroom for 1 h 35 min" in webhook.got("Anna")[-1]["message"]


@pytest.mark.parametrize("minutes", [14, 19])
def test_a_limit_holds_to_the_minute(bathing, minutes):
    tuning.tune(bathing.db, bathing.actor, bathing.id, {"bathroom_minutes": str(minutes)})
    due = at("10:00") + minutes * MINUTE
    bathing.send(scans_in("bathroom", at("10:11"), due))
    assert bathing.alerts() == []
    bathing.send(scans_in("bathroom", due, due + MINUTE))
    assert bathing.alerts()[0].message.endswith(f"The limit set for them is {minutes} min.")


def test_raising_a_limit_ends_its_alert_and_passing_the_new_one_is_another(stuck):
    tuning.tune(stuck.db, stuck.actor, stuck.id, {"bathroom_minutes": "90"})
    stuck.run()
    assert (stuck.unresolved(), stuck.row().status) == ([], "learning")
    stuck.send(scans_in("bathroom", at("11:01"), at("11:31")))
    assert [one.state for one in stuck.alerts()] == ["resolved", "open"]


def test_a_muted_rules_condition_is_on_the_list_and_sends_nothing(bathing, webhook, deliver):
    tuning.tune(bathing.db, bathing.actor, bathing.id, {"muted": "long_stay"})
    bathing.send(scans_in("bathroom", at("10:11"), at("11:01")))
    deliver(bathing.now)
    assert (bathing.alerts(), webhook.got("Anna"), bathing.row().status) == ([], [], "to_review")
    assert bathing.row().reason.startswith("In the bathroom for 1 h")


@pytest.mark.parametrize("room", ["bedroom", "kitchen"])
def test_a_pause_ends_when_a_watch_that_lay_at_home_moves_about(bathing, room):
    def move_about(start):
        for move, where in enumerate(["living room", "bathroom"] * 3):
            bathing.send(scans_in(where, start + move * 5 * MINUTE, start + (move + 1) * 5 * MINUTE))

    pausing.pause(bathing.db, bathing.actor, bathing.id, "2024-03-20")
    move_about(at("10:11"))  # packing a bag
    bathing.send(scans_in(room, at("10:41"), at("15:00", 2), 5 * MINUTE))
    assert bathing.row().status == "paused"
    move_about(at("15:00", 2))
    assert (bathing.row().paused_until, bathing.alerts()) == (None, [])


def test_a_nights_sleep_before_leaving_does_not_end_a_pause(platform):
    diary = Diary(2, FIRST)
    platform.live(diary, at("20:00"))
    pausing.pause(platform.db, platform.actor, platform.id, "2024-03-20")
    later = diary.visit("kitchen", 1, "08:10", "08:25", "08:40").stays.until(at("09:00", 1))
    platform.send(simulate_scans(HOME, later[later.start > at("20:00")], Watch(burst=1)))
    assert platform.row().status == "paused"


@pytest.mark.parametrize("mend", ["rename", "kind"])
def test_mending_a_rooms_name_or_kind_works_past_days_out_again(platform, mend):
    db, home_id = platform.db, platform.home.home_id
    db.execute("UPDATE rooms SET name = 'btahroom', kind = 'other' WHERE name = 'bathroom'")
    platform.live(Diary(4, FIRST), at("02:00", 3))
    visits = "SELECT night_bathroom_visits FROM days ORDER BY date OFFSET 1"
    assert db.execute(visits).fetchall() == [(0,), (0,)]
    profile = db.execute("SELECT profile FROM rhythms").fetchone()
    if mend == "rename":
        homes.change_room(db, platform.actor, home_id, "btahroom", "bathroom")
    else:
        homes.set_room(db, platform.actor, home_id, "btahroom", "bathroom")
    platform.run()
    assert db.execute(visits).fetchall() == [(1,), (1,)]
    assert db.execute("SELECT profile FROM rhythms").fetchone() != profile


def test_outings_that_fade_over_months_are_a_drift(platform):
    diary, chance = Diary(120, FIRST), random.Random(0)
    for day in range(120):
        minutes = np.interp(day, (25, 105), (100, 10)) * chance.uniform(0.7, 1.3)
        diary.put("living room", day, "09:00", "11:30").visit("away", day, "09:00", minutes=round(minutes))
    platform.live(diary, at("02:00", 119), every=5 * MINUTE)
    drift = next(one for one in platform.alerts() if one.kind == "drift")
    assert drift.message.startswith("Out of the home for")


def test_the_second_contact_is_told_the_duration_as_of_then(stuck, webhook, deliver):
    stuck.add_contact("Ben", webhook)
    deliver(stuck.now)
    stuck.send(scans_in("bathroom", at("11:01"), at("11:12")))
    deliver(stuck.now)
    assert "for 1 h, since" in webhook.got("Anna")[0]["message"]
    assert "for 1 h 11 min, since" in webhook.got("Ben")[0]["message"]


@pytest.mark.parametrize("broken", ["pipeline.settling._settle", "alerts.daily._review"])
def test_a_job_that_keeps_failing_for_one_resident_says_so(bathing, monkeypatch, broken):
    bathing.db.execute("UPDATE watchdog SET has_operator = true")
    with monkeypatch.context() as patch:
        patch.setattr(f"hearthwatch.{broken}", lambda *_: 1 / 0)
        for hour in (11, 12, 13):
            bathing.db.execute("UPDATE rhythms SET next_close = NULL")
            bathing.send(scans_in("kitchen", at(f"{hour}:00") - 49 * MINUTE, at(f"{hour}:11")))
        assert (bathing.row().status, "a fault keeps" in bathing.row().reason) == ("not_protected", True)
    [(body,)] = bathing.db.execute("SELECT body FROM deliveries WHERE contact_id IS NULL")
    assert f"keeps failing for resident {bathing.id}" in body
    bathing.run(bathing.now + 2 * MINUTE)
    assert bathing.row().status == "learning"
