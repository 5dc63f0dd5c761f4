"""What the live rules held under schema 10 carries over: open alerts, learned limits and tuning."""

import pytest

from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.rhythm.places import IN_KITCHEN
from hearthwatch.rhythm.profile import PROFILE, general_profile
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import migrate

NOON = 20_000 * DAY + 12 * HOUR
BATHROOM, KITCHEN = range(2)

HOUSEHOLD = """
    INSERT INTO teams (name) VALUES ('Team');
    INSERT INTO homes (team_id, name, timezone) VALUES (1, 'Home', 'UTC');
    INSERT INTO rooms VALUES (1, 0, 'bathroom', 'bathroom'), (1, 1, 'kitchen', 'kitchen');
    INSERT INTO residents (home_id, name) VALUES (1, 'Ada');
    INSERT INTO heartbeats VALUES (0, 1, 'epoch', 'epoch');
"""


@pytest.fixture
def db(new_database):
    with new_database(migrated=False) as url, connect(url) as db:
        migrate(db, up_to=10)
        db.execute(HOUSEHOLD)
        yield db


def seen(db, room, since, minutes, battery=0.8):
    db.execute(
        "UPDATE resident_states SET presence = %s, since = from_millis(%s), newest_at = from_millis(%s),"
        " cadence_ms = 60000, battery = %s",
        (room, NOON + since * MINUTE, NOON + minutes * MINUTE, battery),
    )


def was_raised(db, kind, urgency, minutes):
    db.execute(
        "INSERT INTO alerts (team_id, resident_id, kind, urgency, message, began_at, raised_at)"
        " SELECT 1, 1, %s, %s, 'As it was said.', at, at FROM from_millis(%s) AS at",
        (kind, urgency, NOON + minutes * MINUTE),
    )


def check(db, minutes):
    migrate(db)
    db.execute("UPDATE heartbeats SET beat_at = from_millis(%s)", (NOON + minutes * MINUTE,))
    ask_for_checks(db, [(1, None)])
    assert check_due(db, NOON + minutes * MINUTE).failed == []
    return [(alert.id, alert.kind, alert.state) for alert in alerts.list_alerts(db)[::-1]]


def test_open_alerts_are_neither_lost_nor_raised_again_and_end_when_they_are_over(db):
    seen(db, BATHROOM, 0, 70, battery=0.2)  # it was lower, and has not been charged
    for alert in (("battery", "digest", 10), ("long_stay", "urgent", 55), ("silence", "urgent", 125)):
        was_raised(db, *alert)
    assert check(db, 130) == [(1, "battery", "open"), (2, "long_stay", "open"), (3, "silence", "open")]
    assert alerts.find_alert(db, 2).message.startswith("In the bathroom for 1 h 10 min, since 12:00")
    seen(db, KITCHEN, 131, 140)
    assert [state for *_, state in check(db, 140)] == ["resolved"] * 3


def test_an_alert_stands_although_the_general_limits_have_been_eased(db):
    seen(db, KITCHEN, 0, 365)
    was_raised(db, "long_stay", "urgent", 360)
    assert check(db, 365) == [(1, "long_stay", "open")]


def test_a_silence_that_began_before_the_upgrade_is_raised(db):
    seen(db, KITCHEN, 0, 5)
    assert check(db, 245) == [(1, "silence", "open")]


def test_learned_limits_and_tuning_still_hold(db):
    profile = general_profile()
    profile["limit"][IN_KITCHEN] = 20  # steps of five minutes
    stored = profile.tobytes()[: PROFILE.fields["home_by"][1]]
    db.execute("""UPDATE rhythms SET profile = %s, tuning = '{"muted": ["battery"]}'""", (stored,))
    seen(db, KITCHEN, 0, 99, battery=0.1)
    assert check(db, 99) == []
    seen(db, KITCHEN, 0, 100, battery=0.1)
    assert check(db, 100) == [(1, "long_stay", "open")]
