"""Surveys whose scans come late, or that nobody ends."""

import json
from dataclasses import replace

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.stays import Stays
from hearthwatch.simulator import Watch, simulate_home, simulate_scans, simulate_survey, simulate_uploads
from hearthwatch.store.scans import surveys
from tests.household import START, move_in, simulated

HOME, MODEL = simulate_home(0, access_points=10), simulated()[0]
KITCHEN, BATHROOM = HOME.rooms.index("kitchen"), HOME.rooms.index("bathroom")


def walk(*stays, every=2 * SECOND):
    """Scans from START on. Each stay is a room and its minutes."""
    ends = START + np.cumsum([minutes * MINUTE for _, minutes in stays])
    lived = Stays(np.r_[START, ends[:-1]], ends, np.array([room for room, _ in stays], np.int16))
    return simulate_scans(HOME, lived, Watch(1, period=every))


def times_of(home, room):
    survey = surveys.read_survey(home.db, home.home_id)
    times = survey.scans.times[survey.labels == survey.rooms.index(room)]
    return times[times >= START]


def surveyed(home, rooms):
    survey = simulate_survey(HOME, 120)
    earlier = replace(survey.scans, times=survey.scans.times - survey.scans.times.max() + START - HOUR)
    for room in rooms:
        surveys.add_scans(home.db, home.home_id, room, earlier[survey.labels == survey.rooms.index(room)])
    return home


def test_scans_count_for_their_room_after_the_next_was_started(running):
    home, scans = move_in(running.db), walk((KITCHEN, 2), (BATHROOM, 3))
    surveys.start_survey(running.db, home.watch_id, "kitchen", START)
    surveys.start_survey(running.db, home.watch_id, "bathroom", START + 2 * MINUTE)
    surveys.end_survey(running.db, home.watch_id, START + 4 * MINUTE)
    for _ in range(2):
        running.send(home.token, scans, len(scans))
    assert times_of(home, "kitchen").tolist() == scans.times[:60].tolist()
    assert times_of(home, "bathroom").tolist() == scans.times[60:120].tolist()
    assert home.scan_times() == scans.times[120:].tolist()


def test_a_charging_watch_surveys_nothing(running):
    home, scans = move_in(running.db), walk((KITCHEN, 1))
    scans.off_wrist[10:] = True
    surveys.start_survey(running.db, home.watch_id, "kitchen", START)
    [body] = running.send(home.token, scans, len(scans))
    answer = running.post(home.token, body | {"room": "hall"}, "/v1/surveys").json()
    assert (answer["accepted"], "charging" in answer["problems"][0]) == (10, True)
    assert surveys.scan_counts(running.db, home.home_id) == {0: 10, 1: 10}


@pytest.mark.parametrize("first_survey", [True, False])
def test_a_forgotten_survey_keeps_only_the_scans_from_its_room(running, first_survey):
    home = surveyed(
        move_in(running.db), [room for room in HOME.rooms if room != "kitchen" or not first_survey]
    )
    surveys.start_survey(running.db, home.watch_id, "kitchen", START)
    running.send(home.token, walk((KITCHEN, 4), (BATHROOM, 8)), 60)
    assert START + 3.5 * MINUTE < times_of(home, "kitchen")[-1] < START + 4 * MINUTE


def test_a_resident_is_monitored_while_a_survey_runs(running):
    home = move_in(running.db).install(MODEL)
    surveys.start_survey(running.db, home.watch_id, "kitchen", START)
    running.send(home.token, walk((BATHROOM, 3)), 90)
    assert MODEL.rooms[home.state("presence")] == "bathroom"


def test_a_scanner_left_with_a_location_goes_on_monitoring_and_spoils_no_room(running):
    home = surveyed(move_in(running.db).install(MODEL), HOME.rooms)
    scans = walk((KITCHEN, 5), (BATHROOM, 45), every=30 * SECOND)
    for running.now, body in simulate_uploads(scans, scans_per_upload=1):
        wifi = json.loads(body)["scans"][0]["rssi"]
        running.post(
            "", {"f": home.token, "l": "kitchen", "t": running.now - SECOND, "s": {"wifi": wifi}}, "/data"
        )
    assert home.scan_times() == scans.times.tolist()
    assert MODEL.rooms[home.state("presence")] == "bathroom"
    assert 5 <= len(times_of(home, "kitchen")) <= 10
