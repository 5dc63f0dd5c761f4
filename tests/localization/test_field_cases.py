"""What went wrong for users of similar products, with the default method and its default options."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.presence import presence_names
from hearthwatch.errors import InputError
from hearthwatch.files.arrays import scans_from_arrays, survey_from_arrays
from hearthwatch.localization import methods
from hearthwatch.localization.feedback import Verdict, assess
from hearthwatch.localization.locating import locate
from hearthwatch.localization.method import FRESH_STATE, align
from hearthwatch.localization.model_file import dump_model

KITCHEN, BEDROOM = {"A": -45, "B": -70}, {"A": -70, "B": -45}
NEIGHBOURS = {"N1": -82, "N2": -86, "N3": -88}
STREET = {f"S{number}": -60 - 3 * number for number in range(8)}


def scans(*stretches, every=10 * SECOND, noise=2.0, seed=0):
    """Each stretch is the readings around which so many scans lie."""
    rows = [readings for readings, count in stretches for _ in range(count)]
    names = sorted({name for readings in rows for name in readings})
    dbm = np.array([[readings.get(name, np.nan) for name in names] for readings in rows], float)
    dbm += np.random.default_rng(seed).normal(0, noise, dbm.shape)
    return scans_from_arrays(dbm.round(), np.arange(len(rows)) * every, names)


def survey(count=150, also=None, noise=2.5):
    recorded = scans(
        (KITCHEN | (also or {}), count), (BEDROOM | (also or {}), count), every=SECOND, noise=noise
    )
    return survey_from_arrays(recorded, ["kitchen"] * count + ["bedroom"] * count)


@pytest.fixture(scope="module")
def model():
    return methods.train(survey())


@pytest.fixture(params=[False, True], ids=["live", "settled"])
def rooms(request, model):
    def rooms(recording, model=model):
        names = presence_names(model.rooms)
        return [names[at] for at in locate(model, [recording], request.param)[1].presence]

    return rooms


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("before", [0, 30])
def test_faint_scans_that_match_no_room_are_unknown(rooms, noise, before):
    found = rooms(scans((KITCHEN, before), ({"A": -88, "B": -90}, 20), noise=noise))
    assert set(found[before:]) == {"unknown"}


@pytest.mark.parametrize("every", [SECOND, 10 * SECOND, MINUTE])
@pytest.mark.parametrize("spread", [1.5, 4])
def test_readings_on_the_border_do_not_flicker(rooms, every, spread):
    border = [({"A": -57, "B": -58}, 1), ({"A": -58, "B": -57}, 1)] * (5 * MINUTE // every)
    found = rooms(scans(*border, every=every, noise=0), methods.train(survey(noise=spread)))
    assert sum(a != b for a, b in pairwise(found)) <= 1


def test_one_cached_scan_sent_again_and_again_adds_no_confidence(model):
    estimates = locate(model, [scans(({"A": -53, "B": -62}, 60), every=MINUTE, noise=0)])[1]
    assert len(set(estimates.probability)) == len(set(estimates.presence)) == 1


@pytest.mark.parametrize("every", [SECOND, 30 * MINUTE])
def test_a_move_is_seen_at_any_rate_of_scanning(rooms, every):
    found = rooms(scans((KITCHEN, 20), (BEDROOM, 20), every=every))
    assert found[:19] == ["kitchen"] * 19
    assert found[22:] == ["bedroom"] * 18


@pytest.mark.parametrize("surveyed", [NEIGHBOURS, None], ids=["known neighbours", "new neighbours"])
def test_a_router_that_restarts_is_no_outing(rooms, surveyed):
    night = scans((BEDROOM | NEIGHBOURS, 60), (NEIGHBOURS, 30), (BEDROOM | NEIGHBOURS, 60))
    found = rooms(night, methods.train(survey(also=surveyed)))
    assert set(found) <= {"bedroom", "unknown"}
    assert found[-50:] == ["bedroom"] * 50


def test_scans_of_strangers_alone_are_away_and_settling_dates_it_from_the_start(model):
    outing = scans((KITCHEN, 30), (STREET, 180), (KITCHEN, 30))
    live, settled = (locate(model, [outing], settled)[1].presence for settled in (False, True))
    names = np.array(presence_names(model.rooms))
    assert set(names[live[70:210]]) == set(names[settled[30:210]]) == {"away"}
    assert set(names[live[212:]]) == {"kitchen"}


def test_empty_scans_are_not_evidence_of_being_away(rooms):
    found = rooms(scans((KITCHEN, 10), ({}, 200)))
    assert set(found[20:]) == {"unknown"}


def test_the_watchs_own_word_is_off_wrist_and_stillness_is_not(rooms):
    still = scans((BEDROOM, 240), every=MINUTE, noise=0.3)
    assert set(rooms(still)) == {"bedroom"}
    still.off_wrist[:] = True
    assert set(rooms(still)) == {"off_wrist"}


def test_replaced_routers_ask_for_a_new_survey_and_are_no_outing(model):
    day = scans((KITCHEN, 60), ({"new A": -45, "new B": -70}, 720), every=MINUTE)
    estimates = locate(model, [day])[1]
    assert {presence_names(model.rooms)[at] for at in estimates.presence[61:]} == {"unknown"}
    assert not estimates.radio_changed[: 60 + HOUR // MINUTE].any()
    assert estimates.radio_changed[60 + 2 * HOUR // MINUTE :].all()


def test_ten_thousand_passing_access_points_leave_the_model_and_the_state_small(model):
    count = 10_000
    dbm = np.full((count, count + 2), -128, np.int8)
    dbm[:, :2] = survey(count // 2).scans.rssi
    dbm[np.arange(count), np.arange(2, count + 2)] = -80
    base = survey(count // 2)
    keys = np.r_[base.scans.access_points, 2**48 + np.arange(count)]
    crowded = replace(base, scans=replace(base.scans, access_points=keys, rssi=dbm))
    trained = methods.train(crowded)
    assert len(dump_model(trained)) == len(dump_model(model))
    readings = align(crowded.scans, trained.access_points)
    assert len(trained.live(FRESH_STATE, readings)[1]) == len(trained.live(FRESH_STATE, readings[:1])[1])


def test_a_survey_of_near_copies_has_too_few_scans_and_no_accuracy():
    qualities = assess(survey(15, noise=0.5), methods.train)
    assert {(each.verdict, each.accuracy) for each in qualities} == {(Verdict.TOO_FEW, None)}


def test_a_survey_of_tiny_or_empty_rooms_is_refused_by_their_names():
    recorded = scans((KITCHEN, 8), (BEDROOM, 3), ({}, 40), (KITCHEN, 50))
    labels = ["kitchen"] * 8 + ["bedroom"] * 3 + ["hall"] * 40 + ["study"] * 50
    with pytest.raises(InputError, match=r"bedroom has 3, hall has 0 \(and 40 .*kitchen has 8\. "):
        methods.train(survey_from_arrays(recorded, labels))


def test_feedback_names_the_rooms_that_are_confused():
    recorded = scans((KITCHEN, 150), (KITCHEN, 150), (BEDROOM, 150))
    labelled = survey_from_arrays(recorded, np.repeat(["kitchen", "pantry", "bedroom"], 150))
    qualities = {each.room: each for each in assess(labelled, methods.train)}
    assert qualities["bedroom"].verdict == Verdict.GOOD
    assert {qualities["kitchen"].confused_with, qualities["pantry"].confused_with} & {"kitchen", "pantry"}


def test_a_lone_room_is_not_called_well_recognised():
    [quality] = assess(survey_from_arrays(scans((KITCHEN, 150)), ["kitchen"] * 150), methods.train)
    assert (quality.verdict, quality.accuracy) == (Verdict.ALONE, None)


def test_an_outing_among_as_many_strangers_as_new_routers_would_be_is_away_if_the_neighbours_went_too(rooms):
    elsewhere = dict(list(STREET.items())[:5])
    found = rooms(scans((KITCHEN | NEIGHBOURS, 30), (elsewhere, 90)), methods.train(survey(also=NEIGHBOURS)))
    assert set(found[70:]) == {"away"}
