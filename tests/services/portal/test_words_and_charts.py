"""The portal's sentences, times and charts."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE, to_millis
from hearthwatch.domain.presence import AWAY
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.services.portal import charts, formats
from hearthwatch.services.portal.shortfalls import shortfalls
from hearthwatch.services.portal.wording import STATUSES, whereabouts
from hearthwatch.store.reports.devices import Conduct, conduct
from hearthwatch.store.reports.overview import DayOfActivity, ResidentNow, Span
from hearthwatch.store.scans import uploads

pytestmark = pytest.mark.caregivers

NOW = to_millis(datetime(2027, 6, 10, 9, 0, tzinfo=UTC))
WELL = replace(
    ResidentNow(*[None] * len(ResidentNow.__slots__)),
    timezone="Europe/London",
    status="calm",
    presence="kitchen",
    kind="kitchen",
    last_presence="kitchen",
    last_kind="kitchen",
    since=NOW - 10 * MINUTE,
    last_scan_at=NOW,
    cadence_ms=MINUTE,
    battery=0.8,
    charging=False,
    sure=True,
)
PROMPT = Conduct(delay=5000, heard_outside=True, night_coverage=0.98)
STALE = {"presence": "no_data", "kind": "no_data", "since": None, "last_scan_at": NOW - 12 * HOUR}


def at(kind):
    return dict.fromkeys(("presence", "kind", "last_presence", "last_kind"), kind)


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "Up and about: in the kitchen since 09:50."),
        ({"since": NOW - 3 * HOUR}, "In the kitchen since 07:00."),
        ({"status": "urgent"}, "In the kitchen since 09:50."),
        (at("bathroom"), "In the bathroom since 09:50."),
        (at("away"), "Out of the home since 09:50."),
        (at("off_wrist"), "Not wearing the watch since 09:50."),
        ({"sure": False}, "Probably in the kitchen, since 09:50."),
        (STALE, "No news since yesterday 22:00; last in the kitchen."),
        ({"last_presence": None, "last_kind": None}, "The room is not known yet."),
    ],
)
def test_the_sentence_says_no_more_than_the_scans_do_on_the_homes_clock(changes, sentence):
    assert whereabouts(replace(WELL, **changes), NOW) == sentence


def test_every_status_of_the_view_and_every_kind_of_alert_has_its_words(db):
    [(view,)] = db.execute("SELECT pg_get_viewdef('triage')")
    assert (
        set(re.findall(r"'(\w+)'", re.search(r"array_position\(ARRAY\[(.*?)\]", view)[1])) == STATUSES.keys()
    )


def verdicts(seen=PROMPT, has_charging_hours=False, **changes):
    return {one.alerts: one.verdict for one in shortfalls(replace(WELL, **changes), seen, has_charging_hours)}


def test_a_watch_that_does_all_that_is_asked_misses_nothing():
    assert verdicts() == {}


def test_a_phone_that_scans_every_half_hour_is_late_and_blind_to_short_visits():
    assert verdicts(cadence_ms=30 * MINUTE, battery=None, charging=None) == {
        "A long stay, or not getting up": "Late",
        "Lost contact at night": "Late",
        "Moving about and bathroom visits at night": "Missed",
        "Watch not worn": "Never",
        "Low battery": "Never",
    }


def test_uploading_in_batches_charging_at_night_and_silence_outside_are_each_named():
    assert verdicts(Conduct(delay=HOUR, heard_outside=False, night_coverage=0.1)) == {
        "Every alert about rooms": "Late",
        "Everything at night": "Missed",
        "Leaving at night": "Not known",
    }


@pytest.mark.parametrize(
    ("every", "delay", "heard_outside"), [(MINUTE, MINUTE, True), (2 * HOUR, 2 * HOUR, False)]
)
def test_conduct_comes_from_when_uploads_arrived_and_not_from_what_they_held(
    team, site, every, delay, heard_outside
):
    """Twelve hours of scans, a minute apart, with an hour's outing that falls between two-hourly uploads."""
    resident_id, start = team.ids["resident_id"], NOW - 12 * HOUR
    rows = [
        uploads.UploadRow(start + (at // every + 1) * every, start + at, resident_id, 1, b"", b"")
        for at in range(0, 12 * HOUR, MINUTE)
    ]
    uploads.insert(site.db, rows)
    outing = (resident_id, start + 30 * MINUTE, start + 90 * MINUTE, AWAY)
    site.db.execute("INSERT INTO stays VALUES (%s, from_millis(%s), from_millis(%s), %s)", outing)
    assert conduct(site.db, resident_id, NOW) == Conduct(delay, heard_outside, None)


def test_a_device_that_has_sent_nothing_is_promised_nothing():
    assert verdicts(last_scan_at=None) == {"Every alert": "Never"}


@pytest.mark.parametrize(
    ("span", "written"),
    [
        (-5, "0 min"),
        (59.6 * MINUTE, "1 h"),
        (99 * MINUTE, "1 h 39 min"),
        (30 * HOUR, "30 h"),
        (9 * DAY, "9 days"),
    ],
)
def test_spans_are_written_as_people_say_them(span, written):
    assert formats.duration(span) == written


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("+44 (0)20 7946 0000", "+442079460000"),
        ("(555) 010-0100 or 555 010 0199", "5550100100"),
        ("ask Sam", ""),
    ],
)
def test_a_phone_number_is_dialled_as_it_was_meant(typed, number):
    assert formats.dialled(typed) == number


@pytest.mark.parametrize(("day", "noon"), [(date(2027, 3, 28), 11 / 23), (date(2027, 10, 31), 13 / 25)])
def test_the_timelines_hours_follow_a_change_of_the_clocks(day, noon):
    bounds = day_bounds(day, ZoneInfo("Europe/London"))
    assert charts.hour_marks(day, "Europe/London", *bounds)[12] == pytest.approx(100 * noon, abs=0.01)


def test_a_gap_has_a_lane_of_its_own_and_counts_for_no_room():
    spans = [
        Span(0, HOUR, "kitchen", "kitchen", True),
        Span(HOUR, 3 * HOUR, "no_data", "no_data", True),
        Span(3 * HOUR, 4 * HOUR, "kitchen", "kitchen", False),
    ]
    lanes = charts.lanes(spans, 0, DAY)
    assert [(lane.label, lane.total) for lane in lanes] == [("Kitchen", 2 * HOUR), ("No data", 2 * HOUR)]


def test_an_hour_that_was_not_measured_differs_from_a_still_one():
    still, unmeasured = charts.actogram(
        [DayOfActivity(date.min, [value] * 24, False, "") for value in (0, None)]
    )
    assert (still.measured.count("M"), unmeasured.measured.count("M")) == (24, 0)
