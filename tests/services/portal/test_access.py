"""Who gets in: several teams for one address, a second factor, and administrators acting at once."""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pyotp
import pytest

from hearthwatch.actions import accounts as account_actions
from hearthwatch.actions.actor import account_holder
from hearthwatch.clock import MINUTE, SECOND
from hearthwatch.errors import InputError
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.connection import connect
from hearthwatch.store.people import accounts, persons

from .people import PASSWORD, words
from .test_accounts import email_of, is_in, make_token, shown, sign_in

pytestmark = pytest.mark.caregivers

OTHER_PASSWORD = "five quite other words here"


def link_in(answer):
    return urlsplit(shown(answer, "link")).path


def second_steps(answer):
    return re.findall(r'action="(/sign-in/[^"]+)"', answer.text)


def code(site, secret):
    return pyotp.TOTP(secret).at(site.clock() // SECOND)


def turn_on(site, client):
    """Gives the secret, with the clock moved on to its next code."""
    page = client.get("/account/second-factor")
    secret, csrf = shown(page, "key"), re.search(r'name="csrf" value="(\w+)"', page.text)[1]
    form = {"csrf": csrf, "secret": secret, "code": code(site, secret), "password": PASSWORD}
    assert client.post("/account/second-factor", data=form).status_code == 303
    site.clock.ahead += 30 * SECOND
    return secret


def join(site, team, email, password):
    invited = team.administrator.submit("/team", name="Kim", email=email, role="caregiver")
    site.client().post(link_in(invited), data={"password": password})
    return invited


def test_a_new_password_works_at_once_after_five_wrong_ones(site, team):
    email = email_of(site, team)
    assert [sign_in(site.client(), email, "wrong").status_code for _ in range(6)][-1] == 429
    link = link_in(team.administrator.submit(team.path("/team/{account_id}/invite")))
    site.client().post(link, data={"password": OTHER_PASSWORD})
    assert sign_in(site.client(), email, OTHER_PASSWORD).status_code == 303


def test_inviting_an_address_that_another_team_has_reveals_nothing_and_takes_nothing_over(site, team):
    other = site.add_team("Zebedee")
    email = email_of(site, other)
    taken, free = (join(site, team, one, OTHER_PASSWORD) for one in (email, f"free-{email}"))
    assert words(taken).replace(shown(taken, "link"), "") == words(free).replace(shown(free, "link"), "")
    for password, seen, unseen in ((PASSWORD, "Zebedee", "Robin"), (OTHER_PASSWORD, "Robin", "Zebedee")):
        client = site.client()
        sign_in(client, email, password)
        assert seen in client.read("/")
        assert unseen not in client.read("/")


def test_one_password_for_two_teams_asks_which(site, team):
    other, client = site.add_team("Zebedee"), site.client()
    join(site, team, email_of(site, other), PASSWORD)
    asked = sign_in(client, email_of(site, other))
    assert "Which team?" in words(asked)
    assert not is_in(client)
    client.post(second_steps(asked)[0])
    assert "Zebedee" in client.read("/")


def test_an_account_in_another_team_gives_no_free_guesses(site, team):
    other = site.add_team()
    email = email_of(site, other)
    join(site, team, email, OTHER_PASSWORD)
    for _ in range(5):
        assert sign_in(site.client(), email, OTHER_PASSWORD).status_code == 303
    assert sign_in(site.client(), email, PASSWORD).status_code == 400


@pytest.mark.parametrize("change", [account_actions.revoke, account_actions.change_role])
def test_of_two_administrators_who_remove_each_other_at_once_one_stays(site, team, change):
    pair = team.ids["administrator_id"], site.add_account(team.id, accounts.Role.ADMINISTRATOR)
    actors = [account_holder(accounts.get_account(site.db, one), site.clock()) for one in pair]
    role = ["caregiver"] if change is account_actions.change_role else []

    def remove(actor, other):
        with connect(site.settings.database_url) as db:
            change(db, actor, other, *role)

    with ThreadPoolExecutor() as threads:
        outcomes = [threads.submit(remove, *both) for both in zip(actors, pair[::-1], strict=True)]
    assert sorted(isinstance(outcome.exception(), InputError) for outcome in outcomes) == [False, True]
    members = accounts.list_accounts(site.db, team.id)
    assert sum(one.is_administrator and one.standing == "active" for one in members) == 1


def test_a_new_link_for_someone_just_revoked_is_refused_until_they_are_let_back_in(site, team):
    team.administrator.submit(team.path("/team/{account_id}/revoke"))
    assert "has been revoked" in words(team.administrator.submit(team.path("/team/{account_id}/invite")))
    assert accounts.get_account(site.db, team.ids["account_id"]).standing == "revoked"
    link = link_in(team.administrator.submit(team.path("/team/{account_id}/reinstate")))
    assert site.client().post(link, data={"password": PASSWORD}).status_code == 303


def test_a_link_that_a_revoked_administrator_made_for_another_is_dead(site, team):
    link = link_in(team.administrator.submit(team.path("/team/{account_id}/invite")))
    second = site.signed_in(site.add_account(team.id, accounts.Role.ADMINISTRATOR))
    second.submit(team.path("/team/{administrator_id}/revoke"))
    assert site.client().get(link).status_code == 410


def test_a_contact_who_is_invited_stays_one_person_whose_links_end_with_their_account(site, team):
    contact = team.ids["contact_id"]
    link = "/a/" + issue_link(site.db, team.ids["alert_id"], contact, site.clock())
    team.administrator.submit("/team", name="robin", email="robin@care.test", role="caregiver")
    assert persons.person(site.db, contact).has_account
    assert "1 Robin Street" in site.client().read(link)
    team.administrator.submit(f"/team/{contact}/revoke")
    assert site.client().post(link, data={"answer": "resolve"}).status_code == 410
    assert "Nobody in this team is told" in team.administrator.read("/contacts")


def test_with_a_second_factor_a_password_is_not_enough_and_a_code_works_once(site, team):
    elsewhere, program = site.signed_in(team.ids["account_id"]), make_token(site, team.caregiver)
    secret, client = turn_on(site, team.caregiver), site.client()
    assert (is_in(team.caregiver), is_in(elsewhere)) == (True, False)
    assert program.get("/api/v1/residents").status_code == 401

    [step] = second_steps(sign_in(client, email_of(site, team)))
    assert not is_in(client)
    assert not is_in(site.client(cookies={"hearthwatch_session": step.rpartition("/")[2]}))
    assert client.post(step, data={"code": ""}).status_code == 400
    right = code(site, secret)
    entered = client.post(step, data={"code": f"{right[:3]} {right[3:]}", "next": "/alerts"})
    assert (entered.headers["location"], is_in(client)) == ("/alerts", True)

    [again] = second_steps(sign_in(site.client(), email_of(site, team)))
    assert "used already" in words(site.client().post(again, data={"code": right}))


def test_codes_cannot_be_guessed_and_the_second_step_expires(site, team):
    secret = turn_on(site, team.caregiver)
    [step] = second_steps(sign_in(site.client(), email_of(site, team)))
    assert [site.client().post(step, data={"code": "x"}).status_code for _ in range(5)] == [400] * 5
    assert site.client().post(step, data={"code": code(site, secret)}).status_code == 429
    site.clock.ahead += 16 * MINUTE
    assert site.client().post(step, data={"code": code(site, secret)}).status_code == 410


def test_a_password_link_is_no_way_round_a_second_factor_but_an_administrator_can_remove_it(site, team):
    turn_on(site, team.caregiver)
    client, link = site.client(), link_in(team.administrator.submit(team.path("/team/{account_id}/invite")))
    assert second_steps(client.post(link, data={"password": OTHER_PASSWORD}))
    assert not is_in(client)
    team.administrator.submit(team.path("/team/{account_id}/lost-phone"))
    assert sign_in(client, email_of(site, team), OTHER_PASSWORD).status_code == 303


def test_once_it_is_required_nothing_opens_without_one_but_an_alerts_link(site, team):
    program = make_token(site, team.caregiver)
    assert "your own second factor" in words(team.administrator.submit("/team/second-factor", required="yes"))
    turn_on(site, team.administrator)
    team.administrator.submit("/team/second-factor", required="yes")
    assert team.caregiver.get("/").headers["location"] == "/account/second-factor"
    assert program.get("/api/v1/residents").status_code == 403
    link = issue_link(site.db, team.ids["alert_id"], team.ids["contact_id"], site.clock())
    assert team.caregiver.post(f"/a/{link}", data={"answer": "acknowledge"}).status_code == 303
    turn_on(site, team.caregiver)
    assert is_in(team.caregiver)
