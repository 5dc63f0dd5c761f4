"""Watches whose clocks are wrong, from their uploads to the alerts."""

import pytest

from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import DAY, HOUR, MINUTE, to_datetime
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import process_batch
from hearthwatch.protocols.messages import Scan
from hearthwatch.store.alerts import alerts
from hearthwatch.store.scans import heartbeats
from tests.household import START, move_in

MORNING = START + 9 * HOUR
EVERY = 10 * MINUTE


def send(home, start, end, slow):
    """Uploads and rounds between these times of ours. `slow` is the clock's error, or gives it for a time."""
    for now in range(start, end + 1, EVERY):
        taken = now - (slow(now) if callable(slow) else slow)
        scan = Scan(time=to_datetime(taken), rssi={"aa:bb:cc:00:00:01": -50})
        process_batch(home.db, ModelCache(), [home.arrival([scan], now)], now)
        found = check(home.db, now)
    return found


def check(db, now):
    """The unresolved alerts after a round, oldest first. The platform has never been down."""
    heartbeats.record(db, [(0, MORNING - DAY, 1)])
    db.execute("UPDATE heartbeats SET beat_at = from_millis(%s)", (now,))
    assert check_due(db, now).failed == []
    return [(alert.kind, alert.urgency) for alert in alerts.list_alerts(db, unresolved=True)[::-1]]


@pytest.mark.parametrize(
    ("slow", "urgency"), [(10 * MINUTE, "digest"), (5 * HOUR, "urgent"), (DAY, "urgent")]
)
def test_a_slow_clock_is_reported_and_neither_makes_a_silence_nor_hides_one(db, slow, urgency):
    home, last = move_in(db), MORNING + HOUR
    assert send(home, MORNING, last, slow) == [("clock", urgency)]
    assert check(db, last + 4 * HOUR - MINUTE) == [("clock", urgency)]
    assert check(db, last + 4 * HOUR) == [("clock", urgency), ("silence", "urgent")]
    assert send(home, last + 5 * HOUR, last + 5 * HOUR, 0) == []


def test_a_watch_that_falls_far_behind_becomes_urgent(db):
    home = move_in(db)
    assert send(home, MORNING, MORNING + HOUR, 10 * MINUTE) == [("clock", "digest")]
    assert send(home, MORNING + 2 * HOUR, MORNING + 3 * HOUR, 40 * MINUTE) == [("clock", "urgent")]


def test_a_backlog_that_is_catching_up_is_no_slow_clock(db):
    send(move_in(db), MORNING, MORNING + 2 * HOUR, lambda now: 2 * (MORNING + 2 * HOUR - now))
    assert alerts.list_alerts(db) == []


@pytest.mark.parametrize("jump", [-HOUR, 9 * HOUR])
def test_a_clock_whose_scans_cannot_be_used_is_named_in_the_silence(db, jump):
    home = move_in(db)
    send(home, MORNING, MORNING, 0)
    assert send(home, MORNING + 4 * HOUR, MORNING + 4 * HOUR, jump) == [("silence", "urgent")]
    assert alerts.list_alerts(db)[0].message.endswith("no usable scan: check its Wi-Fi and its clock.")
