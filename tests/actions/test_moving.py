"""A resident who moves keeps their history, and only the new team sees or hears of them."""

import pytest

from hearthwatch.actions import moving
from hearthwatch.actions.actor import Actor, operator
from hearthwatch.alerts.daily import close_days
from hearthwatch.clock import DAY, HOUR, MINUTE
from hearthwatch.errors import InputError
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.pipeline.transaction import process_batch
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.alert_links import follow_link, issue_link
from hearthwatch.store.alerts.contacts import team_hours
from hearthwatch.store.people import households
from hearthwatch.store.people.privacy import erase_resident
from tests.household import START, Household, between, located, move_in, simulated

MOVED = DAY + 12 * HOUR  # after START
HISTORY = {
    "stays": "SELECT start_at, end_at, presence_name(home_id, presence) FROM stays, residents"
    " WHERE start_at < from_millis(%(until)s)",
    "estimates": "SELECT time, room, probability FROM live_estimates WHERE time < from_millis(%(until)s)",
    "hours": "SELECT date, presence, kind, hours FROM room_time WHERE hours > 0 AND date = '2024-03-04'",
    "longest": "SELECT presence_name(home_id, longest_stay_presence) FROM days, residents"
    " WHERE date = '2024-03-04'",
}


def live(household, scans, now):
    process_batch(household.db, ModelCache(), household.arrivals(scans, per_upload=25), START + now)
    settle_due(household.db, ModelCache(), START + now, hurry=True)
    close_days(household.db, START + now)


def history(db):
    return {name: sorted(db.execute(query, {"until": START + MOVED})) for name, query in HISTORY.items()}


def test_history_reads_the_same_in_a_new_home_whose_model_scores_only_later_scans(db):
    (old_model, old_scans), (new_model, new_scans) = simulated(0), simulated(1)
    household = move_in(db).install(old_model)
    live(household, between(old_scans, HOUR, MOVED), MOVED)
    before = history(db)
    assert all(before.values())

    home = households.add_home(db, households.ensure_team(db, "Team"), "Flat", "UTC")
    households.add_rooms(db, home, ["hall", "porch", *reversed(new_model.rooms)])
    new = Household(db, home, household.resident_id, household.watch_id, "").install(new_model)
    moving.move_to_home(db, operator(START + MOVED), household.resident_id, home)
    assert history(db) == before

    later = between(new_scans, MOVED + 10 * MINUTE, MOVED + 3 * HOUR)
    live(new, later, MOVED + 3 * HOUR)
    rooms = [name for (name,) in db.execute("SELECT room FROM live_estimates ORDER BY time")]
    expected = [presence for _, presence, _ in located(new_model, later)]
    assert all(
        new_model.rooms[one] == room
        for one, room in zip(expected, rooms[-len(later) :], strict=True)
        if one >= 0
    )
    settled = new.stays()
    assert settled[-1][1] > START + MOVED + 2 * HOUR

    live(new, between(old_scans, 0, HOUR), MOVED + 3 * HOUR)  # late, and from the old home
    assert new.stays() == settled


def test_a_room_that_the_new_home_lacks_is_kept_for_history_alone(db, family):
    home = households.add_home(db, family.team, "Flat", "UTC")
    households.add_rooms(db, home, ["bathroom"])
    moving.move_to_home(db, operator(START), family.resident, home)
    rooms = households.rooms(db, home)
    assert [room.name for room in rooms if not room.dropped] == ["bathroom"]
    assert {(one.name, one.kind) for one in rooms} == {
        (one.name, one.kind) for one in households.rooms(db, family.home)
    }


def test_erasure_reaches_the_empty_home_that_they_left(db, family):
    moving.move_to_home(
        db, operator(START), family.resident, households.add_home(db, family.team, "Flat", "UTC")
    )
    erase_resident(db, family.resident)
    assert households.homes(db) == []


@pytest.mark.parametrize("with_home", [True, False])
def test_an_open_alert_passes_to_the_new_team_and_the_old_one_hears_only_of_the_move(
    db, family, new_family, webhook, deliver, noon, with_home
):
    agency = new_family("Bea", team="Agency", timezone="Europe/Paris")
    anna, _ = family.contact("Anna", webhook.url("old")), agency.contact("Ben", webhook.url("new"))
    alert = family.alert(noon)
    link = issue_link(db, alert, anna, noon)
    if with_home:
        moving.move_to_team(db, operator(noon), family.resident, agency.team, housemates=False)
    else:
        moving.move_to_home(db, operator(noon), family.resident, agency.home)
    deliver(noon), deliver(noon)
    assert [one["title"] for one in webhook.got("old")] == ["No longer in your care: Ada"]
    assert "Urgent: Ada" in [one["title"] for one in webhook.got("new")]
    assert (alerts.list_alerts(db, family.team), follow_link(db, link, noon)) == ([], None)
    assert team_hours(db, agency.team)[0] == "Europe/Paris"


def test_housemates_change_team_only_together_and_an_administrator_cannot_reach_another_teams_home(
    db, family, new_family, noon
):
    agency = new_family("Bea", team="Agency")
    households.add_resident(db, family.home, "Abe")
    with pytest.raises(InputError, match="others live"):
        moving.move_to_team(db, operator(noon), family.resident, agency.team, housemates=False)
    with pytest.raises(InputError, match="there is no home"):
        moving.move_to_home(db, Actor("Anna", "Anna", noon), family.resident, agency.home)
    moving.move_to_team(db, operator(noon), family.resident, agency.team, housemates=True)
    assert len(households.residents(db, agency.team)) == 3
