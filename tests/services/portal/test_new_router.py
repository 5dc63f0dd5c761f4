"""What a family sees and does after a change of routers."""

import pytest

from hearthwatch.actions.surveying import train_home
from hearthwatch.clock import DAY, HOUR
from hearthwatch.errors import InputError
from hearthwatch.localization.method import align
from hearthwatch.localization.stages import StageStates, estimate_live
from hearthwatch.services.cli.database import at_the_terminal
from hearthwatch.simulator import simulate_home, simulate_survey
from hearthwatch.simulator.routers import with_new_routers
from hearthwatch.store.scans import models, surveys
from tests.household import START, between, simulated

from .people import words

pytestmark = pytest.mark.caregivers

RESIDENT = "/residents/{resident_id}"
SURVEY = RESIDENT + "/survey"
PLAN = simulate_home(rooms=3, access_points=6)


def add_scans(site, team, rooms, start):
    survey = simulate_survey(PLAN, 15, start=start)
    for room in rooms:
        scans = survey.scans[survey.labels == PLAN.rooms.index(room.replace("kitchen", "living room"))]
        surveys.add_scans(site.db, team.ids["home_id"], room, scans)


def set_state(site, team, **values):
    site.db.execute(
        """UPDATE resident_states SET radio_changed = %(changed)s, healing_state = %(healing)s,
                  model_id = (SELECT model_id FROM homes WHERE id = %(home_id)s)
           WHERE resident_id = %(resident_id)s""",
        team.ids | {"changed": False, "healing": b""} | values,
    )


@pytest.fixture
def surveyed(site, team):
    add_scans(site, team, ["bathroom", "kitchen"], site.clock() - DAY)
    team.administrator.submit(team.path(SURVEY + "/train"))


def test_a_home_that_cannot_heal_is_led_through_a_survey_that_replaces_every_old_scan(site, team, surveyed):
    set_state(site, team, changed=True)
    page, home_id = team.path(SURVEY), team.ids["home_id"]
    assert f'<a href="{page}">Survey the rooms again' in team.administrator.get(team.path(RESIDENT)).text
    assert "Add scans" not in team.administrator.read(page)
    assert "no new scans of" in words(team.administrator.submit(page + "/train"))
    assert sum(surveys.scan_counts(site.db, home_id).values()) == 30

    team.administrator.submit(page + "/start", room="kitchen")
    assert "0 of 150 scans" in team.administrator.read(page)
    add_scans(site, team, ["kitchen"], site.clock())
    assert "no new scans of bathroom" in words(team.administrator.submit(page + "/train"))
    assert "no longer matches its survey" in team.caregiver.read(team.path(RESIDENT))

    team.administrator.submit(page + "/start", room="bathroom")
    add_scans(site, team, ["bathroom"], site.clock())
    team.administrator.submit(page + "/train")
    assert len(models.versions(site.db, home_id)) == 2
    assert list(surveys.scan_counts(site.db, home_id).values()) == [15, 15]
    assert "no longer matches its survey" not in team.caregiver.read(team.path(RESIDENT))


def test_the_residents_page_says_that_a_new_router_was_adjusted_to(site, team, surveyed):
    model, scans = simulated()
    readings = align(
        with_new_routers(between(scans, 7 * HOUR, 14 * HOUR), model.access_points[:3], 0, 0, 0),
        model.access_points,
    )
    readings.times = readings.times - START + site.clock() - DAY
    set_state(site, team, healing=estimate_live(model, StageStates(), readings)[1].healing)
    assert "A router was replaced" in team.caregiver.read(team.path(RESIDENT))
    assert "needs no survey" in team.administrator.read(team.path(SURVEY))


def test_surveying_a_forgotten_room_offers_once_to_work_out_past_days_again(site, team, surveyed):
    page = team.path(SURVEY)
    assert "Work out past days again" not in team.administrator.read(page)
    add_scans(site, team, ["bedroom"], site.clock())
    team.administrator.submit(page + "/train")
    assert "Past days were worked out without bedroom" in team.administrator.read(page)
    team.administrator.submit(page + "/rework")
    assert models.versions(site.db, team.ids["home_id"])[-1].backdated
    assert "Work out past days again" not in team.administrator.read(page)


@pytest.mark.parametrize("method", ["hmm", "hmm-dmd"])
def test_a_method_that_cannot_tell_an_outing_is_refused_unless_that_is_accepted(site, team, method):
    add_scans(site, team, ["bathroom", "kitchen"], site.clock() - DAY)
    given = site.db, at_the_terminal(), team.ids["home_id"], site.clock, method
    with pytest.raises(InputError, match="--accept-no-away"):
        train_home(*given)
    assert train_home(*given, accept_no_away=True).version == 1
