import threading
from dataclasses import replace
from datetime import date

import pytest

from hearthwatch.alerts import lifecycle, pauses
from hearthwatch.alerts.calls import correct_place, hear_alarm
from hearthwatch.alerts.escalation import ESCALATE_AFTER
from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.alarms import Alarm, Meaning, Trial
from hearthwatch.domain.positions import Fix, Position
from hearthwatch.services.notifier import run
from hearthwatch.store.alerts import alarms, alerts, outbox
from hearthwatch.store.people import care_watches, privacy
from hearthwatch.text.notifications import alert_message, spoken_message
from tests.family import NOON
from tests.waiting import eventually

PARK = Position(51.5, -0.25)


@pytest.fixture
def press(db, family):
    def press(at=NOON, codes=("16",), **more):
        alarm = Alarm(family.watch, at, at, f"at {at}", 10 * MINUTE, frozenset(codes))
        return hear_alarm(db, replace(alarm, **more), at)

    return press


@pytest.fixture
def two_contacts(family, webhook):
    return [family.contact(name, webhook.url(name)) for name in ("anna", "ben")]


def seen(db, family, room, time):
    query = "UPDATE resident_states SET presence = %s, newest_at = from_millis(%s) WHERE resident_id = %s"
    db.execute(query, (family.room(room), time, family.resident))


def test_a_call_goes_to_all_on_duty_at_once_and_again_until_answered(press, two_contacts, deliver, webhook):
    press()
    deliver(NOON)
    assert sorted(webhook.paths()) == ["anna", "ben"]
    assert "pressed the help button. Where they are is not known." in webhook.got("ben")[0]["message"]
    deliver(NOON + ESCALATE_AFTER)
    assert sorted(webhook.paths()) == ["anna", "anna", "ben", "ben"]


def test_a_call_goes_ahead_of_the_contacts_other_alerts(db, family, press, two_contacts):
    family.alert(NOON - SECOND)
    press()
    leased = outbox.lease(db, NOON, NOON + MINUTE, (), 10, 0)
    assert {alerts.find_alert(db, delivery.alert_id).kind for delivery in leased} == {"help"}


def test_a_call_wakes_the_notifier(settings, press, two_contacts, webhook, monkeypatch):
    monkeypatch.setattr(run, "COURIER_SECONDS", 600)
    stop = threading.Event()
    notifier = run.Notifier(settings, stop, lambda: NOON)
    threading.Thread(target=notifier.run, args=(settings.database_url,), daemon=True).start()
    try:
        eventually(lambda: run.LAST_ROUND._value.get() == NOON / 1000)
        press()
        eventually(lambda: any("help button" in body["message"] for body in webhook.got("anna")), 60)
    finally:
        stop.set()


def test_a_resend_raises_nothing_even_after_an_answer(db, press):
    press()
    [alert] = alerts.list_alerts(db)
    lifecycle.resolve(db, alert.id, "Anna", NOON + MINUTE)
    assert press(NOON + 2 * MINUTE, identity=f"at {NOON}") is Meaning.BUTTON
    assert [alert.state for alert in alerts.list_alerts(db)] == ["resolved"]
    press(NOON + HOUR, identity=f"at {NOON}")  # no resend comes so late: the watch's clock stands
    assert [alert.state for alert in alerts.list_alerts(db)] == ["open", "resolved"]


def test_a_new_press_joins_an_open_alert_and_is_heard_after_any_answer(
    db, press, two_contacts, deliver, webhook
):
    def told_after_press(at):
        webhook.requests.clear()
        press(at)
        deliver(at)
        return len(webhook.requests)

    assert [told_after_press(NOON), told_after_press(NOON + 1)] == [2, 0]
    [alert] = alerts.list_alerts(db)
    lifecycle.acknowledge(db, alert.id, "Anna", NOON + 2)
    assert told_after_press(NOON + 3) == 2
    assert [alert.state for alert in alerts.list_alerts(db)] == ["open"]
    lifecycle.resolve(db, alert.id, "Anna", NOON + 4)
    assert told_after_press(NOON - HOUR) == 2  # even if our own clock has been set back


def test_a_fall_is_an_alert_of_its_own(db, press):
    press()
    press(NOON + 1, codes=["21"])
    assert [alert.kind for alert in alerts.list_alerts(db)] == ["fall", "help"]


def test_a_pause_neither_silences_nor_ends_a_call(db, family, press):
    press()
    pauses.pause(db, family.resident, date(2026, 2, 1), "Anna", NOON + 1)
    press(NOON + 2, codes=["21"])
    assert [(alert.state, alert.due_at is not None) for alert in alerts.list_alerts(db)] == [
        ("open", True)
    ] * 2


def test_the_message_dates_an_old_room_and_a_late_alarm(db, family, press):
    seen(db, family, "kitchen", NOON - HOUR)
    press(time=NOON - 30 * MINUTE, position=PARK)
    assert alerts.list_alerts(db)[0].message == (
        "They pressed the help button. That was Wed 14 Jan 11:30, by the watch."
        f" Last seen in the kitchen, Wed 14 Jan 11:00. On the map: {PARK.map_link}"
    )


def test_a_map_link_is_not_read_aloud(db, press):
    press(position=PARK)
    spoken = spoken_message(alert_message(alerts.list_alerts(db)[0], "https://care.test/a/1", NOON))
    assert "help button" in spoken.body
    assert "http" not in spoken.body


def test_a_better_place_is_sent_on_but_not_for_ever(db, family, press, two_contacts, deliver, webhook):
    seen(db, family, "kitchen", NOON - MINUTE)
    press()
    deliver(NOON)
    for room, fix in [
        ("kitchen", None),
        ("bathroom", None),
        ("bathroom", Fix(NOON, PARK)),
        ("bedroom", None),
    ]:
        seen(db, family, room, NOON)
        correct_place(db, family.resident, fix, NOON, NOON + SECOND)
        deliver(NOON + SECOND)
    first, second, third = (body["message"] for body in webhook.got("anna"))
    assert ("kitchen" in first, "bathroom" in second, PARK.map_link in third) == (True, True, True)


def test_a_position_is_kept_only_while_missing_and_goes_with_an_erasure(db, family):
    def kept_after_fix(at):
        alarms.keep_fixes_of_missing(db, [(family.resident, Fix(at, PARK))])
        return db.execute("SELECT FROM positions").rowcount

    family.alert(NOON)
    assert kept_after_fix(NOON) == 0
    alert_id = lifecycle.raise_alert(db, family.resident, "night_exit", "urgent", "Out.", NOON, NOON)
    assert [kept_after_fix(NOON - 1), kept_after_fix(NOON + 1)] == [0, 1]
    lifecycle.resolve(db, alert_id, "Anna", NOON + 2)
    assert kept_after_fix(NOON + 3) == 1
    privacy.erase_resident(db, family.resident)
    assert kept_after_fix(NOON + 4) == 0


def test_trials_call_nobody_and_teach_what_this_watch_means(db, family, press):
    care_watches.set_trial(db, family.watch, Trial.BUTTON, NOON + MINUTE)
    press(codes=["18"])
    care_watches.set_trial(db, family.watch, Trial.TAKEN_OFF, NOON + MINUTE)
    press(codes=["18"])  # sent again, and so no answer to the second trial
    press(NOON + 1, codes=["22"])
    assert press(NOON + 2, codes=["22"]) is Meaning.TAKEN_OFF
    assert alerts.list_alerts(db) == []
    assert press(NOON + 3, codes=["18"]) is Meaning.BUTTON
    assert len(alerts.list_alerts(db)) == 1


@pytest.mark.parametrize(
    ("trial", "codes", "after"),
    [
        (Trial.BUTTON, ["21"], 0),
        (Trial.TAKEN_OFF, ["16"], 0),
        (Trial.TAKEN_OFF, ["21"], 0),
        (Trial.BUTTON, ["16"], HOUR),
    ],
)
def test_an_alarm_that_a_trial_did_not_ask_for_is_real(db, family, press, trial, codes, after):
    care_watches.set_trial(db, family.watch, trial, NOON + MINUTE)
    press(NOON + after, codes)
    assert len(alerts.list_alerts(db)) == 1
