"""What the pages say and do."""

import io
import zipfile
from datetime import timedelta

import pytest
from msgspec.structs import replace

from hearthwatch.alerts.lifecycle import resolve
from hearthwatch.clock import DAY, MINUTE, to_datetime
from hearthwatch.errors import InputError
from hearthwatch.pipeline.training import train_home
from hearthwatch.rules.tuning import Tuning
from hearthwatch.services.portal.app import create_app
from hearthwatch.simulator import simulate_home, simulate_survey
from hearthwatch.store.alerts import alerts, contacts
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.alerts.tunings import read_tuning
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import models, surveys

from .people import ADDRESS, words

pytestmark = pytest.mark.caregivers

RESIDENT = "/residents/{resident_id}"


def link_to_alert(site, team):
    return "/a/" + issue_link(site.db, team.ids["alert_id"], team.ids["contact_id"], site.clock())


def alert_of(site, team):
    return alerts.find_alert(site.db, team.ids["alert_id"])


def test_opening_an_alerts_link_shows_phone_and_address_and_leaves_it_open(site, team):
    page = site.client().get(link_to_alert(site, team))
    assert 'href="tel:+442079460000"' in page.text
    assert "1 Robin Street" in words(page)
    assert "set-cookie" not in page.headers
    assert alert_of(site, team).state == "open"


def test_an_alerts_link_answers_in_its_contacts_name_and_then_stops_telling_where_they_live(site, team):
    reader, link = site.client(follow_redirects=True), link_to_alert(site, team)
    assert "Acknowledged. Thank you." in words(
        reader.post(link, data={"answer": "acknowledge", "note": "Going"})
    )
    assert (alert_of(site, team).acknowledged_by, alert_of(site, team).note) == ("Robin", "Going")
    assert "already answered" in words(reader.post(link, data={"answer": "acknowledge"}))
    assert "still shows this" in words(reader.post(link, data={"answer": "resolve"}))
    page = words(reader.post(link, data={"answer": "resolve", "anyway": "yes"}))
    assert "Resolved by Robin" in page
    assert "Street" not in page
    assert "notification's link" in team.administrator.read("/record")


def test_an_expired_link_shows_and_changes_nothing(site, team):
    link = link_to_alert(site, team)
    site.clock.ahead = 2 * DAY
    for answer in (site.client().get(link), site.client().post(link, data={"answer": "resolve"})):
        assert answer.status_code == 410
        assert "Robin" not in answer.text
    assert alert_of(site, team).state == "open"


def test_pages_say_so_while_no_notifier_runs(team):
    for page in ("/", "/alerts", RESIDENT, "/alerts/{alert_id}"):
        assert "no alert is being delivered" in team.caregiver.read(team.path(page))


def test_a_pause_shows_on_the_list_tells_the_contacts_and_can_be_ended(site, team):
    until = to_datetime(site.clock()).date() + timedelta(days=9)
    team.caregiver.submit(team.path(RESIDENT + "/pause"), until=str(until), reason="Hospital")
    assert f"paused until {until.day} {until:%b}" in team.caregiver.read("/")
    told = site.db.execute("SELECT title FROM deliveries WHERE resident_id = %(resident_id)s", team.ids)
    assert ("Paused: Robin",) in told.fetchall()
    team.caregiver.submit(team.path(RESIDENT + "/resume"))
    assert "paused until" not in team.caregiver.read("/")


def test_a_refused_form_says_why_keeps_what_was_typed_and_stores_none_of_it(site, team):
    typed = {"name": "Kim", "home": "Flat 2", "time_zone": "Europe/London", "rooms": "kitchen, away"}
    answer = team.administrator.submit("/setup/residents", **typed)
    assert answer.status_code == 400
    assert "cannot be 'away', which is reserved" in words(answer)
    assert 'value="Flat 2"' in answer.text
    assert "Flat 2" not in [home.name for home in households.homes(site.db, team.id)]


def test_two_hundred_are_enrolled_together_or_not_at_all(site, team):
    rows = [f"Simulated {n},Europe/London" for n in range(200)]

    def enrol(rows):
        return team.administrator.submit(
            "/setup/enrol", files={"sheet": "\n".join(["name,timezone", *rows]).encode()}
        )

    refusal = words(enrol([*rows, "Kim,Atlantis", ",UTC"])).lower()
    assert "nobody was enrolled: the file" in refusal
    assert "202" in refusal
    assert "203" in refusal
    assert len(households.residents(site.db, team.id)) == 1
    assert "200 residents enrolled" in words(enrol(rows))
    assert "12 of 201 residents match" in team.caregiver.read("/?find=simulated 19")


def test_enrolling_names_the_columns_that_it_left_out(team):
    sheet = b"Name,Surname,Time zone,Postcode\nSimulated,Example,UTC,AB1 2CD"
    page = words(team.administrator.submit("/setup/enrol", files={"sheet": sheet}))
    assert "these columns were not used: 'Surname', 'Postcode'" in page


@pytest.mark.parametrize("typed", ["sean", "o'neil", "oneil", "O\u2019Neil, Seán", "neil robin"])
def test_a_resident_is_found_however_their_name_is_typed(site, team, typed):
    households.add_resident(site.db, team.ids["home_id"], "Seán O\u2019Neil")
    assert "1 of 2 residents match" in team.caregiver.read(f"/?find={typed}")


def test_a_body_past_the_limit_is_refused(team):
    assert team.administrator.submit("/contacts", name="x" * 100_000).status_code == 413
    assert team.administrator.submit("/setup/enrol", files={"sheet": b"x" * 2_200_000}).status_code == 413


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/x-www-form-urlencoded", b"email=\xff\xfe"),
        ("application/x-www-form-urlencoded", b"email=a&email=b"),
        ("application/json", b'{"email": [[1]]}'),
        ("multipart/form-data; boundary=x", b"--x\r\nbroken"),
        ("text/plain", b""),
    ],
)
def test_a_body_that_cannot_be_read_is_refused(site, kind, body):
    assert site.client().post("/sign-in", content=body, headers={"Content-Type": kind}).status_code == 400


def test_contacts_can_be_reordered_and_given_hours_and_their_address_is_never_shown(site, team):
    team.administrator.submit("/contacts", name="Kim", address=ADDRESS, **{"from": "20:00", "until": "08:00"})
    kim = contacts.contacts_of(site.db, team.id)[1]
    team.administrator.submit(f"/contacts/{kim.id}/move", place=1)
    page = team.caregiver.read("/contacts")
    assert page.index("on duty 20:00 to 08:00") < page.index("always on duty")
    assert "hook-secret" not in team.administrator.get(f"/people/{kim.id}").text


def test_one_team_of_several_cannot_have_alerts_sent_into_the_servers_own_network(site, team):
    site.add_team()
    inside = site.url.replace("http", "json")
    for path in ("/contacts", team.path("/people/{person_id}")):
        assert "private network" in words(team.administrator.submit(path, name="Kim", address=inside))


def test_rules_can_be_set_and_put_back_and_a_muted_alert_shows_on_the_residents_page(site, team):
    rules = team.path(RESIDENT + "/rules")
    team.administrator.submit(
        rules, bathroom_minutes="40", up_by="09:30", mute_night_exit="on", never_ask="on"
    )
    assert not read_tuning(site.db, team.ids["resident_id"]).ask_first
    assert 'value="09:30"' in team.administrator.get(rules).text
    assert read_tuning(site.db, team.ids["resident_id"]).bathroom_minutes == 40
    assert "Switched off for them: leaving at night" in team.caregiver.read(team.path(RESIDENT))
    assert team.administrator.submit(rules, bathroom_minutes="1").status_code == 400
    team.administrator.submit(rules)
    assert read_tuning(site.db, team.ids["resident_id"]) == Tuning()


def test_a_forgotten_survey_ends_by_itself(site, team):
    page = team.path(RESIDENT + "/survey")
    team.administrator.submit(page + "/start", room="kitchen")
    assert "0 of 150 scans" in team.administrator.read(page)
    site.clock.ahead = 11 * MINUTE
    assert "Finish this room" not in team.administrator.read(page)


def test_only_the_chosen_watch_surveys(site, team):
    watches.pair_watch(site.db, team.ids["resident_id"], site.clock())
    team.administrator.submit(
        team.path(RESIDENT + "/survey/start"), room="kitchen", watch=team.ids["watch_id"]
    )
    both = watches.watches(site.db, team.ids["resident_id"])
    assert [watch.surveyed_room(site.clock()) for watch in both] == ["kitchen", None]


def test_one_room_can_be_surveyed_again_and_a_poor_model_rolled_back(site, team):
    db, home_id, page = site.db, team.ids["home_id"], team.path(RESIDENT + "/survey")
    survey = simulate_survey(simulate_home(rooms=2, access_points=6), scans_per_room=15)
    for label, room in enumerate(("bathroom", "kitchen")):
        surveys.add_scans(db, home_id, room, survey.scans[survey.labels == label])
    train_home(db, home_id, site.clock)
    assert "Too few scans" in team.administrator.read(page)

    team.administrator.submit(page + "/start", room="kitchen", afresh="yes")
    assert surveys.scan_counts(db, home_id) == {1: 15}
    assert "no new scans of kitchen" in words(team.administrator.submit(page + "/train"))
    with pytest.raises(InputError, match="no new scans of kitchen"):
        train_home(db, home_id, site.clock)  # as the command line does
    surveys.add_scans(db, home_id, "kitchen", survey.scans[:3])
    assert "kitchen has 3" in words(team.administrator.submit(page + "/train"))
    assert len(models.versions(db, home_id)) == 1

    surveys.add_scans(db, home_id, "kitchen", survey.scans[3:15])
    team.administrator.submit(page + "/train")
    team.administrator.submit(page + "/roll-back", version=1)
    first, second, third = (
        file
        for (file,) in db.execute("SELECT file FROM models WHERE home_id = %s ORDER BY version", (home_id,))
    )
    assert first == third != second


def test_the_checklist_names_the_rooms_that_are_not_learned(site, team):
    survey = simulate_survey(simulate_home(rooms=2, access_points=6), scans_per_room=15)
    for label, room in enumerate(("bathroom", "kitchen")):
        surveys.add_scans(site.db, team.ids["home_id"], room, survey.scans[survey.labels == label])
    train_home(site.db, team.ids["home_id"], site.clock)
    page = team.administrator.read(team.path(RESIDENT + "/setup"))
    assert "Not learned: bedroom, robin" in page
    assert "The rooms are learned" not in page


def test_the_checklist_is_not_complete_while_monitoring_has_stopped(site, team):
    models.add_model(site.db, team.ids["home_id"], site.clock(), "tracker", range(4), (), b"")
    contacts.mark_tested(site.db, team.ids["contact_id"], site.clock())
    site.db.execute(
        "UPDATE resident_states SET newest_at = now() WHERE resident_id = %(resident_id)s", team.ids
    )
    team.administrator.submit(team.path(RESIDENT + "/consent"), decision="given", decided_by="Robin")
    assert "done, but monitoring has stopped" in team.administrator.read(team.path(RESIDENT + "/setup"))


def test_the_export_is_a_zip_of_this_resident(team):
    answer = team.administrator.submit(team.path(RESIDENT + "/export"))
    assert answer.headers["content-disposition"] == team.path(
        'attachment; filename="resident-{resident_id}.zip"'
    )
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        assert any(b"Robin Street" in archive.read(name) for name in archive.namelist())


def test_erasure_needs_the_name_and_ends_the_alerts_links(site, team):
    link = link_to_alert(site, team)
    assert "does not match the name" in words(
        team.administrator.submit(team.path(RESIDENT + "/erase"), name="Rob")
    )
    team.administrator.submit(team.path(RESIDENT + "/erase"), name="Robin")
    assert team.administrator.get(team.path(RESIDENT)).status_code == 404
    assert site.client().get(link).status_code == 410


def test_withdrawing_consent_stops_the_watch_and_no_other_can_be_paired(site, team):
    team.administrator.submit(team.path(RESIDENT + "/consent"), decision="withdrawn", decided_by="Robin")
    assert watches.watch(site.db, team.ids["watch_id"]).revoked_at
    assert "consent" in words(team.administrator.submit(team.path(RESIDENT + "/watches"))).lower()
    assert len(watches.watches(site.db, team.ids["resident_id"])) == 1


def test_a_resident_who_is_not_set_up_is_never_called_calm(site, team):
    resolve(site.db, team.ids["alert_id"], "Alex", site.clock())
    for page in ("/", team.path(RESIDENT)):
        said = team.caregiver.read(page)
        assert "Not protected: no watch is reporting; the home has not been surveyed" in said
        assert "No scan has arrived yet" in said
        assert "No alerts" not in said


def test_with_the_database_down_it_starts_and_says_so_and_logs_no_secret(
    site, serving, monkeypatch, caplog, tmp_path
):
    monkeypatch.setattr("hearthwatch.store.connection.WAIT_SECONDS", 0.1)
    nowhere = replace(site.settings, database_url=f"postgresql:///none?host={tmp_path}")
    with serving(create_app(nowhere)) as url:
        page, data = site.client().get(url + "/a/secret-link"), site.client().get(url + "/api/v1/residents")
        assert site.client().get(url + "/static/portal.css").status_code == 200
    assert (page.status_code, data.status_code) == (503, 503)
    assert "cannot tell how anyone is" in words(page)
    assert "cannot tell how anyone is" in data.json()["error"]
    logged = " ".join(
        record.getMessage() for record in caplog.records if record.name.startswith("hearthwatch")
    )
    assert "/a/{token}" in logged
    assert "secret-link" not in logged


def test_the_watches_page_says_that_scans_arrive_only_while_the_newest_watch_sends_them(site, team):
    page = team.path(RESIDENT + "/watches")
    site.db.execute(
        "INSERT INTO uploads VALUES (now(), now(), %(resident_id)s, %(watch_id)s, '', '')", team.ids
    )
    assert "Scans are arriving" in team.administrator.read(page)
    site.clock.ahead = 180 * MINUTE
    assert "last sent scans 3 h ago" in team.administrator.read(page)
    site.clock.ahead = 0
    watches.pair_watch(site.db, team.ids["resident_id"], site.clock() - MINUTE)
    assert "Waiting for the first scan" in team.administrator.read(page)


def test_only_its_own_team_hears_that_an_alert_has_reached_nobody(site, team):
    site.db.execute("UPDATE watchdog SET checked_at = now()")
    site.db.execute("UPDATE alerts SET raised_at = began_at WHERE id = %(alert_id)s", team.ids)
    ours, theirs = (one.caregiver.read("/") for one in (team, site.add_team()))
    site.db.execute("UPDATE watchdog SET checked_at = NULL")
    assert "has reached nobody" in ours
    assert "has reached nobody" not in theirs


def test_a_list_of_alerts_that_is_cut_short_says_so(team, monkeypatch):
    assert "Only the newest" not in team.caregiver.read("/alerts")
    monkeypatch.setattr("hearthwatch.services.portal.pages.alert_lists.UNRESOLVED_SHOWN", 1)
    assert "Only the newest 1 unresolved" in team.caregiver.read("/alerts")


def test_one_home_is_learned_at_a_time_and_other_pages_answer_meanwhile(site, team, monkeypatch):
    other, said = site.add_team(), []

    def train_slowly(*_):
        said.append(words(other.administrator.submit(other.path(RESIDENT + "/survey/train"))))
        raise InputError("it has finished")

    monkeypatch.setattr("hearthwatch.services.portal.pages.survey.surveying.train_home", train_slowly)
    for _ in range(2):
        assert "It has finished" in words(team.administrator.submit(team.path(RESIDENT + "/survey/train")))
    assert all("already learning" in page for page in said)


def test_a_residents_page_leads_with_an_urgent_alert_and_shows_a_condition_that_has_none(site, team):
    def headline():
        return team.caregiver.get(team.path(RESIDENT)).text.split("card headline")[1].split("</section>")[0]

    assert "In Robin." in headline()
    team.caregiver.submit(team.path("/alerts/{alert_id}"), answer="resolve", anyway="yes")
    assert "In Robin." not in headline()
    query = "UPDATE whereabouts SET concern = 'Still there.' WHERE resident_id = %s"
    site.db.execute(query, (team.ids["resident_id"],))
    assert "Still there." in headline()
