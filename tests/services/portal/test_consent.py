"""What the portal says and asks while consent is missing or withdrawn."""

import pytest
from playwright.sync_api import expect

from hearthwatch.alerts.lifecycle import resolve
from hearthwatch.store.people import watches

pytestmark = pytest.mark.caregivers

RESIDENT = "/residents/{resident_id}"


def test_the_list_the_page_and_the_api_say_that_none_is_recorded_until_it_is(team):
    def said():
        pages = [team.caregiver.read(team.path(path)) for path in ("/", RESIDENT)]
        published = team.caregiver.get(team.path("/api/v1" + RESIDENT)).json()["consent"]
        return ["No consent recorded" in page for page in pages], published

    assert said() == ([True, True], "not_recorded")
    team.administrator.submit(team.path(RESIDENT + "/consent"), decision="given", decided_by="Robin")
    assert said() == ([False, False], "given")


def test_pairing_asks_first_and_a_refusal_needs_no_consent_before_it(site, team, phone):
    resolve(site.db, team.ids["alert_id"], "Sam", site.clock())
    phone.goto(team.path(RESIDENT + "/watches"))
    expect(phone.get_by_text("Has Robin agreed to this?")).to_be_visible()
    expect(phone.get_by_role("button", name="Show the QR code")).to_be_hidden()
    phone.get_by_role("link", name="Record their consent first").click()
    phone.once("dialog", lambda dialog: dialog.accept())
    phone.get_by_role("button", name="They do not agree").click()
    expect(phone.get_by_role("status")).to_contain_text("The withdrawal is recorded")
    assert all(watch.revoked_at for watch in watches.watches(site.db, team.ids["resident_id"]))
    for path in ("/", RESIDENT):
        page = team.caregiver.read(team.path(path))
        assert "Consent withdrawn. Nobody is watching" in page
        assert "no watch is reporting" not in page
    assert "no watch can be paired" in team.administrator.read(team.path(RESIDENT + "/watches"))
