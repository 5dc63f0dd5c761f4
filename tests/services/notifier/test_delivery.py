"""Channels, their failures, and notifiers side by side."""

import logging
import os
import socket
import threading
from datetime import date

import pytest
from apprise import Apprise, NotifyFormat

from hearthwatch.actions.actor import Actor, operator
from hearthwatch.actions.contacts import add_contact, send_test
from hearthwatch.alerts import apprise_urls, channels, lifecycle, pauses
from hearthwatch.clock import DAY, MINUTE, SECOND
from hearthwatch.domain.alerts import AlertEvent
from hearthwatch.errors import InputError
from hearthwatch.services.notifier.delivery import LEASE, Courier
from hearthwatch.settings import Settings
from hearthwatch.store.alerts import alerts, outbox
from hearthwatch.store.alerts.contacts import find_contact
from hearthwatch.store.connection import connect
from hearthwatch.store.people.households import ensure_team
from hearthwatch.text.notifications import Message

AWKWARD = "<b>O'Neil</b> *Zoë* :smile:"


def send(url, trusted, message):
    return channels.send_to_contact(url, trusted, message, Settings())


def test_an_alert_arrives_by_mail_as_plain_text(new_family, mailbox, deliver, settings, noon):
    family = new_family(AWKWARD)
    family.contact("Anna", mailbox.url)
    family.alert(noon, message="In the <i>bathroom</i> for an hour.")
    deliver(noon)
    [mail] = mailbox.messages
    assert (mail["Subject"], mail.get_content_type()) == (f"Urgent: {AWKWARD}", "text/plain")
    assert "In the <i>bathroom</i> for an hour." in mail.get_content()
    assert f"{settings.base_url}/a/" in mail.get_content()


def test_an_urgent_alert_reaches_ntfy_as_plain_text(webhook):
    url = f"{webhook.url('topic', 'ntfy')}?mode=private"
    assert send(url, True, Message(AWKWARD, AWKWARD, urgent=True)) is None
    [(_, request)] = webhook.requests
    assert (request["title"], request["message"], request["topic"]) == (AWKWARD, AWKWARD, "topic")


def test_a_webhook_gets_the_alert_as_fields_beside_its_own(db, new_family, webhook, deliver, noon):
    family = new_family(AWKWARD)
    contact = family.contact("Anna", webhook.url("anna") + "?:house=7")
    alert = family.alert(noon)
    deliver(noon)
    send_test(db, operator(noon), contact)
    deliver(noon)
    urgent, test = webhook.got("anna")
    expected = {
        "alert_id": alert,
        "resident_id": family.resident,
        "resident": AWKWARD,
        "house": "7",
        "kind": "long_stay",
        "urgency": "urgent",
        "state": "open",
        "test": False,
        "raised_at": "2026-01-14T12:00:00+00:00",
        "ended_at": None,
    }
    assert expected.items() <= urgent.items()
    assert urgent["message"].endswith(f" {urgent['link']}")
    assert (test["test"], test["resident"]) == (True, None)


def test_telegram_is_given_escaped_text(monkeypatch):
    sent = []
    telegram = type(Apprise.instantiate(apprise_urls.EXAMPLES["Telegram"]))
    monkeypatch.setattr(telegram, "send", lambda self, body, **more: sent.append((body, more)) or True)
    send(apprise_urls.EXAMPLES["Telegram"], True, Message("<u>Ada</u>", "<a href='x'>y</a>"))
    [(body, more)] = sent
    assert more["body_format"] == NotifyFormat.HTML
    assert "&lt;u&gt;Ada" in body
    assert "&lt;a" in body


def test_a_failed_delivery_is_passed_on_at_once_shown_and_tried_again(db, family, webhook, deliver, noon):
    anna = family.contact("Anna", webhook.url("anna"))
    family.contact("Ben", webhook.url("ben"))
    webhook.statuses["anna"] = 503
    alert = family.alert(noon)
    deliver(noon)
    assert webhook.paths() == ["anna", "ben"]
    assert AlertEvent(noon, "failed", "Anna", "the server answered 503") in alerts.events_of(db, alert)
    assert find_contact(db, anna).failing_since == noon

    webhook.statuses.clear()
    deliver(noon + 15 * SECOND)
    assert webhook.paths() == ["anna", "ben", "anna"]
    assert find_contact(db, anna).failure is None


def test_when_every_channel_is_dead_attempts_slow_down_and_go_on(db, family, webhook, deliver, noon):
    for name in ("anna", "ben"):
        family.contact(name, webhook.url(name))
        webhook.statuses[name] = 500
    family.alert(noon)
    for second in range(0, 300, 15):
        deliver(noon + second * SECOND)
    assert len(webhook.got("anna")) == len(webhook.got("ben")) == 5
    deliver(noon + 2 * DAY)
    webhook.statuses.clear()
    deliver(noon + 2 * DAY + 10 * MINUTE)
    assert db.execute("SELECT FROM deliveries WHERE sent_at IS NOT NULL").rowcount


def test_a_channel_that_hangs_delays_no_other(db, new_family, webhook, settings, eventually, noon):
    webhook.held.add("stuck")
    for name in ("stuck", "fine"):
        family = new_family(team=name)
        family.contact(name, webhook.url(name))
        for number in range(3):
            family.alert(noon + number)
    courier = Courier(settings)
    eventually(lambda: courier.step(db, noon + SECOND) or len(webhook.got("fine")) == 3)
    assert db.execute("SELECT FROM deliveries WHERE sent_at IS NOT NULL AND contact_id = 1").rowcount == 0


def test_stuck_digests_leave_room_for_a_new_alert(db, family, webhook, noon):
    waiting = [family.contact(f"Carer {number}", webhook.url("carer")) for number in range(5)]
    outbox.queue_digest(db, family.team, waiting[:4], noon)
    assert len(outbox.lease(db, noon, noon + LEASE, [], room=3, spare=1)) == 2
    lifecycle.send_test(db, waiting[4], "Anna", noon)
    [last] = outbox.lease(db, noon, noon + LEASE, [], room=1, spare=1)
    assert last.purpose == "alert"


def test_a_dead_notifiers_message_is_sent_by_the_next(db, family, webhook, deliver, noon):
    family.contact("Anna", webhook.url("anna"))
    family.alert(noon)
    assert outbox.lease(db, noon, noon + LEASE, [], room=1, spare=0)
    deliver(noon + LEASE - 1)
    assert not webhook.requests
    deliver(noon + LEASE)
    assert webhook.paths() == ["anna"]


def test_two_notifiers_send_each_message_once(
    db, database_url, new_family, webhook, settings, eventually, noon
):
    for number in range(20):
        family = new_family(team=f"Team {number}")
        family.contact("Anna", webhook.url(f"anna{number}"))
        family.contact("Ben", webhook.url(f"ben{number}"))
        family.alert(noon)

    def notify():
        with connect(database_url) as own:
            courier = Courier(settings)
            eventually(lambda: courier.step(own, noon + 10 * MINUTE) or not outbox.waiting(own)[0])

    notifiers = [threading.Thread(target=notify) for _ in range(2)]
    for action in ("start", "join"):
        for notifier in notifiers:
            getattr(notifier, action)()
    assert len(webhook.paths()) == len(set(webhook.paths())) == 40


def test_no_log_or_failure_quotes_a_url_or_a_name(db, family, webhook, deliver, caplog, capfd, noon):
    caplog.set_level(logging.DEBUG)
    contact = family.contact("Anna", webhook.url("s3cret"))
    webhook.statuses["s3cret"] = 401
    family.alert(noon)
    deliver(noon)
    ours = [record.getMessage() for record in caplog.records if record.name.startswith("hearthwatch")]
    shown = str([ours, capfd.readouterr(), find_contact(db, contact).failure])
    assert "401" in shown
    assert not any(secret in shown for secret in ("s3cret", "127.0.0.1", "Ada", "Anna"))
    assert not logging.getLogger("apprise").propagate


def test_only_a_trusted_address_may_lead_into_the_servers_own_network(db, family, webhook, mailbox):
    ensure_team(db, "Others")
    for url in (webhook.url("hook"), mailbox.url, f"{webhook.url('topic', 'ntfy')}?mode=private"):
        with pytest.raises(InputError, match="private network"):
            add_contact(db, Actor("Sam", "Sam", 0), family.team, "Anna", url)
        assert "public address" in send(url, False, Message("Title", "Body"))
    assert not webhook.requests
    assert not mailbox.messages


@pytest.fixture
def rebinding(monkeypatch):
    """`rebind.test` seems public when it is checked, and is this machine when it is connected to."""
    real = socket.getaddrinfo

    def resolve(host, port, *more, **named):
        assert host in ("rebind.test", "127.0.0.1")
        if port is None:  # only the check asks without a port, and it connects to nothing
            return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("1.2.3.4", 0))]
        return real("127.0.0.1", port, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return lambda url: url.replace("127.0.0.1", "rebind.test")


def test_a_name_that_turns_private_after_its_check_is_not_connected_to(rebinding, webhook, mailbox):
    urls = [webhook.url("hook"), mailbox.url, f"{webhook.url('topic', 'ntfy')}?mode=private"]
    for url in map(rebinding, urls):
        assert apprise_urls.check_url(url, trusted=False)
        assert "could not be reached" in send(url, False, Message("Title", "Body"))
    assert webhook.requests == mailbox.messages == []
    for url in map(rebinding, urls):
        assert send(url, True, Message("Title", "Body")) is None


def test_the_machines_own_proxy_may_be_private(rebinding, webhook, monkeypatch):
    monkeypatch.setenv("http_proxy", webhook.url("", "http"))
    assert send("json://rebind.test/hook", False, Message("Title", "Body")) is None
    assert webhook.paths() == ["http://rebind.test/hook"]


def test_dozens_of_dead_channels_do_not_hold_up_an_alert(db, family, webhook, settings, eventually, noon):
    family.contact("Anna", webhook.url("anna"))
    stuck = [family.contact(f"Contact {number}", webhook.url("stuck")) for number in range(40)]
    webhook.held.add("stuck")
    outbox.queue_notice(db, stuck, "Title", "Body", noon)
    courier = Courier(settings)
    courier.step(db, noon)
    eventually(lambda: len(webhook.got("stuck")) == 40)
    family.alert(noon)
    courier.step(db, noon)
    eventually(lambda: webhook.got("anna"))
    assert db.execute("SELECT FROM deliveries WHERE failure IS NOT NULL").rowcount == 0


def test_a_redirect_is_not_followed_and_is_no_delivery(webhook):
    webhook.statuses["moved"] = 307
    assert send(webhook.url("moved"), True, Message("Title", "Body"))
    assert webhook.paths() == ["moved"]


@pytest.mark.parametrize("option", ["redirect=yes", "optional=yes", "rto=999", "format=html", "template=x"])
def test_options_that_could_hide_a_failure_or_read_a_file_are_refused(webhook, option):
    with pytest.raises(InputError, match="only these options"):
        apprise_urls.check_url(f"{webhook.url('hook')}?{option}", trusted=True)


def test_no_scheme_acts_on_the_server_itself(webhook):
    local = {"syslog", "dbus", "glib", "gio", "qt", "kde", "gnome", "macosx", "windows", "blink1", "cups"}
    assert not local & apprise_urls.SCHEMES
    with pytest.raises(InputError, match="starts with one of"):
        apprise_urls.check_url(webhook.url("hook", "apprise"), trusted=True)


@pytest.mark.parametrize(
    "url", ["", "anna@example.org", "json://", "tgram://123456789:s3cret", "json://a\nb", "x" * 3000]
)
def test_a_malformed_address_is_refused_without_being_repeated(url):
    with pytest.raises(InputError) as refusal:
        apprise_urls.check_url(url, trusted=True)
    assert "s3cret" not in str(refusal.value)


def test_every_example_is_a_valid_address():
    names = [apprise_urls.check_url(url, trusted=True) for url in apprise_urls.EXAMPLES.values()]
    assert names == ["E-Mail", "ntfy", "Telegram", "Twilio", "JSON"]


def test_a_message_that_cannot_be_written_holds_up_no_other(db, family, new_family, webhook, deliver, noon):
    broken = new_family("Bea")
    family.contact("Anna", webhook.url("anna"))
    for each in (broken, family):
        each.alert(noon)
    db.execute("UPDATE homes SET timezone = 'Nowhere/Atall' WHERE id = %s", (broken.home,))
    for _ in range(2):
        deliver(noon)
    assert [request["title"] for request in webhook.got("anna")] == ["Urgent: Ada"]


def test_a_time_zone_that_the_database_has_lost_stops_no_message(db, new_family, webhook, deliver, noon):
    lost, sound = new_family(team="Lost"), new_family()
    for name, family in ("lost", lost), ("sound", sound):
        family.contact("Anna", webhook.url(name))
        family.alert(noon)
    db.execute("UPDATE homes SET timezone = 'US/Eastern' WHERE id = %s", (lost.home,))
    deliver(noon + 10 * MINUTE)
    assert sorted(webhook.paths()) == ["lost", "sound"]


def test_a_notice_that_failed_never_arrives_after_a_newer_one(db, family, webhook, deliver, noon):
    family.contact("Anna", webhook.url("anna"))
    pauses.pause(db, family.resident, date(2026, 1, 20), "Ben", noon)
    deliver(noon)
    webhook.statuses["anna"] = 500
    pauses.resume(db, family.resident, "Ben", noon + MINUTE)
    deliver(noon + MINUTE)
    webhook.statuses.clear()
    pauses.pause(db, family.resident, date(2026, 1, 21), "Ben", noon + 2 * MINUTE)
    deliver(noon + 2 * MINUTE)
    assert webhook.got("anna")[-1]["title"] == "Paused: Ada"


def test_an_alert_that_ends_while_it_is_being_sent_is_said_to_be_over(db, family, webhook, settings, noon):
    family.contact("Anna", webhook.url("anna"))
    alert_id, courier = family.alert(noon), Courier(settings)
    courier.step(db, noon)
    lifecycle.end(db, alert_id, noon, noon)
    while courier.busy:
        assert courier.finished.wait(60)
        courier.step(db, noon)
    assert [message["title"] for message in webhook.got("anna")] == ["Urgent: Ada", "Over: Ada"]
