import random

import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.protocols.messages import Scan
from hearthwatch.topic import compact
from tests.household import START, between, located, move_in, simulated

NOW = START + 10 * DAY
REST = START + HOUR  # the resident is in bed, and the scans stop


def deliver(db, arrivals):
    process_batch(db, ModelCache(), [Arrival(0, compact(each.message)) for each in arrivals], NOW)
    settle_due(db, ModelCache(), NOW, hurry=True)


def sign(home, minute, **status):
    return home.arrival([Scan(to_datetime(REST + minute * MINUTE), **status)])


@pytest.fixture
def scans():
    return between(simulated()[1], 50 * MINUTE, HOUR)


@pytest.fixture
def home(db, scans):
    home = move_in(db).install(simulated()[0])
    deliver(db, home.arrivals(scans))
    return home


@pytest.mark.parametrize("minutes_apart", [1, 8, 20])
def test_heartbeats_continue_the_stay_and_are_never_scored(db, home, scans, minutes_apart):
    [(start, _, room)], since = home.stays(), home.state("since")
    deliver(db, [sign(home, minute) for minute in range(minutes_apart, 241, minutes_apart)])
    assert home.stays() == [(start, REST + 4 * HOUR + SECOND, room)]
    assert (home.state("presence"), home.state("since")) == (room, since)
    assert to_millis(home.state("newest_at")) == REST + 4 * HOUR
    assert to_millis(home.state("located_at")) == scans.times[-1]
    assert home.estimates() == located(simulated()[0], scans)


def test_a_watch_that_says_nothing_does_not_continue_the_stay(db, home):
    [(start, _, room)] = home.stays()
    deliver(db, [sign(home, minute) for minute in (5, 10, 120, 125)])
    assert home.stays() == [
        (start, REST + 10 * MINUTE + SECOND, room),
        (REST + 2 * HOUR, REST + 125 * MINUTE + SECOND, room),
    ]


def test_a_sign_of_life_before_any_scan_claims_no_place(db):
    home = move_in(db).install(simulated()[0])
    deliver(db, [sign(home, 0), sign(home, 5)])
    assert (home.stays(), home.state("presence"), home.state("located_at")) == ([], None, None)
    assert to_millis(home.state("newest_at")) == REST + 5 * MINUTE


@pytest.mark.parametrize("rssi", [None, {"02:00:00:00:00:01": -50}], ids=["a sign of life", "a scan"])
def test_a_watch_put_back_on_before_the_survey_is_no_longer_off_the_wrist(db, rssi):
    home, heard = move_in(db), {"rssi": rssi} if rssi else {}
    deliver(db, [sign(home, 0, worn=False)])
    assert home.state("presence") == OFF_WRIST
    for later in (sign(home, 1, worn=True, **heard), sign(home, 2, **heard), sign(home, 3)):
        deliver(db, [later])
        assert (home.state("presence"), home.state("since")) == (None, None)
    deliver(db, [sign(home, 4, worn=False)])
    assert (home.state("presence"), to_millis(home.state("since"))) == (OFF_WRIST, REST + 4 * MINUTE)


@pytest.mark.parametrize("seed", range(3))
def test_settled_stays_do_not_depend_on_the_order_of_arrival(db, seed):
    model, scans = simulated()
    scans, chance = between(scans, HOUR, 11 * HOUR), random.Random(seed)
    moving, found = scans[scans.times // (10 * MINUTE) % 5 == 0], []
    for shuffled in (False, True):
        home = move_in(db).install(model)
        signs = [sign(home, m + 0.5, battery=min(m, 300) / 300, steps=m // 200) for m in range(0, 600, 7)]
        arrivals = sorted(home.arrivals(moving) + signs, key=lambda each: each.message.received)
        if shuffled:
            chance.shuffle(arrivals)
        for start in range(0, len(arrivals), 20 if shuffled else 200):
            deliver(db, arrivals[start : start + (20 if shuffled else 200)])
        found.append(home.stays())
    assert found[0] == found[1]
    assert len(found[0]) > 3


def test_a_report_that_a_heartbeat_overtook_still_moves_the_resident(db, home, scans):
    model, all_scans = simulated()
    later, bedroom = between(all_scans, HOUR, 12 * HOUR), home.state("presence")
    rooms = [room for _, room, _ in located(model, later)]
    later = later[: next(i for i in range(50, len(rooms)) if bedroom not in rooms[i - 50 : i])]
    deliver(db, [sign(home, 700), *home.arrivals(later)])
    assert home.state("presence") == home.estimates()[-1][1] != bedroom
    assert len(home.estimates()) == len(scans) + len(later)
    assert to_millis(home.state("newest_at")) == to_millis(home.state("since")) == REST + 700 * MINUTE


@pytest.mark.parametrize(
    ("off", "on"),
    [
        ({"worn": False}, {"worn": True}),
        ({"charging": True}, {"charging": False}),
        ({"worn": False}, {"steps": 9}),
    ],
)
def test_a_watch_is_off_the_wrist_until_it_shows_otherwise(db, home, off, on):
    [(start, _, room)] = home.stays()
    deliver(db, [sign(home, 6, steps=1), sign(home, 5, **off), sign(home, 10)])
    assert home.state("presence") == OFF_WRIST
    deliver(db, [sign(home, 15, **on)])
    assert home.state("presence") == room
    taken_off, put_on = REST + 5 * MINUTE, REST + 15 * MINUTE
    assert home.stays() == [
        (start, taken_off, room),
        (taken_off, put_on, OFF_WRIST),
        (put_on, put_on + SECOND, room),
    ]


@pytest.mark.parametrize(
    ("per_cents", "said", "off_wrist"),
    [
        ([50, 55, 60, 59, 59], {}, [0, 1, 1, 0, 0]),
        ([50, 52, 50, 53, 51], {}, [0, 0, 0, 0, 0]),
        ([50, 55, 55, 55, 55, 55, 55], {}, [0, 1, 1, 1, 1, 1, 0]),
        ([90, 100, 100, 100, 100, 100, 100, 99], {}, [0, 1, 1, 1, 1, 1, 1, 0]),
        ([50, 55, 60], {"charging": False}, [0, 0, 0]),
    ],
)
def test_a_rising_battery_means_charging_for_a_watch_that_does_not_say(db, home, per_cents, said, off_wrist):
    deliver(db, [home.arrival([Scan(to_datetime(REST), {"a": -50})])])  # whose scans have stopped saying
    found = []
    for step, per_cent in enumerate(per_cents, start=1):
        deliver(db, [sign(home, 5 * step, battery=per_cent / 100, **said)])
        found.append(home.state("presence") == OFF_WRIST)
        assert home.stays()[-1][2] == home.state("presence")
    assert found == off_wrist


def test_steps_are_dated_when_their_count_rises_even_across_a_reset(db, home):
    stepped = []
    for minute, steps in enumerate([100, 100, 130, None, 0, 0, 20, 5], start=1):
        deliver(db, [sign(home, minute, steps=steps)])
        stepped.append((at := home.state("stepped_at")) and (to_millis(at) - REST) // MINUTE)
    assert stepped == [None, None, 3, 3, 3, 3, 7, 8]
