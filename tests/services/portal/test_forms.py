"""What every form does alike."""

import re
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.store.people import households, watches

from .people import words

pytestmark = pytest.mark.caregivers

RESIDENT = "/residents/{resident_id}"


@pytest.mark.parametrize(
    ("path", "fields", "said"),
    [
        (RESIDENT + "/rules", {"bathroom_minutes": "5"}, "“Longest stay in a bathroom, in minutes” must be"),
        (RESIDENT + "/details", {"name": " "}, "“Resident\u2019s name” is empty."),
        (RESIDENT + "/charging", {"room": "bedroom", "from": "22:00"}, "“Until” must be a time of day"),
        ("/homes/{home_id}/time-zone", {"time_zone": "Mars"}, "“Time zone” cannot be used"),
    ],
)
def test_an_error_stands_by_its_field_under_the_label_that_the_form_shows(team, path, fields, said):
    answer = team.administrator.submit(team.path(path), **fields)
    assert answer.status_code == 400
    assert said in words(answer)
    assert len(re.findall("aria-invalid", answer.text)) == 1


def pair(team, once, **fields):
    return team.administrator.submit(team.path(RESIDENT + "/watches"), once=once, **fields)


def test_taps_that_arrive_together_enrol_once_and_all_lead_to_the_tokens(site, team):
    sheet = "name,timezone\n" + "".join(f"Simulated {number},UTC\n" for number in range(30))
    form = {"files": {"sheet": sheet.encode()}, "once": secrets.token_hex()}
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda _: team.administrator.submit("/setup/enrol", **form), range(4)))
    [result] = {answer.headers["location"] for answer in answers}
    assert "30 residents enrolled" in team.administrator.read(result)
    assert len(households.residents(site.db, team.id)) == 31


def test_the_same_page_may_send_something_else_and_a_new_page_the_same_again(site, team):
    once = secrets.token_hex()
    for answer in (pair(team, once), pair(team, once, label="Spare"), pair(team, secrets.token_hex())):
        assert answer.status_code == 303
    assert len(watches.watches(site.db, team.ids["resident_id"])) == 4


def test_a_refused_form_may_be_sent_again_once_its_cause_is_gone(team):
    form = {"room": "study", "from": "22:00", "until": "07:00", "once": secrets.token_hex()}
    assert team.administrator.submit(team.path(RESIDENT + "/charging"), **form).status_code == 400
    team.administrator.submit(team.path("/homes/{home_id}/rooms"), rooms="study")
    assert team.administrator.submit(team.path(RESIDENT + "/charging"), **form).status_code == 303


def test_a_late_repeat_does_not_say_that_it_was_done_now(site, team):
    form, path = {"name": "Kim", "once": secrets.token_hex()}, team.path(RESIDENT + "/details")
    team.administrator.submit(path, **form)
    site.clock.ahead = 5 * MINUTE
    assert "not done again" in team.administrator.read(
        team.administrator.submit(path, **form).headers["location"]
    )


def test_a_kept_token_cannot_be_read_from_the_database_by_another_session_or_for_long(site, team):
    once = secrets.token_hex()
    result = pair(team, once).headers["location"]
    token = re.search(r'id="token">(\w+)', team.administrator.get(result).text)[1]
    stored = str(site.db.execute("SELECT * FROM sealed_answers").fetchall())
    assert not any(secret in stored for secret in (token, once, result.split("/")[-1], "Robin"))
    for other in (site.client(), team.caregiver, site.signed_in(team.ids["administrator_id"])):
        assert other.get(result).status_code == 410
    site.clock.ahead = HOUR + MINUTE
    assert team.administrator.get(result).status_code == 410


def test_a_kept_page_closes_with_its_session(site, team):
    result = pair(team, secrets.token_hex()).headers["location"]
    copy = site.client(cookies=team.administrator.cookies)
    team.administrator.submit("/sign-out")
    assert copy.get(result).status_code == 410


def test_a_form_cannot_send_its_reader_to_another_site(site, team):
    answer = site.client().post(team.path("/alerts/{alert_id}"), data={"shown_on": "//elsewhere.test"})
    assert answer.headers["location"] == "/sign-in?next=%2F&unsaved=yes"
