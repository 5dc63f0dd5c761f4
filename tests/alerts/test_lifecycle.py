"""An alert from being raised to being resolved, as its recipients see it."""

import re
from datetime import time

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from msgspec.structs import replace

from hearthwatch.actions import contacts
from hearthwatch.actions.actor import Actor, operator
from hearthwatch.actions.answering import answer_alert
from hearthwatch.alerts import lifecycle
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.alert_links import LIFETIME, follow_link
from hearthwatch.store.alerts.contacts import contacts_of, find_contact
from hearthwatch.store.alerts.watchdog import record_set_up
from hearthwatch.store.people.privacy import erase_resident


@pytest.fixture
def anna(family, webhook):
    return family.contact("Anna", webhook.url("anna"))


@pytest.fixture
def ben(family, webhook, anna):
    return family.contact("Ben", webhook.url("ben"))


def token_in(request):
    return re.search(r"/a/(\w+)", request["message"])[1]


def test_an_alert_and_its_first_message_are_written_together_or_not_at_all(db, family, anna, noon):
    with db.transaction(force_rollback=True):
        family.alert(noon)
        assert db.execute("SELECT contact_id FROM deliveries").fetchall() == [(anna,)]
    assert db.execute("SELECT FROM alerts UNION ALL SELECT FROM deliveries").rowcount == 0


def test_an_episode_has_one_alert(family, noon):
    assert family.alert(noon) is not None
    assert family.alert(noon) is None


def test_an_unanswered_alert_goes_to_each_contact_then_the_operator_and_round_again(
    db, family, ben, webhook, deliver, settings, noon
):
    settings = replace(settings, operator_url=webhook.url("operator"))
    record_set_up(db, has_operator=True, has_heartbeat=False)
    family.alert(noon)
    sent_by = {}
    for minute in (0, 9, 10, 19, 20, 30):
        deliver(noon + minute * MINUTE, settings)
        sent_by[minute] = len(webhook.requests)
    assert webhook.paths() == ["anna", "ben", "operator", "anna"]
    assert sent_by == {0: 1, 9: 1, 10: 2, 19: 2, 20: 3, 30: 4}
    assert [request["title"] for request in webhook.got("anna")] == ["Urgent: Ada", "Still urgent: Ada"]


def test_a_team_without_contacts_is_heard_by_the_operator(family, webhook, deliver, settings, noon):
    family.alert(noon)
    deliver(noon, replace(settings, operator_url=webhook.url("operator")))
    assert webhook.paths() == ["operator"]


@pytest.mark.parametrize(
    ("hour", "told"), [(8, "day"), (15, "day"), (22, "night"), (3, "night"), (7, "night"), (18, "night")]
)
def test_only_contacts_on_duty_are_told_unless_nobody_is(new_family, webhook, deliver, noon, hour, told):
    family = new_family(timezone="Asia/Tokyo")
    family.contact("Night", webhook.url("night"), (time(22), time(8)))
    family.contact("Day", webhook.url("day"), (time(8), time(16)))
    now = noon + (hour - 21) * HOUR
    family.alert(now)
    deliver(now)
    assert webhook.paths() == [told]


def test_an_acknowledged_alert_is_sent_again_if_it_still_holds_after_half_an_hour(
    db, family, ben, webhook, deliver, noon
):
    alert = family.alert(noon)
    deliver(noon)
    assert lifecycle.acknowledge(db, alert, "Anna", noon + MINUTE, "Calling her")
    assert not lifecycle.acknowledge(db, alert, "Ben", noon + 2 * MINUTE)
    deliver(noon + 30 * MINUTE)
    assert webhook.paths() == ["anna"]
    deliver(noon + 31 * MINUTE)
    assert webhook.paths() == ["anna", "anna"]
    assert alerts.find_alert(db, alert).state == "open"
    assert [(event.what, event.who) for event in alerts.events_of(db, alert)] == [
        ("raised", "Hearthwatch"),
        ("sent", "Anna"),
        ("acknowledged", "Anna"),
        ("reopened", "Hearthwatch"),
        ("sent", "Anna"),
    ]


def test_a_resolved_alert_keeps_who_when_and_why_and_is_never_sent_again(
    db, family, ben, webhook, deliver, noon
):
    alert = family.alert(noon)
    deliver(noon)
    assert lifecycle.resolve(db, alert, "Anna", noon + MINUTE, "A long bath")
    lifecycle.end(db, alert, noon + HOUR, noon + HOUR)
    deliver(noon + 2 * DAY)
    found = alerts.find_alert(db, alert)
    assert (found.resolved_by, found.resolved_at, found.note) == ("Anna", noon + MINUTE, "A long bath")
    assert webhook.paths() == ["anna"]


def test_a_note_that_is_too_long_changes_nothing(db, family, noon):
    alert = family.alert(noon)
    with pytest.raises(InputError, match="longer than 2000"):
        answer_alert(db, operator(noon), alert, "resolve", "x" * 2001)
    assert alerts.find_alert(db, alert).state == "open"


def test_those_who_were_told_hear_that_it_is_over(db, family, ben, webhook, deliver, noon):
    alert = family.alert(noon)
    deliver(noon)
    lifecycle.end(db, alert, noon + 5 * MINUTE, noon + 5 * MINUTE)
    deliver(noon + HOUR)
    assert [(to, request["title"]) for to, request in webhook.requests] == [
        ("anna", "Urgent: Ada"),
        ("anna", "Over: Ada"),
    ]


def test_an_alert_that_ends_while_the_notifier_is_down_is_still_delivered(
    db, family, anna, webhook, deliver, noon
):
    lifecycle.end(db, family.alert(noon), noon + 5 * MINUTE, noon + 5 * MINUTE)
    deliver(noon + HOUR)
    [request] = webhook.got("anna")
    assert "This ended Wed 14 Jan 12:05: In the bathroom for an hour." in request["message"]


def test_a_team_gets_one_digest_in_its_own_morning(db, new_family, webhook, deliver, noon):
    ada, bea = new_family("Ada", timezone="America/New_York"), new_family("Bea")
    stranger = new_family("Cy", team="Others")
    ada.contact("Anna", webhook.url("anna"))
    ada.alert(noon, "digest", "A restless night.")
    bea.alert(noon, "urgent", "Out at night.", ended_at=noon + 1)
    stranger.alert(noon, "digest")
    deliver(noon + 59 * MINUTE)
    assert not webhook.requests
    for now in (noon + HOUR, noon + 2 * HOUR, noon + 2 * DAY):
        deliver(now)
    [digest] = webhook.got("anna")
    assert digest["message"].splitlines()[:5] == [
        "Ada:",
        "- Wed 14 Jan 07:00: A restless night.",
        "",
        "Bea:",
        "- Wed 14 Jan 12:00: Out at night. Found late; over.",
    ]
    assert "Cy" not in digest["message"]


def test_a_waiting_digest_says_nothing_of_an_erased_resident(db, family, anna, webhook, deliver, noon):
    webhook.statuses["anna"] = 500
    family.alert(noon, "digest")
    deliver(noon + DAY)
    erase_resident(db, family.resident)
    deliver(noon + DAY + HOUR)
    assert len(webhook.requests) == 1
    assert db.execute("SELECT FROM deliveries WHERE due_at IS NOT NULL OR body <> ''").rowcount == 0


def test_a_recording_delivers_nothing(db, new_family, webhook, deliver, noon):
    family = new_family(recorded=True)
    family.contact("Anna", webhook.url("anna"))
    alert = family.alert(noon)
    lifecycle.acknowledge(db, alert, "Anna", noon)
    deliver(noon + 2 * DAY)
    lifecycle.end(db, alert, noon + 2 * DAY, noon + 2 * DAY)
    assert db.execute("SELECT FROM deliveries").rowcount == 0


def test_a_link_names_its_reader_changes_nothing_and_expires(db, family, anna, webhook, deliver, noon):
    alert = family.alert(noon)
    deliver(noon)
    token = token_in(webhook.got("anna")[0])
    link = follow_link(db, token, noon + LIFETIME - 1)
    assert (link.alert_id, link.who) == (alert, "Anna")
    assert alerts.find_alert(db, alert).state == "open"
    assert follow_link(db, token, noon + LIFETIME) is None
    assert follow_link(db, token[::-1], noon) is None
    assert token not in str(db.execute("SELECT l::text FROM alert_links l").fetchall())


def test_a_contact_is_tested_by_acknowledging_a_test_that_reached_them(db, ben, webhook, deliver, noon):
    lifecycle.acknowledge(db, lifecycle.send_test(db, ben, "Anna", noon), "Anna", noon)
    assert find_contact(db, ben).tested_at is None

    lifecycle.send_test(db, ben, "Anna", noon)
    deliver(noon)
    deliver(noon + HOUR)
    assert webhook.paths() == ["ben"]
    token = token_in(webhook.got("ben")[0])
    link = follow_link(db, token, noon)
    lifecycle.acknowledge(db, link.alert_id, link.who, noon + MINUTE)
    assert find_contact(db, ben).tested_at == noon + MINUTE

    contacts.change_contact(db, operator(noon), ben, address=webhook.url("new"))
    assert find_contact(db, ben).tested_at is None
    assert follow_link(db, token, noon) is None


def test_removing_the_contact_who_was_told_passes_the_alert_on(db, family, anna, ben, webhook, deliver, noon):
    family.alert(noon)
    contacts.remove_contact(db, operator(noon), anna)
    deliver(noon)
    assert webhook.paths() == ["ben"]


def test_only_a_team_with_the_server_to_itself_may_use_its_network(db, family, new_family, webhook):
    administrator = Actor("Sam", "Sam", 0)
    contacts.add_contact(db, administrator, family.team, "Anna", webhook.url("anna"))
    new_family(team="Others")
    with pytest.raises(InputError, match="private network"):
        contacts.add_contact(db, administrator, family.team, "Ben", webhook.url("ben"))


def test_contacts_can_be_put_in_any_order(db, family, anna, ben):
    contacts.move_contact(db, operator(0), ben, "1")
    assert [contact.name for contact in contacts_of(db, family.team)] == ["Ben", "Anna"]
    contacts.move_contact(db, operator(0), ben, "99")
    assert [contact.name for contact in contacts_of(db, family.team)] == ["Anna", "Ben"]


@examples(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["wait", "acknowledge", "break", "mend"]), st.integers(0, 40)), max_size=8
    )
)
def test_an_alert_that_holds_is_never_left_alone_for_over_half_an_hour(
    db, family, ben, webhook, deliver, noon, steps
):
    db.execute("DELETE FROM alerts")
    alert, now = family.alert(noon), noon
    for step, minutes in steps:
        now += minutes * MINUTE
        if step == "acknowledge":
            lifecycle.acknowledge(db, alert, "Anna", now)
        elif step != "wait":
            webhook.statuses["anna"] = 500 if step == "break" else 200
        deliver(now)
        assert now < alerts.find_alert(db, alert).due_at <= now + 30 * MINUTE
