"""A resident with two active watches, one of which lies on the sofa."""

import json

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.presence import OFF_WRIST
from hearthwatch.domain.stays import Stays
from hearthwatch.simulator import simulate_home, simulate_scans, simulate_uploads
from hearthwatch.store.people import watches
from tests.household import START, located_stays, move_in, simulated

HOME, MODEL = simulate_home(0, access_points=10), simulated()[0]


def scans_in(*stays, seed=0, after=0):
    """Each stay is a room and its minutes."""
    ends = START + after + np.cumsum([minutes * MINUTE for _, minutes in stays])
    rooms = np.array([HOME.rooms.index(room) for room, _ in stays], np.int16)
    scans = simulate_scans(HOME, Stays(np.r_[START + after, ends[:-1]], ends, rooms), seed=seed)
    scans.times[:] += seed * 20 * SECOND
    return scans


def send_both(running, *watches):
    uploads = [
        (sent, token, body)
        for token, scans in watches
        for sent, body in simulate_uploads(scans, scans_per_upload=10)
    ]
    for count, (running.now, token, body) in enumerate(sorted(uploads)):
        running.post(token, json.loads(body))
        if count % 9 == 0:
            running.settle()
    running.settle()


def rooms_since(stays, start):
    return [MODEL.rooms[room] for _, end, room in stays if end > start]


@pytest.fixture
def pair(running):
    home = move_in(running.db).install(MODEL)
    return home, (home.watch_id, home.token), watches.pair_watch(running.db, home.resident_id, START)


@pytest.mark.parametrize("worn_is_older", [True, False])
def test_the_watch_that_moves_is_followed_even_through_a_long_stay(running, pair, worn_is_older):
    home, *both = pair
    (worn_id, worn), (_, spare) = both if worn_is_older else both[::-1]
    moving = scans_in(("bathroom", 6), ("kitchen", 14), ("bathroom", 50))
    send_both(running, (worn, moving), (spare, scans_in(("living room", 70), seed=1)))
    assert (home.state("followed_watch_id"), MODEL.rooms[home.state("presence")]) == (worn_id, "bathroom")
    alone = rooms_since(located_stays(MODEL, moving), START + 12 * MINUTE)
    assert rooms_since(home.stays(), START + 12 * MINUTE) == alone
    assert "living room" not in rooms_since(home.stays("live_stays"), START + 12 * MINUTE)


def test_the_sofas_watch_does_not_stand_in_for_one_that_went_out_until_that_is_revoked(running, pair):
    home, (_, spare), (worn_id, worn) = pair
    moving = scans_in(("bathroom", 6), ("kitchen", 14))
    send_both(running, (worn, moving), (spare, scans_in(("living room", 60), seed=1)))
    assert home.stays()[-1][1] == moving.times[-1] + SECOND
    watches.revoke_watch(running.db, worn_id, START + HOUR)
    send_both(running, (spare, scans_in(("living room", 10), seed=1, after=HOUR)))
    assert MODEL.rooms[home.state("presence")] == "living room"


def test_two_watches_that_take_turns_on_a_charger_are_each_followed_in_turn(running, pair):
    home, (_, first), (_, second) = pair
    day, night = scans_in(("kitchen", 20), ("hall", 20)), scans_in(("hall", 20), ("bedroom", 20), seed=1)
    day.off_wrist[100:] = night.off_wrist[:100] = True
    send_both(running, (first, day), (second, night))
    assert MODEL.rooms[home.state("presence")] == "bedroom"
    assert sum(end - start for start, end, where in home.stays() if where == OFF_WRIST) < MINUTE


def test_a_replacement_is_followed_from_its_first_scan(running, pair):
    home, (_, old), (_, new) = pair
    send_both(running, (old, scans_in(("kitchen", 10))), (new, scans_in(("bedroom", 4), after=10 * MINUTE)))
    assert [time for time, _, _ in home.estimates()] == home.scan_times()
