"""Notes, outcomes, what a responder needs and the lists of alerts, mostly in Chromium at a phone's width."""

from datetime import time
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from hearthwatch.actions import answering
from hearthwatch.alerts import lifecycle
from hearthwatch.clock import DAY, to_datetime
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.alerts.morning_messages import read_choice
from hearthwatch.store.people import credentials, households
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.people.responder_details import read_responder_details

pytestmark = pytest.mark.caregivers

ALERT, RESIDENT = "/alerts/{alert_id}", "/residents/{resident_id}"


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_a_note_is_kept_when_someone_else_has_answered_first(site, team, open_on_phone):
    page = open_on_phone(team.caregiver, team.path(ALERT))
    page.get_by_label("Note").fill("Her neighbour has a key")
    lifecycle.acknowledge(site.db, team.ids["alert_id"], "Sam", site.clock())
    press(page, "Acknowledge")
    expect(page.get_by_role("status")).to_contain_text("already answered it. What you added is saved.")
    expect(page.locator("ol")).to_contain_text("Note from Robin: Her neighbour has a key")


def test_the_outcome_survives_being_asked_again_and_is_dropped_if_the_alert_returns(
    site, team, open_on_phone
):
    page = open_on_phone(team.caregiver, team.path(ALERT))
    page.get_by_label("How it turned out").select_option(label="False alarm")
    page.get_by_label("Note").fill("She was in the garden")
    press(page, "Resolve")
    press(page, "Resolve anyway")
    expect(page.locator(".headline")).to_contain_text("Outcome: false alarm")
    alert = alerts.find_alert(site.db, team.ids["alert_id"])
    assert (alert.state, alert.outcome, alert.note) == ("resolved", "false_alarm", "She was in the garden")
    lifecycle.reopen(site.db, alert.id, site.clock())
    assert alerts.find_alert(site.db, alert.id).outcome is None


def test_an_alert_that_ended_by_itself_takes_a_note_and_an_outcome_and_links_to_its_rule(
    site, team, open_on_phone
):
    lifecycle.end(site.db, team.ids["alert_id"], site.clock(), site.clock())
    page = open_on_phone(team.caregiver, team.path(ALERT))
    page.get_by_label("How it turned out").select_option(label="Needed help")
    press(page, "Save")
    page.get_by_label("Note").fill("The doctor came")
    press(page, "Save")
    expect(page.locator("ol")).to_contain_text("The doctor came")
    page.get_by_role("link", name="See the rule").click()
    expect(page.locator(":target")).to_contain_text("Raised 1 time in the last 30 days; needed help: 1")
    expect(page.locator("main input")).to_have_count(0)


def test_the_api_takes_an_outcome_and_a_repeat_changes_nothing(site, team):
    api = site.with_token(credentials.issue(site.db, Kind.API, team.ids["account_id"], site.clock()))
    resolve = team.path(f"/api/v1{ALERT}/resolve")
    assert api.post(resolve, json={"outcome": "fine"}).status_code == 400
    first, again = (
        api.post(resolve, json={"outcome": "all_right", "note": "Asleep"}).json() for _ in range(2)
    )
    assert (first["outcome"], again) == ("all_right", first)


def test_an_empty_note_a_strange_outcome_and_a_flood_of_notes_are_refused(team, monkeypatch):
    monkeypatch.setattr(answering, "MOST_NOTES", 1)
    forms = [{}, {"outcome": "fine"}, {"note": "One"}, {"note": "Two"}]
    answers = [team.caregiver.submit(team.path(ALERT), answer="note", **form) for form in forms]
    assert [answer.status_code for answer in answers] == [400, 400, 303, 400]


def test_what_a_responder_needs_is_shown_by_a_link_only_until_the_alert_is_resolved(
    site, team, open_on_phone
):
    page = open_on_phone(team.administrator, team.path(RESIDENT + "/setup"))
    page.get_by_text("If someone must go round").click()
    page.get_by_label("How to get in").fill("Key safe 4711")
    press(page, "Save these")
    page.goto(team.path(ALERT))
    expect(page.locator("dl")).to_have_text("How to get inKey safe 4711")
    link = f"/a/{issue_link(site.db, team.ids['alert_id'], team.ids['contact_id'], site.clock())}"
    assert "Key safe 4711" in site.client().read(link)
    lifecycle.resolve(site.db, team.ids["alert_id"], "Sam", site.clock())
    assert "Key safe" not in site.client().read(link)


def test_enrolment_takes_it_from_the_form_and_from_a_spreadsheet(site, team):
    home = {"home": "Flat 2", "time_zone": "UTC", "rooms": "bedroom"}
    team.administrator.submit("/setup/residents", name="Kim", **home, next_of_kin="Sam", doctor="Dr Lee")
    sheet = b"Name,Time zone,Next of kin,How to get in,GP\nJo,UTC,Pat,Side door,Dr Roy\n"
    team.administrator.submit("/setup/enrol", files={"sheet": sheet})
    details = [read_responder_details(site.db, one.id) for one in households.residents(site.db, team.id)]
    assert details[1:] == [("Sam", "", "Dr Lee"), ("Pat", "Side door", "Dr Roy")]


def test_a_note_on_a_resident_is_removed_only_by_its_writer_or_an_administrator(site, team, open_on_phone):
    page = open_on_phone(team.administrator, team.path(RESIDENT))
    page.get_by_label("A note for their").fill("New tablets from Monday")
    press(page, "Add")
    expect(page.locator("#notes li").first).to_contain_text("New tablets from Monday")
    number = page.locator("#notes [name=number]").first.input_value()
    assert team.caregiver.submit(team.path(RESIDENT + "/notes/remove"), number=number).status_code == 400
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove").last.click()
    expect(page.locator("#notes li")).to_have_count(1)


@pytest.fixture
def last_week(site, team):
    """The date of a false alarm, a week ago."""
    then = site.clock() - 7 * DAY
    alert_id = lifecycle.raise_alert(
        site.db, team.ids["resident_id"], "not_up", "urgent", "Abed.", then, then
    )
    lifecycle.resolve(site.db, alert_id, "Sam", then)
    alerts.keep_outcome(site.db, alert_id, "false_alarm")
    return to_datetime(then).astimezone(ZoneInfo("Europe/London")).date()


@pytest.mark.parametrize(
    "query", ["kind=not_up", "outcome=false_alarm", "from={day}&to={day}", "to={day}&urgency=urgent"]
)
def test_the_list_filters_and_says_that_it_does(team, last_week, query):
    said = team.caregiver.read("/alerts?" + query.format(day=last_week))
    assert ("Abed." in said, "In Robin." in said, "No alert is open" in said) == (True, False, False)
    assert "others may be open" in said


def test_a_handover_has_what_is_open_and_what_happened_in_the_shift(team, last_week, open_on_phone):
    page = open_on_phone(team.caregiver, "/alerts")
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Outcome").select_option(label="False alarm")
    press(page, "Show")
    expect(page.locator("#alerts")).not_to_contain_text("In Robin.")
    page.locator("#alerts .links a").click()
    old_alert = page.url
    page.goto("/alerts")
    page.get_by_role("link", name="Handover").click()
    expect(page.locator("#handover")).to_contain_text("In Robin.")
    expect(page.locator("#handover")).to_contain_text("Robin: About Robin.")
    expect(page.locator("#handover")).not_to_contain_text("Abed.")
    team.caregiver.submit(old_alert, answer="note", note="Spoke to her son")
    page.get_by_role("link", name="8 h").click()
    expect(page.locator("#handover")).to_contain_text("Spoke to her son")


def test_someone_chooses_their_own_morning_message(site, team, open_on_phone):
    page = open_on_phone(team.caregiver, "/account")
    page.get_by_role("link", name="Morning message").click()
    expect(page.locator("main")).to_contain_text("Nothing can be sent yet")
    page.get_by_label("Every morning").check()
    page.locator("[name=at]").fill("10:15")
    press(page, "Save")
    expect(page.get_by_label("Every morning")).to_be_checked()
    assert read_choice(site.db, team.ids["account_id"]) == (True, False, time(10, 15))
