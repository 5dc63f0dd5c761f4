"""Mending a home that was set up wrongly: its rooms, and its time zone."""

import io
import re
import zipfile
from datetime import date, time

import pytest
from playwright.sync_api import expect

from hearthwatch.actions.actor import operator
from hearthwatch.actions.export import export_resident
from hearthwatch.alerts.daily import close_days
from hearthwatch.clock import DAY
from hearthwatch.files.scans import read_survey
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.pipeline.training import train_home
from hearthwatch.pipeline.transaction import process_batch
from hearthwatch.simulator import simulate_home, simulate_survey
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import migrate
from hearthwatch.store.people import corrections, households, watches
from hearthwatch.store.reports import overview
from hearthwatch.store.scans import models, surveys
from tests.household import START, move_in, simulated

from .people import words

pytestmark = pytest.mark.caregivers

HOME = "/homes/{home_id}"
SURVEY = "/residents/{resident_id}/survey"


@pytest.fixture
def surveyed(site, team):
    """The model knows the bedroom, the bathroom and the kitchen, where the resident spent an hour."""
    survey = simulate_survey(simulate_home(rooms=3, access_points=6), scans_per_room=15)
    for label, room in enumerate(("bedroom", "bathroom", "kitchen")):
        surveys.add_scans(site.db, team.ids["home_id"], room, survey.scans[survey.labels == label])
    train_home(site.db, team.ids["home_id"], site.clock)
    site.db.execute(
        "INSERT INTO stays VALUES (%(resident_id)s, '2025-01-01Z', '2025-01-01T01:00Z', 2)", team.ids
    )
    return team


def history(team):
    stays = team.path("/api/v1/residents/{resident_id}/stays?to=2025-01-01")
    return team.caregiver.get(stays).json()["stays"][0]["presence"]


def save_row(team, room, **edits):
    """Send the room's row as its page has it, but for these fields."""
    page = team.administrator.get(team.path(HOME)).text
    row, kind = re.search(rf'"room_(\d+)" value="{room}">\s*<input [^>]* value="(\w+)"', page).groups()
    fields = {"room": room, "name": room, "was": kind, "kind": kind} | edits
    return team.administrator.submit(
        team.path(HOME + "/rooms"), **{f"{name}_{row}": value for name, value in fields.items()}
    )


def change(team, room, name, kind):
    return save_row(team, room, name=name, kind=kind)


def test_a_renamed_room_keeps_its_history_its_model_and_its_running_survey(site, surveyed):
    admin, survey = surveyed.administrator, surveyed.path(SURVEY)
    admin.submit(survey + "/start", room="kitchen")
    change(surveyed, "kitchen", " The Galley", "kitchen")
    assert history(surveyed) == "the galley"
    assert "The galley 15 of 150 scans" in admin.read(survey)
    admin.submit(survey + "/stop")
    assert admin.read(survey).count("Not learned") == 1  # the fourth room
    assert admin.submit(survey + "/train").status_code == 303
    assert sorted(models.learned_rooms(site.db, surveyed.ids["home_id"])) == [0, 1, 2]


@pytest.mark.parametrize(
    ("room", "name", "chosen", "kind"),
    [
        ("robin", "shower room", "other", "bathroom"),
        ("bedroom", "robin's", "bedroom", "bedroom"),
        ("robin", "shower room", "living", "living"),
        ("bedroom", "bedroom", "other", "other"),
    ],
)
def test_a_new_name_sets_the_kind_only_of_a_room_that_had_none(site, team, room, name, chosen, kind):
    change(team, room, name, chosen)
    assert households.room(site.db, team.ids["home_id"], name).kind == kind


def test_a_list_of_rooms_adds_each(site, team):
    team.administrator.submit(team.path(HOME + "/rooms"), rooms="study, dining room")
    assert [room.name for room in households.rooms(site.db, team.ids["home_id"])][4:] == [
        "study",
        "dining room",
    ]


def test_every_edited_row_is_saved_or_shown_again_and_no_other_is_touched(site, team, phone):
    home_id = team.ids["home_id"]
    phone.goto(team.path(HOME))
    corrections.rename_room(site.db, home_id, "bathroom", "wc")  # as someone else might, meanwhile
    phone.get_by_role("group", name="bedroom").get_by_label("Name").fill("box room")
    phone.get_by_role("group", name="robin").get_by_label("Kind").select_option("living")
    phone.get_by_role("group", name="kitchen").get_by_label("Name").fill("away")
    phone.get_by_label("More rooms").fill("hall")
    phone.keyboard.press("Enter")
    expect(phone.get_by_text("“Name” cannot be 'away'")).to_be_in_viewport()
    phone.locator("[aria-invalid]").fill("galley")
    phone.get_by_role("button", name="Save the rooms").click()
    expect(phone.get_by_role("status")).to_contain_text("Saved")
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    assert [(room.name, room.kind) for room in households.rooms(site.db, home_id)] == [
        ("box room", "bedroom"),
        ("wc", "bathroom"),
        ("galley", "kitchen"),
        ("robin", "living"),
        ("hall", "other"),
    ]


def test_two_rooms_cannot_have_one_name(team):
    assert "already has a room 'bedroom'" in words(change(team, "kitchen", "Bedroom", "kitchen"))


def test_a_dropped_room_leaves_the_survey_and_the_next_model_but_not_history(site, surveyed):
    admin, survey, home_id = surveyed.administrator, surveyed.path(SURVEY), surveyed.ids["home_id"]
    admin.submit(survey + "/start", room="kitchen")
    assert save_row(surveyed, "kitchen", drop="on").headers["location"] == survey
    assert watches.watch(site.db, surveyed.ids["watch_id"]).surveyed_room(site.clock()) is None
    assert "still named by the model in use: kitchen" in admin.read(survey)
    admin.submit(survey + "/train")
    assert sorted(models.learned_rooms(site.db, home_id)) == [0, 1]
    assert "kitchen" not in admin.read(survey).lower()
    assert history(surveyed) == "kitchen"

    with zipfile.ZipFile(
        io.BytesIO(b"".join(export_resident(site.db, operator(site.clock()), surveyed.ids["resident_id"])))
    ) as export:
        rooms = [
            read_survey(io.BytesIO(export.read(name))).rooms for name in ("survey.jsonl", "retired.jsonl")
        ]
    assert rooms == [("bathroom", "bedroom"), ("kitchen",)]

    admin.submit(surveyed.path(HOME + "/rooms"), rooms="Kitchen")
    assert households.room(site.db, home_id, "kitchen").number == 2


def test_a_room_that_takes_a_dropped_rooms_name_takes_its_history_too(site, surveyed):
    home_id = surveyed.ids["home_id"]
    save_row(surveyed, "kitchen", drop="on")
    change(surveyed, "robin", "Kitchen", "other")
    assert households.room(site.db, home_id, "kitchen") == households.Room(
        3, "kitchen", "kitchen", False, False
    )
    assert "Dropped:" not in surveyed.administrator.read(surveyed.path(HOME))

    change(surveyed, "kitchen", "snug", "living")
    assert history(surveyed) == "snug"
    surveyed.administrator.submit(surveyed.path(HOME + "/rooms"), rooms="kitchen, snug")
    save_row(surveyed, "snug", drop="on")
    change(surveyed, "kitchen", "snug", "kitchen")
    assert [(room.name, room.kind, room.merged) for room in households.rooms(site.db, home_id)[2:]] == [
        ("snug", "kitchen", True),
        ("snug", "kitchen", True),
        ("snug", "kitchen", False),
    ]


def test_merged_rooms_give_the_days_that_one_room_would_have(db):
    model, scans = simulated()
    whole, split = homes = [move_in(db).install(model) for _ in range(2)]
    process_batch(
        db,
        ModelCache(),
        [one for home in homes for one in home.arrivals(scans[::5], per_upload=50)],
        START + 3 * DAY,
    )
    settle_due(db, ModelCache(), START + 3 * DAY, hurry=True)
    db.execute(  # the second half of each stay in the kitchen was taken for another room
        """WITH halved AS (
               UPDATE stays s SET end_at = s.start_at + (s.end_at - s.start_at) / 2 FROM stays old
               WHERE (old.resident_id, old.start_at) = (s.resident_id, s.start_at)
                 AND s.resident_id = %s AND s.presence = %s
               RETURNING s.resident_id, s.end_at AS middle, old.end_at, s.cadence_ms)
           INSERT INTO stays (resident_id, start_at, end_at, cadence_ms, presence)
           SELECT *, %s FROM halved""",
        (split.resident_id, model.rooms.index("kitchen"), households.ensure_room(db, split.home_id, "galey")),
    )

    def days(home):
        assert not close_days(db, START + 3 * DAY).failed
        found = overview.days(db, home.resident_id, date.min, date.max)
        return [(day["hours_in"], day["measures"]) for day in found]

    assert days(split) != days(whole)
    corrections.drop_room(db, split.home_id, "kitchen", START)
    corrections.rename_room(db, split.home_id, "galey", "kitchen")
    assert len(days(whole)) == 2
    assert days(split) == days(whole)


def test_a_room_is_the_same_however_its_apostrophe_is_typed(site, team):
    home_id = team.ids["home_id"]
    number = households.ensure_room(site.db, home_id, "Mum\u2019s room")
    team.administrator.submit(team.path(HOME + "/rooms"), rooms="mum's room")
    assert households.ensure_room(site.db, home_id, "mum's room") == number
    assert len(households.rooms(site.db, home_id)) == number + 1


def test_a_resident_whose_only_bathroom_is_dropped_is_not_protected(surveyed):
    save_row(surveyed, "bathroom", drop="on")
    surveyed.administrator.submit(surveyed.path(SURVEY + "/train"))
    assert "no bathroom has been surveyed" in surveyed.caregiver.read("/")


def test_the_room_in_which_a_watch_charges_cannot_be_dropped(site, team):
    households.set_charging(site.db, team.ids["resident_id"], (0, time(22), time(7)))
    answer = save_row(team, "bedroom", drop="on")
    assert "choose another charging room first" in words(answer)


def test_the_rooms_of_an_earlier_release_are_not_dropped(new_database):
    with new_database(migrated=False) as url, connect(url) as db:
        migrate(db, up_to=7)
        add_home = "INSERT INTO homes (team_id, name, timezone) VALUES (%s, 'Home', 'UTC') RETURNING id"
        [(home_id,)] = db.execute(add_home, (households.ensure_team(db, "Team"),))
        db.execute("INSERT INTO rooms VALUES (%s, 0, 'hall', 'other')", (home_id,))
        migrate(db)
        assert households.room(db, home_id, "hall").number == 0


@pytest.mark.parametrize("habit", [None, (1, time(22), time(7))])
@pytest.mark.parametrize("wrong", ["Pacific/Auckland", "America/Los_Angeles"])
def test_a_corrected_time_zone_gives_the_days_that_the_right_one_would_have(db, wrong, habit):
    model, scans = simulated()
    right, mistaken = homes = [move_in(db).install(model) for _ in range(2)]
    corrections.change_timezone(db, mistaken.home_id, wrong)
    for home in homes:
        households.set_charging(db, home.resident_id, habit)

    def live(scans):
        arrivals = [one for home in homes for one in home.arrivals(scans, per_upload=50)]
        process_batch(db, ModelCache(), arrivals, START + 3 * DAY)
        settle_due(db, ModelCache(), START + 3 * DAY, hurry=True)
        assert not close_days(db, START + 3 * DAY).failed

    def derived(home):
        query = "SELECT to_jsonb(t) - 'resident_id' FROM {} t WHERE resident_id = %s ORDER BY 1"
        tables = ("days", "day_summaries", "rhythms")
        return [db.execute(query.format(table), (home.resident_id,)).fetchall() for table in tables]

    live(scans[::5][:-1])
    assert derived(mistaken) != derived(right)
    assert corrections.change_timezone(db, mistaken.home_id, "utc")
    live(scans[::5][-1:])
    assert len(derived(right)[0]) == 2
    assert derived(mistaken) == derived(right)
