"""`hearthwatch contact` and `hearthwatch alert`."""

import csv
import threading
from datetime import time, timedelta

import pytest
from typer.testing import CliRunner

from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.services.cli.main import load
from hearthwatch.services.notifier.run import Notifier
from hearthwatch.store.alerts.morning_messages import read_choice


@pytest.fixture
def run(settings, family):
    def run(name, *arguments, typed=None):
        words = list(map(str, arguments))
        result = CliRunner().invoke(load(name), words, typed, settings.environment(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return list(csv.DictReader(result.stdout.splitlines()))

    return run


@pytest.fixture
def notifier(settings):
    stop = threading.Event()
    thread = threading.Thread(target=Notifier(settings, stop).run, args=(settings.database_url,))
    thread.start()
    yield
    stop.set()
    thread.join()


def test_contacts_are_added_changed_and_listed_without_their_urls(run, webhook):
    run("contact", "add", "Anna", typed=webhook.url("s3cret"))
    run("contact", "add", "=1+1", "--url", webhook.url("ben"), "--duty", "20:00 - 8")
    run("contact", "change", 2, "--place", 1)
    listed = run("contact", "list")
    assert [(row["name"], row["duty"]) for row in listed] == [("'=1+1", "20:00-08:00"), ("Anna", "always")]
    assert "s3cret" not in str(listed)
    run("contact", "remove", 2)
    assert len(run("contact", "list")) == 1


def test_a_daughter_is_one_person_in_one_circle_until_she_is_revoked(run, family, new_family, webhook):
    bea = new_family("Bea")
    run("contact", "add", "Carer", "--url", webhook.url("carer"), "--duty", "Mon-Fri 9-17")
    run(
        "contact", "add", "Anna", "--url", webhook.url("anna"), "--resident", family.resident, "--duty", "sat"
    )
    run("user", "add", "anna@example.org", "Anna", "--resident", family.resident)
    run("circle", "add", family.resident, 2, "--place", 1)
    assert [row["duty"] for row in run("contact", "list")] == ["mon,tue,wed,thu,fri 09:00-17:00", "sat"]

    def circle(resident):
        return [row["name"] for row in run("circle", "list", resident)]

    assert (circle(family.resident), circle(bea.resident)) == (["Anna", "Carer"], ["Carer"])
    run("circle", "set", 2, "everyone")
    run("circle", "remove", bea.resident, 1)
    assert circle(bea.resident) == ["Anna"]
    run("user", "revoke", "anna@example.org")
    assert [row["name"] for row in run("contact", "list")] == ["Carer"]
    run("resident", "move", bea.resident, "--home", family.home)


def test_a_team_keeps_its_homes_clock_until_told_otherwise(run, db):
    assert run("contact", "hours") == [{"timezone": "Europe/London", "digest_at": "08:00:00"}]
    run("contact", "hours", "--digest-at", "9")
    db.execute("UPDATE homes SET timezone = 'Europe/Paris'")
    assert run("contact", "hours") == [{"timezone": "Europe/Paris", "digest_at": "09:00:00"}]
    changed = run("contact", "hours", "--timezone", "asia/tokyo", "--digest-at", "7:30")
    assert changed == [{"timezone": "Asia/Tokyo", "digest_at": "07:30:00"}]


def test_a_test_alert_says_whether_it_left(run, family, webhook, notifier):
    run("alert", "test", family.contact("Anna", webhook.url("anna")))
    assert webhook.got("anna")[0]["title"] == "Hearthwatch: test alert"
    webhook.statuses["ben"] = 403
    with pytest.raises(InputError, match="answered 403"):
        run("alert", "test", family.contact("Ben", webhook.url("ben")))


def test_alerts_are_listed_acknowledged_and_resolved(run, family, noon):
    alert = family.alert(noon)
    run("alert", "acknowledge", alert, "--by", "Anna", "--note", "Calling")
    [row] = run("alert", "list")
    assert (row["resident"], row["state"], row["by"], row["note"]) == (
        "Ada",
        "acknowledged",
        "Anna",
        "Calling",
    )
    run("alert", "resolve", alert)
    assert run("alert", "list") == []
    assert len(run("alert", "list", "--all")) == 1


def test_a_resident_is_tuned_paused_and_resumed(run, family):
    assert {"setting": "up_by", "value": "09:30:00"} in run("alert", "tune", family.resident, "up_by=9:30")
    run("alert", "pause", family.resident, "--until", to_datetime(wall_clock()).date() + timedelta(3))
    run("alert", "resume", family.resident)
    with pytest.raises(InputError, match="is not paused"):
        run("alert", "resume", family.resident)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("alert resolve 99999999999999999999", "there is no alert"),
        ("alert test 7", "there is no contact 7"),
        ("alert tune 7", "there is no resident 7"),
        ("alert tune 1 up_by", "NAME=VALUE"),
        ("alert tune 1 up_by=25:00", "up_by"),
        ("contact remove 7", "there is no contact 7"),
        ("contact hours --digest-at 8pm", "must be a time of day"),
        ("contact hours --timezone Mars", "not a time zone"),
    ],
)
def test_a_mistake_is_named(run, words, cause):
    with pytest.raises(InputError, match=cause):
        run(*words.split())


def test_a_care_watch_is_paired_by_its_id_and_again_once_revoked(run, family):
    run("watch", "add", family.resident, "--device-id", "7000000001")
    with pytest.raises(InputError, match="paired already"):
        run("watch", "add", family.resident, "--device-id", "7000000001")
    run("watch", "revoke", run("watch", "list")[-1]["watch"])
    run("watch", "add", family.resident, "--device-id", "7000000001")
    assert [watch["device_id"] for watch in run("watch", "list")] == ["", "7000000001", "7000000001"]


def test_an_alert_gets_its_outcome_and_a_later_note(run, family):
    alert = family.alert(wall_clock())
    run("alert", "resolve", alert, "--outcome", "all_right")
    run("alert", "note", alert, "She was in the bath")
    [listed] = run("alert", "list", "--all")
    assert (listed["outcome"], listed["note"]) == ("all_right", "She was in the bath")


def test_a_contacts_morning_messages_are_chosen(run, db, family, webhook):
    anna = family.contact("Anna", webhook.url("anna"))
    run("contact", "mornings", anna, "--at", "10", "--no-weekly")
    assert read_choice(db, anna) == (True, False, time(10))
