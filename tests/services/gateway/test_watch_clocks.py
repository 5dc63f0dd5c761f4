"""Watches whose clocks are wrong, or whose radios are stuck."""

from datetime import datetime

import numpy as np
import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.scans import NOT_HEARD, Scans
from hearthwatch.store.people import watches
from tests.household import START, between, located, located_stays, move_in, simulated

MODEL, SCANS = simulated()
BEFORE, AFTER = between(SCANS, 7 * HOUR, 8 * HOUR), between(SCANS, 8 * HOUR, 8 * HOUR + 30 * MINUTE)
BOTH = between(SCANS, 7 * HOUR, 8 * HOUR + 30 * MINUTE)


@pytest.fixture
def home(running):
    return move_in(running.db).install(MODEL)


def set_aside(home):
    return {
        reason
        for (reason,) in home.db.execute(
            "SELECT reason FROM set_aside WHERE resident_id = %s", (home.resident_id,)
        )
    }


@pytest.mark.parametrize("ahead", [-START, -3 * HOUR, -HOUR, 9 * HOUR])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_times_are_corrected_from_sent_and_a_repeat_changes_nothing(running, home, ahead, from_the_start):
    bodies = running.send(home.token, BEFORE, 100, ahead * from_the_start, says_sent=True)
    bodies += running.send(home.token, AFTER, 50, ahead, says_sent=True)
    for body in bodies:  # as it was, and then with the time of its second sending
        running.now += 7 * MINUTE + 123
        running.post(home.token, body)
        answer = running.post(home.token, body | {"sent": to_datetime(running.now + ahead).isoformat()})
        assert answer.json()["set_aside"] == 0
    running.settle()
    assert home.scan_times() == BOTH.times.tolist()
    assert (home.estimates(), home.stays()) == (located(MODEL, BOTH), located_stays(MODEL, BOTH))
    assert (home.state("clock_error_s"), set_aside(home)) == (0, set())


def test_a_backlog_from_before_the_clock_was_set_right_keeps_its_times(running, home):
    running.send(home.token, BEFORE, 100, -3 * HOUR, says_sent=True)
    other = move_in(running.db)
    [unsent] = running.send(other.token, AFTER[:100], 100, -3 * HOUR)
    [fresh] = running.send(other.token, AFTER[100:], 50, says_sent=True)
    running.post(home.token, fresh | {"scans": unsent["scans"] + fresh["scans"]})
    assert home.scan_times() == BOTH.times.tolist()


@pytest.mark.parametrize("wrong_by", [-START, 3 * HOUR])
def test_a_wrong_sent_does_not_move_scans_that_are_on_time(running, home, wrong_by):
    for body in running.send(move_in(running.db).token, BEFORE, 50):
        running.now = to_millis(datetime.fromisoformat(body["scans"][-1]["time"]))
        running.post(home.token, body | {"sent": to_datetime(running.now + wrong_by).isoformat()})
    assert home.scan_times() == BEFORE.times.tolist()


def test_a_find3_scanners_clock_is_corrected_and_its_empty_scans_are_no_sign_of_life(running, home):
    for minute, wifi in [(0, {"a": -50}), (1, {"a": -51}), (20, {}), (60, {})]:
        running.now = START + minute * MINUTE
        running.post("", {"f": home.token, "t": running.now + DAY, "s": {"wifi": wifi}}, "/data")
    assert to_millis(home.state("newest_at")) == START + MINUTE
    assert to_millis(home.state("stuck_since")) == START + 20 * MINUTE


def test_bodies_that_waited_with_their_first_sent_are_no_slow_clock(running, home):
    running.send(home.token, BEFORE, 100, says_sent=True)
    for body in running.send(move_in(running.db).token, AFTER, says_sent=True):
        running.now += SECOND
        running.post(home.token, body)
    assert (home.scan_times(), home.state("clock_error_s") > -300) == (BOTH.times.tolist(), True)


def test_a_clock_that_stood_still_while_its_watch_was_off_is_corrected_from_its_second_upload(running, home):
    running.send(home.token, BEFORE, 100, says_sent=True)
    later = between(SCANS, 10 * HOUR, 10 * HOUR + 3 * MINUTE)
    running.send(home.token, later, ahead=-2 * HOUR, says_sent=True)
    assert (home.scan_times()[-10:], home.state("clock_error_s")) == (later.times[5:].tolist(), 0)


@pytest.mark.parametrize(
    ("ahead", "per_upload", "reason"),
    [
        (-START, 50, "before_pairing"),
        (DAY, 50, "future"),
        (-HOUR, 150, "put_back"),
        (-HOUR - 17_321, 5, "put_back"),
    ],
)
def test_without_sent_a_wrong_clock_spoils_no_stay_and_is_told(running, home, ahead, per_upload, reason):
    running.send(home.token, BEFORE, 100)
    running.send(home.token, AFTER[: 3 * per_upload], per_upload, ahead)
    running.settle()
    assert (home.scan_times(), home.stays()) == (BEFORE.times.tolist(), located_stays(MODEL, BEFORE))
    assert (set_aside(home), abs(home.state("clock_error_s") - ahead // SECOND) <= 1) == ({reason}, True)


def test_a_wrong_clock_is_forgotten_with_its_watch(running, home):
    running.send(home.token, BEFORE, 300, DAY)
    assert home.state("clock_error_s") > 300
    running.send(watches.pair_watch(running.db, home.resident_id, START)[1], AFTER, 150)
    assert home.state("clock_error_s") is None


@pytest.mark.parametrize("empty", [False, True])
def test_a_stuck_radio_is_no_evidence_of_place_or_cadence(running, home, empty):
    running.send(home.token, BEFORE, 100)
    room, times = home.state("presence"), START + 8 * HOUR + np.arange(0, 6 * HOUR, 20 * SECOND)
    cached = np.full_like(BEFORE.rssi[-1], NOT_HEARD) if empty else BEFORE.rssi[-1]
    running.send(
        home.token, Scans(times, SCANS.access_points, np.tile(cached, (len(times), 1)), times < 0), 360
    )
    running.settle()
    last = BEFORE.times[-1] if empty else START + 8 * HOUR + 10 * MINUTE - 20 * SECOND
    assert (to_millis(home.state("newest_at")), home.stays()[-1][1]) == (last, last + SECOND)
    assert (to_millis(home.state("stuck_since")), home.state("presence")) == (times[0], room)
    assert (home.state("cadence_ms"), home.state("radio_changed")) == (MINUTE, False)
    running.send(home.token, between(SCANS, 14 * HOUR, 14 * HOUR + MINUTE))
    assert home.state("stuck_since") is None


def test_a_throttled_phones_copies_do_not_pass_for_its_cadence(running, home):
    minutes = np.arange(240)
    real = between(SCANS, 7 * HOUR, 11 * HOUR)[minutes // 30 * 150]
    running.send(
        home.token,
        Scans(START + 7 * HOUR + minutes * MINUTE, real.access_points, real.rssi, real.off_wrist),
        60,
    )
    assert home.state("cadence_ms") == 30 * MINUTE
