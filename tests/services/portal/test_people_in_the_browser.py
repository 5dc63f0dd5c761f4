"""An agency takes on a daughter, in Chromium at a phone's width, with a real mail server."""

import re

import pyotp
import pytest
from msgspec.structs import replace

from hearthwatch.clock import wall_clock
from hearthwatch.services.portal.app import create_app
from hearthwatch.store.alerts import watchdog
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.credentials import Kind
from tests.providers import TWILIO

from .people import PASSWORD
from .test_journey import Person

pytestmark = pytest.mark.caregivers


@pytest.fixture
def settings(settings, mailbox):
    return replace(settings, email_url=mailbox.url, sms_url=TWILIO, voice_url=TWILIO)


@pytest.fixture
def at_a_phone(browser, serving, settings, tmp_path):
    with serving(create_app(settings)) as url:

        def at_a_phone():
            person = Person(browser, "phone", url, tmp_path)
            person.page.on("dialog", lambda dialog: dialog.accept())
            person.page.set_default_timeout(40_000)
            person.opens = lambda link: person.page.goto(url + link.removeprefix(settings.base_url))
            return person

        yield at_a_phone


def test_a_daughter_is_added_tested_invited_and_revoked(
    db, family, new_family, at_a_phone, mailbox, providers, deliver
):
    new_family("Zebedee")
    family.contact("Night desk", "tgram://123456789:hook-secret/987654321")
    account_id = accounts.add_account(db, family.team, "boss@care.test", "Boss", accounts.Role.ADMINISTRATOR)
    boss, anna = at_a_phone(), at_a_phone()
    boss.opens("/demo/" + credentials.issue(db, Kind.DEMO, account_id, wall_clock()))

    boss.press("Contacts")
    boss.page.get_by_text("Add a contact").click()
    boss.type({"Name": "Anna", "Where to send": "anna@example.org", "A number to ring": "+44 7700 900123"})
    for day in ("Sat", "Sun"):
        boss.page.get_by_label(day, exact=True).check()
    boss.page.get_by_label("For whom").select_option(label="Ada")
    boss.sees("Leave all empty", "adding")
    boss.press("Add contact")
    boss.sees("E-mail, then a call · on duty Sat, Sun")

    boss.press(re.compile("Send a test alert.*Anna"))
    boss.sees("This is a test")
    deliver(wall_clock())
    assert [number for number, _ in providers.calls] == ["+447700900123"]
    anna.opens(re.search(r"http\S+", mailbox.messages[0].get_content())[0])
    anna.page.get_by_label("No, it stayed silent").check()
    anna.sees("Did the phone ring?", "test")
    anna.press("Acknowledge")
    anna.sees("Thank you")

    boss.opens(f"/residents/{family.resident}/circle")
    boss.press(re.compile("Move up.*Anna"))
    boss.sees(re.compile("Anna.*Silent at night.*Night desk", re.DOTALL), "circle")
    boss.opens("/contacts")
    boss.press(re.compile("Change.*Anna"))
    boss.page.get_by_text("Let them sign in").click()
    boss.type({"E-mail address": "anna@example.org"})
    boss.sees("a login there sees the whole team", "person")
    boss.press("Make an invitation")

    anna.opens(boss.page.locator("#link").inner_text())
    anna.type({"Password": PASSWORD})
    anna.press("Save and sign in")
    anna.sees("Ada")
    assert "Zebedee" not in anna.page.content()

    anna.opens("/account/second-factor")
    app = pyotp.TOTP(anna.page.locator("#key").inner_text())
    anna.type({"Code": app.now(), "Your password": PASSWORD})
    anna.sees("authenticator app", "second-factor")
    anna.press("Turn it on")
    anna.sees("Your second factor is on")
    anna.press("Account")
    anna.press("Sign out")
    anna.type({"E-mail address": "anna@example.org", "Password": PASSWORD})
    anna.press("Sign in")
    anna.sees("One more step", "code")
    anna.type({"Code": app.at(wall_clock() // 1000 + 30)})
    anna.press("Sign in to Family")
    anna.sees("Ada")

    db.execute("UPDATE contacts SET failing_since = now() WHERE name = 'Anna'")
    watchdog.record_check(db, wall_clock(), None, None)
    boss.opens("/")
    boss.sees("A first contact cannot be reached: Anna.", "list")
    boss.opens("/team")
    boss.sees("some residents · second factor", "team")
    boss.press(re.compile("Revoke.*Anna"))
    boss.sees("Their access and their alerts have ended")
    anna.opens("/")
    anna.sees("Forgotten your password?")

    boss.opens(f"/residents/{family.resident}/move")
    boss.type({"A name for the home": "Flat 9"})
    boss.sees("A new home", "move")
    boss.press("Add it and move")
    boss.sees("Carry the watch through each room")
