"""Who is told of which resident, when and how."""

from datetime import UTC, date, datetime, time, timedelta

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from hearthwatch.actions import accounts, circles, contacts
from hearthwatch.actions.actor import operator
from hearthwatch.alerts import lifecycle, pauses
from hearthwatch.alerts.watchdog import warnings
from hearthwatch.clock import DAY, MINUTE
from hearthwatch.domain import parse
from hearthwatch.domain.duty import Duty
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts, outbox, watchdog
from hearthwatch.store.alerts.alert_links import follow_link, issue_link
from hearthwatch.store.alerts.contacts import find_contact, mark_tested
from hearthwatch.store.people import sight
from hearthwatch.store.people.circles import residents_in_circle
from hearthwatch.store.people.personal_data import TABLES
from tests.providers import PAGERDUTY, TWILIO

ADMINISTRATOR = operator(0)
NUMBER = "+447700900123"


@pytest.fixture
def settings(settings, mailbox):
    return replace(settings, email_url=mailbox.url, sms_url=TWILIO, voice_url=TWILIO)


@pytest.fixture
def ada(family):
    return family


@pytest.fixture
def bea(new_family):
    return new_family("Bea")


@pytest.fixture
def add(db, ada, webhook, settings):
    """`add(name, *families)` adds a contact for those, or for everyone."""

    def add(name, *families, to=None, **more):
        residents = [str(one.resident) for one in families] or [circles.EVERYONE]
        address = to or webhook.url(name)
        return contacts.add_contact(
            db, ADMINISTRATOR, ada.team, name, address, residents=residents, settings=settings, **more
        )

    return add


def titles(webhook, name):
    return [message["title"] for message in webhook.got(name)]


def test_a_daughter_hears_only_of_her_mother_in_alerts_digests_and_notices(
    db, ada, bea, add, webhook, deliver, noon
):
    add("daughter", ada), add("carer")
    for family in (ada, bea):
        family.alert(noon)
    for now in (noon, noon + 10 * MINUTE, noon + DAY):
        deliver(now)
    for family in (ada, bea):
        pauses.pause(db, family.resident, date(2026, 1, 20), "carer", noon + DAY)
    deliver(noon + DAY)
    assert {"Urgent: Ada", "Hearthwatch: 1 to review", "Paused: Ada"} <= set(titles(webhook, "daughter"))
    assert "Bea" not in str(webhook.got("daughter"))
    assert {"Urgent: Bea", "Hearthwatch: 2 to review", "Paused: Bea"} <= set(titles(webhook, "carer"))


def test_a_message_written_for_someone_outside_the_circle_never_leaves(
    db, ada, bea, add, webhook, deliver, noon
):
    daughter = add("daughter", ada)
    outbox.queue_notice(db, [daughter], "Bea is up", "She slept well.", noon, bea.resident)
    outbox.queue_alert(db, bea.alert(noon, "digest"), [daughter], noon)
    for _ in range(2):
        deliver(noon)
    assert (webhook.requests, outbox.waiting(db)[0]) == ([], 0)


def test_the_operator_gets_the_digest_of_those_without_a_contact(
    ada, bea, add, webhook, deliver, settings, noon
):
    add("daughter", ada)
    for family in (ada, bea):
        family.alert(noon, "digest")
    deliver(noon + DAY, replace(settings, operator_url=webhook.url("operator")))
    [digest] = webhook.got("operator")
    assert ("Ada" in digest["message"], "Bea" in digest["message"]) == (False, True)


def test_each_circle_has_its_own_order(db, ada, bea, add, webhook, deliver, noon):
    add("carer")
    circles.move_in_circle(db, ADMINISTRATOR, ada.resident, add("daughter", ada), "1")
    for family in (ada, bea):
        family.alert(noon)
    deliver(noon)
    assert (titles(webhook, "daughter"), titles(webhook, "carer")) == (["Urgent: Ada"], ["Urgent: Bea"])


@pytest.mark.parametrize("how", ["revoked", "taken out"])
def test_an_alert_goes_on_at_once_from_someone_who_leaves(
    db, ada, add, webhook, deliver, settings, noon, how
):
    anna, _ = add("Anna"), add("Ben")
    accounts.invite(db, ADMINISTRATOR, settings, ada.team, "anna@example.org", "Anna", "caregiver")
    link = issue_link(db, ada.alert(noon), anna, noon)
    if how == "revoked":
        accounts.revoke(db, ADMINISTRATOR, anna)
    else:
        circles.take_out_of_circle(db, ADMINISTRATOR, ada.resident, anna)
    deliver(noon)
    assert webhook.paths() == ["Ben"]
    deliver(noon + DAY - 1)
    assert (webhook.got("Anna"), follow_link(db, link, noon), residents_in_circle(db, anna)) == ([], None, [])


def test_only_those_in_every_circle_join_a_new_residents(db, ada, new_family, add):
    carer, daughter = add("carer"), add("daughter", ada)
    bea = new_family("Bea")
    assert residents_in_circle(db, carer) == [ada.resident, bea.resident]
    assert residents_in_circle(db, daughter) == [ada.resident]


def test_once_a_team_has_narrow_circles_a_newcomers_must_be_said(db, ada, new_family, add, webhook):
    add("daughter", ada)
    with pytest.raises(InputError, match="must be given"):
        ada.contact("Ben", webhook.url("ben"))
    with pytest.raises(InputError, match="no resident"):
        add("Ben", new_family(team="Another"))


def test_a_namesake_for_another_resident_is_another_person(db, ada, bea, add, settings):
    anna = add("Anna", ada)
    details = "anna@example.org", "Anna", "caregiver", [str(bea.resident)]
    account, _ = accounts.invite(db, ADMINISTRATOR, settings, ada.team, *details)
    assert account.id != anna
    assert [one.id for one in accounts.revoke(db, ADMINISTRATOR, account.id)] == [anna]


def test_every_table_about_residents_is_kept_to_the_circle(db, ada, bea, add):
    narrowed = {name for (name,) in db.execute("SELECT viewname FROM pg_views WHERE schemaname = 'sight'")}
    assert {*TABLES, "triage", "alert_history", "live_estimates"} <= narrowed
    with sight.within_sight_of(db, add("daughter", ada)):
        assert db.execute("SELECT name FROM triage").fetchall() == [("Ada",)]
    assert db.execute("SELECT FROM triage").rowcount == 2


def test_without_its_views_nothing_is_shown_rather_than_everything(db, ada, add):
    daughter = add("daughter", ada)
    sight.drop_views(db)
    with pytest.raises(psycopg.errors.InvalidSchemaName), sight.within_sight_of(db, daughter):
        pass


def test_a_resident_is_protected_only_by_a_tested_contact_in_their_own_circle(db, ada, bea, add, noon):
    mark_tested(db, add("daughter", ada), noon)
    query = "SELECT name FROM triage WHERE 'no contact has been tested' = ANY(unprotected)"
    assert db.execute(query).fetchall() == [("Bea",)]


def test_a_weekend_carer_is_passed_over_on_a_wednesday(ada, add, webhook, deliver, noon):
    add("weekend", days="sat, sun"), add("weekday", days="Mon–Fri")
    ada.alert(noon)
    deliver(noon)
    assert webhook.paths() == ["weekday"]


@given(st.sets(st.integers(0, 6), min_size=1), st.integers(0, 23), st.integers(0, 23), st.integers(0, 167))
def test_duty_is_a_shift_that_begins_on_each_of_its_days(days, start, end, hour):
    monday = datetime(2026, 1, 12, tzinfo=UTC)
    length = (end - start) % 24 or 24
    on_shift = any((hour - 24 * day - start) % 168 < length for day in days)
    duty = Duty(frozenset(days), (time(start), time(end)))
    assert duty.covers(monday + timedelta(hours=hour)) == on_shift


@pytest.mark.parametrize(
    ("typed", "days"), [("fri-mon", {4, 5, 6, 0}), ("Tues thu", {1, 3}), ("mon to wed; Sunday", {0, 1, 2, 6})]
)
def test_weekdays_may_be_written_as_people_write_them(typed, days):
    assert parse.weekdays(typed, "days") == days


def test_those_who_were_told_hear_who_took_it(db, ada, add, webhook, deliver, noon):
    add("Anna"), add("Ben"), add("Cleo")
    alert = ada.alert(noon)
    deliver(noon), deliver(noon + 10 * MINUTE)
    lifecycle.acknowledge(db, alert, "Ben", noon + 11 * MINUTE)
    deliver(noon + 11 * MINUTE)
    lifecycle.resolve(db, alert, "Ben", noon + 12 * MINUTE)
    deliver(noon + 12 * MINUTE)
    assert titles(webhook, "Anna") == ["Urgent: Ada", "In hand: Ada", "Resolved: Ada"]
    assert "Ben is on it" in webhook.got("Anna")[1]["message"]
    assert (len(webhook.got("Ben")), webhook.got("Cleo")) == (1, [])


def test_pagerduty_stops_paging_whoever_took_it_and_starts_again_if_it_still_holds(
    db, ada, add, providers, deliver, noon
):
    add("Anna", to=PAGERDUTY)
    alert = ada.alert(noon)
    deliver(noon), deliver(noon + 10 * MINUTE)
    lifecycle.acknowledge(db, alert, "Anna", noon + 11 * MINUTE)
    deliver(noon + 11 * MINUTE)
    assert [incident["open"] for incident in providers.incidents] == [False]
    deliver(noon + 41 * MINUTE)
    assert [incident["open"] for incident in providers.incidents] == [False, True]


def test_an_unanswered_text_is_followed_by_a_call_and_then_the_next_person(
    db, ada, add, providers, mailbox, deliver, noon
):
    add("Anna", to="+44 7700 900123", call="+44 20 7946 0000"), add("Ben", to="ben@example.org")
    alert = ada.alert(noon)
    deliver(noon), deliver(noon + 5 * MINUTE - 1)
    assert ([number for number, _ in providers.texts], providers.calls) == ([NUMBER], [])
    deliver(noon + 5 * MINUTE)
    [(number, said)] = providers.calls
    assert (number, said.count("In the bathroom"), "http" in said) == ("+442079460000", 2, False)
    assert alerts.events_of(db, alert)[-1].who == "Anna by a voice call"
    deliver(noon + 10 * MINUTE)
    assert [mail["To"] for mail in mailbox.messages] == ["ben@example.org"]


@pytest.mark.parametrize("over", ["acknowledged", "ended"])
def test_nobody_is_rung_about_an_alert_that_is_in_hand_or_over(db, ada, add, providers, deliver, noon, over):
    add("Anna", call=NUMBER)
    alert = ada.alert(noon)
    deliver(noon)
    if over == "ended":
        lifecycle.end(db, alert, noon, noon)
    else:
        lifecycle.acknowledge(db, alert, "Anna", noon)
    deliver(noon), deliver(noon + 6 * MINUTE)
    assert providers.calls == []


def test_a_text_that_fails_rings_at_once_and_a_call_that_fails_is_not_repeated(
    db, ada, add, providers, deliver, noon
):
    add("Anna", to=NUMBER, call=NUMBER)
    providers.down = {"Messages.json", "Calls.json"}
    alert = ada.alert(noon)
    deliver(noon), deliver(noon + MINUTE), deliver(noon + 6 * MINUTE)
    failed = [(one.at, one.who) for one in alerts.events_of(db, alert) if one.what == "failed"]
    assert failed == [(noon, "Anna"), (noon, "Anna by a voice call")]


def test_a_test_rings_too_and_keeps_whether_it_was_heard_until_the_address_changes(
    db, add, providers, deliver, settings, noon
):
    anna = add("Anna", to=NUMBER, call=NUMBER)
    test = lifecycle.send_test(db, anna, "Ben", noon)
    deliver(noon)
    assert len(providers.texts) == len(providers.calls) == 1
    contacts.report_ringing(db, ADMINISTRATOR, test, "no")
    contacts.change_contact(db, ADMINISTRATOR, anna, "Anna B", NUMBER, settings=settings)
    assert find_contact(db, anna).rings_through is False
    contacts.change_contact(db, ADMINISTRATOR, anna, address="anna@example.org", settings=settings)
    assert find_contact(db, anna).rings_through is None


def test_a_failing_contact_is_a_warning_if_they_are_first_in_any_circle_at_any_hour(db, ada, bea, add, noon):
    add("days", duty=("8", "20")), add("nights"), add("last"), (daughter := add("daughter", bea))
    circles.move_in_circle(db, ADMINISTRATOR, bea.resident, daughter, "1")
    db.execute("UPDATE contacts SET failing_since = now() WHERE name <> 'days'")
    watchdog.record_check(db, noon, None, None)
    assert "A first contact cannot be reached: nights, daughter." in warnings(db, noon, ada.team)
