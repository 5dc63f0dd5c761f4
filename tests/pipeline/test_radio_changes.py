"""A new router or a forgotten room, from the stored scans to the next model."""

import numpy as np
import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.domain.scans import Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.methods import train
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.radio_changes import radio_change
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.pipeline.training import rework_history, rooms_learned_late, train_home, train_home_from
from hearthwatch.pipeline.transaction import process_batch
from hearthwatch.simulator import simulate_home, simulate_survey
from hearthwatch.simulator.routers import with_new_routers
from hearthwatch.store.people.households import ensure_room
from hearthwatch.store.scans import models, surveys
from tests.household import START, between, located, located_stays, move_in, simulated

NOW = START + 10 * DAY
HOME = simulate_home(0, access_points=10)


def deliver(db, arrivals):
    for first in range(0, len(arrivals), 40):
        process_batch(db, ModelCache(), arrivals[first : first + 40], NOW)
        settle_due(db, ModelCache(), NOW, hurry=True)


def only(survey, labels):
    kept = np.isin(survey.labels, labels)
    return Survey(survey.scans[kept], tuple(survey.rooms[label] for label in labels), survey.labels[kept])


def test_the_stream_and_settling_heal_exactly_as_locate_does(db):
    model, scans = simulated()
    at = START + 8 * HOUR
    scans = with_new_routers(between(scans, 7 * HOUR, 14 * HOUR), HOME.access_points[:3], 3, at, at + MINUTE)
    home = move_in(db).install(model)
    deliver(db, home.arrivals(scans))
    assert home.estimates() == located(model, scans)
    assert home.stays() == located_stays(model, scans)
    change = radio_change(db, home.home_id)
    assert not change.needs_survey
    assert at <= change.mended_at < at + 10 * MINUTE


def test_scans_added_after_a_change_that_nothing_reported_are_not_mixed_with_the_old(db):
    home = move_in(db)
    train_home_from(db, home.home_id, simulate_survey(HOME, 20, start=START - DAY), lambda: START)
    again = only(simulate_survey(HOME, 20, start=START + DAY), [0])
    surveys.add_scans(
        db, home.home_id, again.rooms[0], with_new_routers(again.scans, HOME.access_points[:3], 0, 0, 0)
    )
    with pytest.raises(InputError, match="new scans of bathroom miss a router"):
        train_home(db, home.home_id, lambda: NOW)
    assert len(models.versions(db, home.home_id)) == 1


def test_past_stays_are_worked_out_again_with_a_forgotten_room_only_when_asked(db):
    model, scans = simulated()
    scans, home = between(scans, 20 * HOUR, DAY + 12 * HOUR), move_in(db)
    for room in model.rooms:
        ensure_room(db, home.home_id, room)
    partial = train(only(simulate_survey(HOME, 60), [0, 1, 2]))
    home.install(partial).install(partial, START + DAY)
    deliver(db, home.arrivals(scans, per_upload=300))
    before, live = home.stays(), home.estimates()

    home.install(model, NOW)
    settle_due(db, ModelCache(), NOW, hurry=True)
    assert rooms_learned_late(db, home.home_id) == ["kitchen", "living room"]
    assert home.stays() == before

    rework_history(db, home.home_id, NOW)
    settle_due(db, ModelCache(), NOW, hurry=True)
    assert home.stays() == located_stays(model, scans) != before
    assert home.estimates() == live
    assert rooms_learned_late(db, home.home_id) == []


def test_a_backdated_model_leaves_the_scans_from_before_the_last_fresh_survey_to_their_own(db):
    model = simulated()[0]
    home = move_in(db).install(model, START).install(model, START + 2 * DAY)
    models.backdate(db, home.home_id, START + DAY, NOW)
    first, _, third = (version.id for version in models.versions(db, home.home_id))
    found = [ModelCache().in_force(db, third, time) for time in (START, START + DAY)]
    assert [(each.id, until) for each, until in found] == [(first, START + DAY), (third, None)]
