import random
from contextlib import suppress
from datetime import datetime, time
from itertools import starmap

import pytest
from msgspec.structs import replace

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime, wall_clock
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.errors import InputError
from hearthwatch.localization.methods import METHODS
from hearthwatch.pipeline import transaction
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, Undecodable, process_batch
from hearthwatch.protocols.messages import Heartbeat, Scan
from hearthwatch.protocols.packing import unpack_scans
from hearthwatch.store.connection import connect
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import heartbeats, states, surveys
from hearthwatch.topic import compact
from tests.household import START, between, located, move_in, simulated

NOW = START + 10 * DAY


@pytest.fixture(params=["JSON", "packed"])
def process(request):
    """The same holds for messages as others produce them, and as the gateway does."""

    def carried(lane, message):
        with suppress(InputError):
            if request.param == "packed" and not isinstance(message, Undecodable):
                message = compact(message)
        return Arrival(lane, message)

    def process(db, arrivals, cache=None):
        process_batch(db, cache or ModelCache(), list(starmap(carried, arrivals)), NOW)

    return process


def scan_at(millis, **status):
    return Scan(to_datetime(millis), {"a": -50}, **status)


def reasons(db):
    return sorted(reason for (reason,) in db.execute("SELECT reason FROM set_aside"))


@pytest.fixture
def morning():
    model, scans = simulated()
    return model, between(scans, 7 * HOUR, 9 * HOUR)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(2))
def test_estimates_equal_locate_however_scans_are_batched_repeated_or_interrupted(process, db, method, seed):
    model, scans = simulated(method=method)
    scans, chance = between(scans, 7 * HOUR, 9 * HOUR), random.Random(seed)
    home = move_in(db).install(model)
    arrivals, done = home.arrivals(scans, per_upload=chance.choice([3, 70])), 0
    while done < len(arrivals):
        first, done = max(0, done - chance.randrange(4)), done + chance.randrange(1, 12)
        process(db, arrivals[first:done] + arrivals[first : first + 1])
    assert home.estimates() == located(model, scans)
    assert home.scan_times() == scans.times.tolist()


def test_a_late_scan_is_kept_without_an_estimate_and_rewrites_none(process, db, morning):
    model, scans = morning
    home = move_in(db).install(model)
    first, late, *rest = home.arrivals(scans)
    process(db, [first, *rest])
    before = home.estimates()
    process(db, [late, late])
    assert home.estimates() == before
    assert home.scan_times() == scans.times.tolist()


def test_two_watches_with_the_same_scan_time_are_both_kept(process, db):
    home = move_in(db)
    other, _ = watches.pair_watch(db, home.resident_id, START)
    process(db, [home.arrival([scan_at(START)]), home.arrival([scan_at(START)], watch=other)])
    assert home.scan_times() == [START, START]


@pytest.mark.parametrize(("wrong", "reason"), [(0, "before_pairing"), (START + DAY, "future")])
def test_a_wrong_clock_neither_blocks_later_scans_nor_passes_unnoticed(process, db, wrong, reason):
    home = move_in(db)
    bad = home.arrival([scan_at(wrong)], START)
    process(db, [bad, bad])
    assert (home.state("clock_error_s"), reasons(db)) == ((wrong - START) // SECOND, [reason])
    process(db, [home.arrival([scan_at(START + MINUTE)])])
    assert (home.scan_times(), home.state("clock_error_s")) == ([START + MINUTE], None)


def test_a_new_model_scores_the_scans_from_its_own_time_on(process, db, morning):
    old, scans = morning
    new, cache, switch = simulated(method="hmm")[0], ModelCache(), 8 * HOUR + 2 * SECOND
    home = move_in(db).install(old, now=START + 30 * DAY)
    db.execute("UPDATE models SET created_at = from_millis(%s)", (START + 7 * HOUR + 20 * MINUTE,))
    arrivals = home.arrivals(scans)
    process(db, arrivals[:10], cache)
    home.install(new, now=START + switch)
    process(db, arrivals[10:], cache)
    before, after = between(scans, 0, switch), between(scans, switch, DAY)
    assert home.estimates() == located(old, before) + located(new, after)


def test_a_room_keeps_its_number_whatever_its_place_in_the_model(process, db, morning):
    model, scans = morning
    home = move_in(db)
    for room in ("attic", *reversed(model.rooms)):
        households.ensure_room(db, home.home_id, room)
    process(db, home.install(model).arrivals(scans))
    stored = [room for (room,) in db.execute("SELECT room FROM live_estimates ORDER BY time")]
    names = (*model.rooms, "off_wrist", "away", "unknown")
    assert stored == [names[presence] for _, presence, _ in located(model, scans)]


def test_a_restart_during_a_stay_leaves_the_live_stays_as_they_were(process, db, morning):
    model, scans = morning
    steady, restarted = move_in(db).install(model), move_in(db).install(model)
    process(db, steady.arrivals(scans))
    for arrival in restarted.arrivals(scans, per_upload=37):
        process(db, [arrival])
    assert restarted.stays("live_stays") == steady.stays("live_stays") != []
    assert restarted.state("since") == steady.state("since")


def test_a_worker_that_lost_its_partition_cannot_overwrite_newer_state(
    process, db, database_url, morning, monkeypatch
):
    model, scans = morning
    home = move_in(db).install(model)
    arrivals, save = home.arrivals(scans), states.save

    def overtaken(connection, changed):
        monkeypatch.setattr(states, "save", save)
        with connect(database_url) as other:
            process(other, arrivals)
        save(connection, changed)

    monkeypatch.setattr(states, "save", overtaken)
    process(db, arrivals[:5])
    assert home.estimates() == located(model, scans)
    assert home.state("newest_at") == to_datetime(scans.times[-1])


def test_a_broken_model_stops_nobody_else_and_does_not_look_well(process, db, morning):
    model, scans = morning
    broken, sound = move_in(db).install(model), move_in(db).install(model)
    process(db, broken.arrivals(scans[:5]))
    db.execute("UPDATE models SET file = 'junk' WHERE home_id = %s", (broken.home_id,))
    process(db, broken.arrivals(scans[5:]) + sound.arrivals(scans))
    assert sound.estimates() == located(model, scans)
    assert broken.scan_times() == scans.times.tolist()
    assert (broken.state("presence"), broken.state("radio_changed")) == (None, True)


def test_a_message_that_cannot_be_used_is_set_aside_and_the_rest_are_stored(process, db):
    home, other = move_in(db), move_in(db)
    arrivals = [
        Arrival(0, Undecodable(home.resident_id, b"\xff\x00", "not JSON")),
        home.arrival([scan_at(START)], watch=other.watch_id),
        home.arrival([scan_at(START)], room="away"),
        home.arrival([replace(scan_at(START), rssi={"nul\0": -50})]),
        home.arrival([scan_at(START + 1)]),
    ]
    process(db, arrivals)
    assert reasons(db) == ["bad_survey", "undecodable", "undecodable", "wrong_watch"]
    assert (home.scan_times(), other.scan_times()) == ([START + 1], [])


@pytest.mark.parametrize("sent", ["0001-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00"])
def test_the_new_part_of_a_repeated_upload_is_kept_whole(process, db, sent):
    home, faint = move_in(db), Scan(to_datetime(START + 1), {"a": -99.7, "b": -100.3})
    process(db, [home.arrival([scan_at(START)])])
    process(db, [home.arrival([scan_at(START), faint], sent=datetime.fromisoformat(sent))])
    [(packed,)] = db.execute("SELECT scans FROM uploads WHERE first_at = %s", (faint.time,))
    assert sorted(unpack_scans(START + 1, packed).rssi[0]) == [-101, -99]


def test_damaged_packed_scans_are_set_aside_and_the_rest_are_stored(db):
    home = move_in(db)
    good = compact(home.arrival([scan_at(START), scan_at(START + 1)]).message)
    swapped = good.scans[:7] + good.scans[13:19] + good.scans[7:13] + good.scans[19:]
    damaged = [replace(good, scans=scans) for scans in (b"", good.scans[:-1], swapped)]
    process_batch(db, ModelCache(), [Arrival(0, each) for each in (*damaged, good)], NOW)
    assert (reasons(db), home.scan_times()) == (["undecodable"] * 3, [START, START + 1])


def test_a_failure_of_the_database_stores_nothing_and_sets_nothing_aside(process, db):
    home = move_in(db)
    db.execute("ALTER TABLE heartbeats RENAME TO gone")
    with pytest.raises(Exception, match="heartbeats"):
        process(db, [home.arrival([scan_at(START)]), Arrival(0, Heartbeat(1, to_datetime(START), 1))])
    assert (home.scan_times(), home.state("version"), reasons(db)) == ([], 0, [])


def test_impossible_readings_are_dropped_and_counted(process, db):
    home, before = move_in(db), transaction.DROPPED._value.get()
    readings = {"a": -3, "b": 0, "c": 127, "d": -100, "e": 100, "f": -104, "g": -50}
    process(db, [home.arrival([Scan(to_datetime(START), readings)], room="Kitchen ")])
    assert transaction.DROPPED._value.get() - before == 3
    survey = surveys.read_survey(db, home.home_id)
    assert (survey.rooms, sorted(survey.scans.rssi[0])) == (("kitchen",), [-104, -50])


def test_the_charging_room_and_hours_count_as_off_wrist_in_stays_but_not_in_estimates(process, db):
    model, scans = simulated()
    scans, home = between(scans, 30 * MINUTE, 50 * MINUTE), move_in(db).install(model)
    _, room, _ = located(model, scans)[-1]
    households.set_charging(db, home.resident_id, (room, time(23), time(1)))
    process(db, home.arrivals(scans))
    assert (home.state("presence"), home.estimates()) == (OFF_WRIST, located(model, scans))


def test_a_replacement_watch_does_not_inherit_the_old_battery(process, db):
    home = move_in(db)
    process(db, [home.arrival([scan_at(START, battery=0.25, charging=True)])])
    assert (home.state("battery"), home.state("charging")) == (0.25, True)
    process(db, [home.arrival([scan_at(START + MINUTE)])])
    assert (home.state("battery"), home.state("charging")) == (None, None)


def test_heartbeats_record_a_break_and_never_go_back(process, db):
    def beat(lane, after, lanes=2):
        process(db, [Arrival(lane, Heartbeat(1, to_datetime(START + after), lanes))])

    beat(0, 0)
    assert heartbeats.stored_until(db) == 0  # lane 1 has yet to beat
    for lane, after in ((1, 5 * SECOND), (0, 10 * SECOND), (0, 0), (1, 10 * MINUTE)):
        beat(lane, after)
    assert heartbeats.stored_until(db) == START + 10 * SECOND
    since = db.execute("SELECT to_millis(unbroken_since) FROM heartbeats ORDER BY lane").fetchall()
    assert since == [(START,), (START + 10 * MINUTE,)]
    beat(0, HOUR, lanes=1)
    assert heartbeats.stored_until(db) == START + HOUR


def test_a_server_clock_that_is_put_back_leaves_no_heartbeat_in_the_future(db):
    now = wall_clock()
    heartbeats.record(db, [(0, now + DAY, 1)])
    heartbeats.record(db, [(0, now, 1)])
    assert heartbeats.stored_until(db) == now
