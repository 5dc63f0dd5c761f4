"""Last night, trends, past days, the report and the rules' preview, in Chromium at a phone's width."""

import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from hearthwatch.alerts.lifecycle import raise_alert
from hearthwatch.clock import HOUR
from hearthwatch.rhythm.habits import HABITS, DayOfHabits, usual
from hearthwatch.services.portal.charts import SIZE
from hearthwatch.services.portal.trends import MOST_LEVELS, trend
from hearthwatch.store.alerts.pauses import record_pause
from hearthwatch.store.alerts.tunings import read_tuning
from hearthwatch.text.alert_titles import KIND_TITLES
from tests.diarist import TODAY, diary_until_today, live, move_in

pytestmark = pytest.mark.caregivers

IN_HOSPITAL, RESTLESS, LONG_BATH = 20, 28, 30  # days of the diary


@pytest.fixture(scope="module")
def ada(installation):
    """The team of someone who has been up twice a night this week, with her diary."""
    db, team, diary = installation.db, installation.add_team(), diary_until_today()
    team.ids["resident_id"] = move_in(db, team.id, "Ada", diary)
    diary.put("away", IN_HOSPITAL, "09:00", "60:00").put("bathroom", LONG_BATH, "14:30", "14:48")
    diary.visit("bathroom", RESTLESS, "00:30", "01:10", "01:50", "02:30", "03:40", "04:20", "05:00")
    for day in range(TODAY - 7, TODAY + 1):
        diary.visit("kitchen", day, "01:00")
    stay = diary.at(IN_HOSPITAL, "09:00"), diary.at(IN_HOSPITAL, "60:00")
    record_pause(db, team.ids["resident_id"], *stay, "In hospital", "Ben")
    live(db, team.ids["resident_id"], diary, installation.clock())
    team.date = lambda day: diary.first + timedelta(day)
    return team


@pytest.fixture
def page(open_on_phone, ada):
    return open_on_phone(ada.administrator, ada.path("/residents/{resident_id}"))


def card(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading, exact=True))


def test_the_page_leads_with_last_night_and_this_week(page):
    expect(card(page, "Last night")).to_contain_text(re.compile(r"Got up07:00.*Times up2Usually 1", re.S))
    expect(card(page, "This week")).to_contain_text(re.compile(r"2 a night\s*More: was 1"))
    expect(card(page, "This week")).to_contain_text(re.compile(r"1 h 30 min a day\s*Was 1 h 30 min"))


def test_a_years_trend_begins_with_the_data_and_has_dates_a_usual_range_and_values(ada, page):
    page.get_by_role("link", name="365 days").click()
    chart = page.locator("figure", has_text="Going out")
    expect(chart.locator(".axis text").first).to_have_text(f"{ada.date(0).day} {ada.date(0):%b}")
    expect(chart).to_contain_text("Usually 1 h 30 min")
    page.locator("#figures summary").click()
    expect(page.locator("#figures tr").nth(1)).to_contain_text("8 h 30 min")


def test_paused_days_are_marked_with_who_and_why_and_are_not_plotted(page):
    expect(page.locator("#trends")).to_contain_text(re.compile("Paused by Ben from .*: In hospital"))
    chart = page.locator("figure", has_text="Kitchen")
    assert chart.locator(".pause").get_attribute("d").count("M") == 3
    assert chart.locator(".dots").get_attribute("d").count("M") == 30 - 3
    expect(page.locator(".actogram .paused")).to_have_count(3)


def test_a_past_day_is_picked_by_date_and_shows_its_reason_and_its_alerts(ada, page):
    page.get_by_label("Another day").fill(str(ada.date(RESTLESS)))
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#day .banner")).to_contain_text("An unusual day. Bathroom visits in the night: 8")
    page.locator("#day .links a").click()
    page.get_by_role("link", name="See their day").click()
    expect(page.get_by_label("Another day")).to_have_value(str(ada.date(RESTLESS)))
    page.get_by_role("link", name="All their alerts").click()
    expect(page.locator("#alerts")).to_contain_text("Ada")
    expect(page.locator("#alerts")).not_to_contain_text("Robin")


def test_the_report_covers_the_period_chosen(ada, page):
    page.get_by_role("link", name="Report to print").click()
    page.get_by_label("From").fill(str(ada.date(IN_HOSPITAL - 1)))
    page.get_by_label("To", exact=True).fill(str(ada.date(IN_HOSPITAL + 6)))
    page.get_by_role("button", name="Show").click()
    expect(page.locator("main")).to_contain_text(re.compile(r"5 of 8 days measured.*; 3 paused"))
    expect(page.get_by_role("row", name="Kitchen")).to_contain_text("5 visits")
    expect(card(page, "Alerts")).to_contain_text("None was raised")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_fullest_report_prints_on_two_pages(site, open_on_phone, paper):
    db, team, diary = site.db, site.add_team(), diary_until_today()
    resident_id = move_in(db, team.id, "Wilhelmina " * 18, diary)
    live(db, resident_id, diary, site.clock())
    for day, kind in enumerate(KIND_TITLES):
        raise_alert(db, resident_id, kind, "digest", "", diary.at(day, "12:00"), diary.at(day, "12:00"))
        record_pause(
            db, resident_id, diary.at(day, "09:00"), diary.at(day, "09:00") + HOUR, "Why " * 50, "Ben"
        )
    long_reason = (
        "Room changes in the busiest four hours: 30, on average over the last 3 days; usually 12. " * 2
    )
    db.execute(
        "UPDATE days SET flagged = true, reason = %s WHERE resident_id = %s", (long_reason, resident_id)
    )
    page = open_on_phone(team.caregiver, f"/residents/{resident_id}/report?from=2020-01-01")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 2


def test_a_report_on_no_data_or_on_dates_out_of_order_says_so(ada):
    report = ada.path("/residents/{resident_id}/report")
    assert "0 of 31 days measured" in ada.caregiver.read(f"{report}?from=2020-01-01&to=2020-01-31")
    assert ada.caregiver.get(f"{report}?from=2020-02-01&to=2020-01-31").status_code == 400


def test_a_limit_is_tried_on_the_last_month_before_it_is_saved(site, ada, page):
    page.goto(ada.path("/residents/{resident_id}/rules"))
    expect(page.locator("#restless_night")).to_contain_text("Raised 1 time in the last 30 days")
    expect(page.locator("#long_stay")).to_contain_text(re.compile(r"In force: \d+ min.*\(learned\)"))
    page.get_by_label("Longest stay in a bathroom").fill("17")
    page.get_by_label("Switch off: Moving about at night").check()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("row", name="A long stay")).to_have_text("A long stay in one room01")
    expect(card(page, "What changes")).to_contain_text("Moving about at night: switched off")
    expect(page.get_by_role("link", name="14:47")).to_contain_text("In the bathroom")
    assert read_tuning(site.db, ada.ids["resident_id"]).bathroom_minutes is None
    page.get_by_role("link", name="Change them").click()
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#long_stay")).to_contain_text("In force: 17 min (set for them)")
    expect(page.locator("#night_movement")).to_contain_text("Switched off")


def test_a_limit_that_cannot_be_tried_is_asked_for_again(ada):
    answer = ada.administrator.get(ada.path("/residents/{resident_id}/rules/preview?stay_minutes=7"))
    assert (answer.status_code, 'value="7"' in answer.text, 'id="refused"' in answer.text) == (
        400,
        True,
        True,
    )


@given(st.lists(st.none() | st.floats(-360, 1440), min_size=1, max_size=40), st.sampled_from(HABITS))
def test_a_trend_stays_in_its_box_and_breaks_at_every_day_that_was_not_measured(values, habit):
    days = [
        DayOfHabits(date(2027, 1, 1) + timedelta(n), {} if value is None else {habit: value})
        for n, value in enumerate(values)
    ]
    runs = "".join(" " if value is None else "x" for value in values).split()
    drawn = trend(habit, days, usual(habit, days))
    assert (drawn.line.count("M") if drawn else 0) == len(runs)
    if drawn:
        assert all(0 <= int(number) <= SIZE for number in re.findall(r"-?\d+", drawn.line + drawn.band))
        assert 2 <= len(drawn.levels) <= MOST_LEVELS
