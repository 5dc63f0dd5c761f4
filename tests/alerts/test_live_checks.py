"""Rounds of live checks on the database, and pauses."""

from datetime import date, time

import pytest

from hearthwatch.actions import tuning
from hearthwatch.actions.actor import operator
from hearthwatch.alerts import lifecycle, pauses
from hearthwatch.alerts.job_failures import note_outcome
from hearthwatch.alerts.live_checks import check_due
from hearthwatch.alerts.mass_silence import look_for_mass_silence
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.watchdog import read_watchdog
from hearthwatch.store.people.privacy import erase_resident

WRONG = ("1", "721", "-40", "45.5", "an hour", "1:30", "9" * 5000)


def check(family, now, unbroken_since=0):
    """The family's alerts after a round at `now`, oldest first."""
    family.beat(now, unbroken_since)
    look_for_mass_silence(family.db)
    assert check_due(family.db, now).failed == []
    return alerts.list_alerts(family.db, resident_id=family.resident)[::-1]


def summary(found):
    return [(alert.kind, alert.urgency, alert.state, alert.found_late) for alert in found]


def test_a_long_stay_has_one_alert_which_ends_when_the_resident_moves_on(db, family, noon):
    family.seen("bathroom", noon, noon + 30 * MINUTE)
    assert check(family, noon + 30 * MINUTE) == []
    for minutes in (61, 62, 90):
        family.seen("bathroom", noon, noon + minutes * MINUTE)
        found = check(family, noon + minutes * MINUTE)
        assert summary(found) == [("long_stay", "urgent", "open", False)]
    assert "bathroom" in found[0].message

    family.seen("kitchen", noon + 91 * MINUTE, noon + 2 * HOUR)
    assert summary(check(family, noon + 2 * HOUR)) == [("long_stay", "urgent", "resolved", False)]


def test_no_data_never_resolves_an_alert(family, noon):
    family.seen("bathroom", noon, noon + 61 * MINUTE)
    check(family, noon + 61 * MINUTE)
    assert summary(check(family, noon + DAY)) == [
        ("long_stay", "urgent", "open", False),
        ("silence", "urgent", "open", False),
    ]


def test_after_a_backlog_what_holds_is_urgent_and_what_is_over_is_found_late(db, family, noon):
    family.seen("bathroom", noon, noon)
    family.seen("kitchen", noon + 2 * HOUR, noon + 2 * HOUR)
    family.seen("bathroom", noon + 3 * HOUR, noon + 5 * HOUR)
    assert summary(check(family, noon + 5 * HOUR)) == [
        ("long_stay", "digest", "resolved", True),
        ("long_stay", "urgent", "open", False),
    ]
    assert db.execute("SELECT FROM deliveries").rowcount == 1


def test_our_outage_is_not_a_residents_silence(db, family, noon):
    family.seen("bathroom", noon, noon + MINUTE)
    family.beat(noon + MINUTE)
    check_due(db, noon + 6 * HOUR)  # the processor is down, so the heartbeat stands still
    assert check(family, noon + 6 * HOUR, unbroken_since=noon + 6 * HOUR) == []
    assert [alert.kind for alert in check(family, noon + 8 * HOUR, noon + 6 * HOUR)] == ["silence"]


def test_a_resident_whose_lane_is_gone_goes_by_the_oldest_beat(db, family, noon):
    family.seen("kitchen", noon, noon + MINUTE)
    db.execute("UPDATE resident_states SET lane = 3")
    assert [alert.kind for alert in check(family, noon + 13 * HOUR)] == ["silence"]


def test_a_recording_keeps_its_own_clock(new_family, noon):
    family = new_family(recorded=True)
    family.seen("bathroom", noon, noon + 2 * HOUR)
    [alert] = check(family, noon + 300 * DAY)
    assert (alert.kind, alert.raised_at, alert.due_at) == ("long_stay", noon + 55 * MINUTE, None)


@pytest.mark.parametrize(
    ("timezone", "kinds"), [("Europe/London", []), ("Pacific/Kiritimati", ["night_exit"])]
)
def test_night_is_the_homes_own(db, new_family, noon, timezone, kinds):
    family = new_family(timezone=timezone)
    family.seen("hall", noon, noon + 20 * MINUTE)
    db.execute("UPDATE resident_states SET presence = -2")
    assert [alert.kind for alert in check(family, noon + 20 * MINUTE)] == kinds


def test_only_those_who_are_due_are_checked(db, new_family, noon):
    bathing, cooking = new_family("Ada"), new_family("Bea")
    bathing.seen("bathroom", noon, noon + 5 * MINUTE)
    cooking.seen("kitchen", noon, noon + 5 * MINUTE)

    def checked_at(minutes):
        db.execute("UPDATE resident_states SET newest_at = from_millis(%s)", (noon + minutes * MINUTE,))
        bathing.beat(noon + minutes * MINUTE)
        return check_due(db, noon + minutes * MINUTE).done

    assert checked_at(5) == [bathing.resident, cooking.resident]
    assert checked_at(54) == []
    assert checked_at(55) == [bathing.resident]
    assert [alert.kind for alert in alerts.list_alerts(db)] == ["long_stay"]


def test_everyone_is_checked_again_when_the_servers_clock_is_put_back(db, family, noon):
    family.seen("kitchen", noon, noon + 5 * MINUTE)
    check(family, noon + 5 * MINUTE)
    db.execute("UPDATE heartbeats SET beat_at = beat_at - interval '1 hour'")
    assert [check_due(db, noon).done for _ in range(2)] == [[family.resident], []]


def test_a_broken_home_stops_nobody_else_and_its_own_team_is_told(db, new_family, noon):
    families = [new_family(name) for name in ("Ada", "Bea", "Cy")]
    for family in families:
        family.seen("bathroom", noon, noon + 2 * HOUR)
    db.execute("UPDATE homes SET timezone = 'Nowhere/Atall' WHERE id = %s", (families[1].home,))
    for now in (noon + 2 * HOUR - 2 * MINUTE, noon + 2 * HOUR - MINUTE):
        outcome = check_due(db, now)
        assert outcome.failed == [families[1].resident]
        note_outcome(db, "live", outcome, now)
    found = {(alert.resident_name, alert.kind) for alert in alerts.list_alerts(db)}
    assert found == {("Ada", "long_stay"), ("Bea", "unchecked"), ("Cy", "long_stay")}

    db.execute("UPDATE homes SET timezone = 'UTC'")
    assert {(alert.kind, alert.state) for alert in check(families[1], noon + 2 * HOUR)} == {
        ("unchecked", "resolved"),
        ("long_stay", "open"),
    }


def test_watches_that_fall_silent_together_raise_no_alerts_of_their_own(db, new_family, noon):
    *silent, heard = [new_family(f"Resident {number}") for number in range(7)]
    for family in silent:
        family.seen("bathroom", noon, noon + MINUTE)
    for hours in (1, 3):
        heard.seen("bathroom", noon, noon + hours * HOUR)
        check(heard, noon + hours * HOUR)
    assert read_watchdog(db).silent_together == 6
    assert [alert.resident_id for alert in alerts.list_alerts(db)] == [heard.resident]

    for family in silent[1:]:
        family.seen("kitchen", noon + 3 * HOUR, noon + 3 * HOUR + MINUTE)
        db.execute("UPDATE live_stays SET end_at = from_millis(%s)", (noon + MINUTE,))
    assert check(silent[0], noon + 3 * HOUR + MINUTE) == []
    assert read_watchdog(db).silent_together == 0
    for family in silent[1:]:
        family.seen("hall", noon + 4 * HOUR, noon + 5 * HOUR)
    assert [alert.kind for alert in check(silent[0], noon + 5 * HOUR)] == ["silence"]
    assert check(silent[1], noon + 5 * HOUR) == []


def test_after_twelve_hours_silence_is_an_alert_however_many_share_it(new_family, noon):
    families = [new_family(f"Resident {number}") for number in range(5)]
    for family in families:
        family.seen("kitchen", noon, noon + MINUTE)
    assert check(families[0], noon + 12 * HOUR) == []
    assert [alert.kind for alert in check(families[0], noon + 12 * HOUR + MINUTE)] == ["silence"]


def test_a_caregivers_limit_replaces_the_learned_one(db, family, noon):
    tuned = tuning.tune(
        db,
        operator(noon),
        family.resident,
        {"bathroom_minutes": "20", "up_by": "9:30", "muted": "Battery, not_up"},
    )
    assert (tuned.up_by, tuned.muted) == (time(9, 30), {"battery", "not_up"})
    family.seen("bathroom", noon, noon + 21 * MINUTE)
    [alert] = check(family, noon + 21 * MINUTE)
    assert alert.message.endswith("The limit set for them is 20 min.")
    tuned = tuning.tune(db, operator(noon), family.resident, {"bathroom_minutes": ""})
    assert (tuned.bathroom_minutes, tuned.up_by) == (None, time(9, 30))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"bath": "5"}, "no setting 'bath'"),
        *(({"stay_minutes": text}, "“stay_minutes” must be a whole number from 30 to 720") for text in WRONG),
        *(({"up_by": text}, "“up_by” must be a time of day") for text in ("soon", "25:00", "24:30", "7:5")),
        ({"muted": "battery noise"}, "'noise' cannot be muted: the kinds are .*long_stay, "),
        ({"muted": "silence"}, "^silence cannot be muted"),
        ({"night_from": "1", "night_until": "01:00"}, "^“night_until” is when the night begins"),
    ],
)
def test_a_wrong_setting_is_named(db, family, change, named):
    with pytest.raises(InputError, match=named):
        tuning.tune(db, operator(0), family.resident, change)


def test_a_pause_silences_the_rules_until_its_date_and_the_contacts_hear_of_both(
    db, family, webhook, deliver, noon
):
    family.contact("Anna", webhook.url("anna"))
    family.seen("bathroom", noon - 2 * HOUR, noon)
    check(family, noon)
    pauses.pause(db, family.resident, date(2026, 1, 20), "Ben", noon, "In hospital")
    assert [alert.state for alert in check(family, noon + 5 * DAY)] == ["resolved"]
    deliver(noon + 5 * DAY)
    assert len(check(family, noon + 6 * DAY)) == 1
    deliver(noon + 6 * DAY)
    paused, resumed = webhook.got("anna")
    assert "Ben paused monitoring until Tue 20 Jan 12:00" in paused["message"]
    assert resumed["title"] == "Monitored again: Ada"

    family.seen("bathroom", noon + 7 * DAY, noon + 7 * DAY + HOUR)
    db.execute("DELETE FROM live_stays")
    assert [alert.state for alert in check(family, noon + 7 * DAY + HOUR)] == ["resolved", "open"]


def test_a_pause_ends_early_only_once_the_resident_is_back_and_moving_about(db, family, noon):
    def move_about(start, moves):
        for move in range(moves + 1):
            at = start + move * 5 * MINUTE
            db.execute(
                "INSERT INTO stays VALUES (%s, from_millis(%s), from_millis(%s), %s)",
                (family.resident, at, at + 5 * MINUTE, move % 2),
            )
        family.seen("hall", at, at)
        check(family, at)
        return db.execute("SELECT closed FROM pauses").fetchone()[0]

    pauses.pause(db, family.resident, date(2026, 2, 1), "Ben", noon)
    assert not move_about(noon - 30 * MINUTE, 20)  # packing a bag
    assert not move_about(noon + 2 * DAY, 1)  # the watch is brought home
    assert move_about(noon + 3 * DAY, 4)


@pytest.mark.parametrize("until", [date(2026, 1, 13), date(2062, 1, 20), date.max])
def test_a_pause_must_end_within_a_year(db, family, noon, until):
    with pytest.raises(InputError, match="within a year"):
        pauses.pause(db, family.resident, until, "Ben", noon)


def test_withdrawing_consent_stops_alerts_until_it_is_given_again(db, family, webhook, deliver, noon):
    def decide(given, now):
        pauses.record_consent(db, family.resident, given=given, by="Ada", recorded_by="Ben", now=now)

    family.contact("Anna", webhook.url("anna"))
    family.seen("bathroom", noon - 2 * HOUR, noon)
    check(family, noon)
    decide(False, noon)
    with pytest.raises(InputError, match="no monitoring to pause"):
        pauses.pause(db, family.resident, date(2026, 1, 20), "Ben", noon)
    assert summary(check(family, noon + 9 * DAY)) == [("long_stay", "urgent", "resolved", False)]
    deliver(noon + 9 * DAY)
    assert [message["title"] for message in webhook.got("anna")] == ["No longer monitored: Ada"]

    decide(True, noon + 9 * DAY)
    assert len(check(family, noon + 9 * DAY + 30 * MINUTE)) == 1
    assert [alert.kind for alert in check(family, noon + 10 * DAY)] == ["long_stay", "silence"]


def test_a_pause_that_runs_out_does_not_undo_a_withdrawal(db, family, webhook, deliver, noon):
    family.contact("Anna", webhook.url("anna"))
    family.seen("kitchen", noon, noon)
    pauses.pause(db, family.resident, date(2026, 1, 20), "Ben", noon)
    pauses.record_consent(db, family.resident, given=False, by="Ada", recorded_by="Ben", now=noon + HOUR)
    assert check(family, noon + 9 * DAY) == check(family, noon + 10 * DAY) == []
    deliver(noon + 10 * DAY)
    assert [message["title"] for message in webhook.got("anna")] == ["No longer monitored: Ada"]


def test_erasure_leaves_nothing_of_a_residents_alerts(db, family, webhook, deliver, noon):
    family.contact("Anna", webhook.url("anna"))
    family.seen("bathroom", noon - 2 * HOUR, noon)
    [alert] = check(family, noon)
    deliver(noon)
    lifecycle.acknowledge(db, alert.id, "Anna", noon)
    pauses.pause(db, family.resident, date(2026, 1, 20), "Ben", noon)
    erase_resident(db, family.resident)
    for table in ("alerts", "alert_events", "alert_links", "deliveries", "pauses", "rhythms", "whereabouts"):
        assert db.execute(f"SELECT FROM {table}").rowcount == 0


@pytest.mark.parametrize("timezone", ["Asia/Calcutta", "europe/kiev", "US/Eastern"])
def test_a_home_is_checked_under_an_old_name_of_its_time_zone(new_family, noon, timezone):
    """Browsers give these names, which some builds of PostgreSQL do not know."""
    family = new_family(timezone=timezone)
    family.seen("bathroom", noon, noon + 2 * HOUR)
    assert [alert.kind for alert in check(family, noon + 2 * HOUR)] == ["long_stay"]
