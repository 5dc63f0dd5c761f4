"""Second taps, Back, ended sessions and a database that is down, in Chromium at a phone's width."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from psycopg import sql

from hearthwatch.clock import DAY
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.connection import connect
from hearthwatch.store.people import accounts, households, watches

from .people import PASSWORD

pytestmark = pytest.mark.caregivers


@pytest.fixture
def outage(site, server_url):
    """`with outage():` the portal's database takes no connections, and drops those that it has."""
    name, own = site.db.info.dbname, site.db.info.backend_pid
    allow = sql.SQL("ALTER DATABASE {} ALLOW_CONNECTIONS {}")
    drop = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s AND pid <> %s"

    @contextmanager
    def outage():
        with connect(server_url) as server:
            server.execute(allow.format(sql.Identifier(name), False))
            try:
                server.execute(drop, (name, own))
                yield
            finally:
                server.execute(allow.format(sql.Identifier(name), True))

    return outage


def press(phone, name):
    phone.get_by_role("button", name=name).click()


def sign_in(phone, site, account_id):
    phone.get_by_label("E-mail address").fill(accounts.get_account(site.db, account_id).email)
    phone.get_by_label("Password").fill(PASSWORD)
    press(phone, "Sign in")


def test_a_lost_answer_a_reload_and_back_all_show_the_one_token(site, team, phone):
    def lose_the_answer(route):
        if route.request.method == "GET":
            return route.fallback()
        route.fetch(max_redirects=0)
        return route.fulfill(status=204)  # the browser stays on the form, as it does while it waits

    team.administrator.submit(
        team.path("/residents/{resident_id}/consent"), decision="given", decided_by="Robin"
    )
    path = team.path("/residents/{resident_id}/watches")
    phone.goto(path)
    phone.route(site.url + path, lose_the_answer)
    with phone.expect_response(lambda response: response.status == 204):
        press(phone, "Show the QR code")
    phone.unroute_all()
    press(phone, "Show the QR code")
    token = phone.locator("#token").inner_text()

    phone.reload()
    expect(phone.locator("#token")).to_have_text(token)
    phone.goto("/")
    phone.go_back()
    expect(phone.locator("#token")).to_have_text(token)
    phone.go_back()
    press(phone, "Show the QR code")
    expect(phone.locator("#token")).to_have_text(token)
    paired = watches.watches(site.db, team.ids["resident_id"])
    assert [watch.token_hash for watch in paired[1:]] == [watches.hash_token(token)]


def test_each_token_of_a_spreadsheet_has_its_home_and_a_copy_button(site, team, phone):
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.goto("/setup/enrol")
    sheet = b"name,home,timezone\nKim,Rose Cottage,UTC\n"
    phone.set_input_files("[type=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": sheet})
    press(phone, "Enrol")
    press(phone, "Copy")
    expect(phone.get_by_role("button", name="Copied")).to_be_visible()
    token = phone.evaluate("navigator.clipboard.readText()")
    kim = households.residents(site.db, team.id)[-1]
    assert watches.watches(site.db, kim.id)[0].token_hash == watches.hash_token(token)
    with phone.expect_download() as download:
        phone.get_by_text("Download the tokens").click()
    assert f"{token},Rose Cottage" in download.value.path().read_text()
    assert phone.evaluate("document.documentElement.scrollWidth") == 360


def acknowledge_too_late(site, team, phone):
    phone.goto(team.path("/alerts/{alert_id}"))
    phone.get_by_label("Note").first.fill("On my way")
    site.clock.ahead = 31 * DAY
    press(phone, "Acknowledge")
    expect(phone.get_by_role("alert")).to_contain_text("not saved yet. It will be once you sign in.")


def test_an_answer_after_the_session_ended_is_saved_on_signing_in(site, team, phone):
    acknowledge_too_late(site, team, phone)
    sign_in(phone, site, team.ids["administrator_id"])
    expect(phone.get_by_role("status")).to_contain_text("Acknowledged")
    alert = alerts.find_alert(site.db, team.ids["alert_id"])
    assert (alert.state, alert.note) == ("acknowledged", "On my way")


def test_it_is_not_saved_in_the_name_of_someone_else_who_signs_in(site, team, phone):
    acknowledge_too_late(site, team, phone)
    sign_in(phone, site, team.ids["account_id"])
    expect(phone.get_by_text("was not saved")).to_be_visible()
    assert alerts.find_alert(site.db, team.ids["alert_id"]).state == "open"


def test_an_alerts_link_outlasts_the_database_being_down_and_so_does_its_answer(site, team, phone, outage):
    phone.context.clear_cookies()
    link = "/a/" + issue_link(site.db, team.ids["alert_id"], team.ids["contact_id"], site.clock())
    with outage():
        phone.goto(link)
        expect(phone.get_by_text("tries again by itself")).to_be_visible()
    expect(phone.get_by_role("button", name="Acknowledge")).to_be_visible()
    with outage():
        press(phone, "Acknowledge")
        expect(phone.get_by_text("It will be sent again then")).to_be_visible()
    expect(phone.get_by_role("status")).to_contain_text("Acknowledged")
    assert phone.url == site.url + link
