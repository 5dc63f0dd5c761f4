"""Signing in, links, revocation and the record."""

import re
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from urllib.parse import urlsplit

import pytest
from typer.testing import CliRunner

from hearthwatch.actions import passwords
from hearthwatch.actions.signing_in import demo_link, first_run_link
from hearthwatch.clock import DAY, MINUTE
from hearthwatch.errors import InputError
from hearthwatch.services.cli.users import user
from hearthwatch.store.people import accounts, audit, households

from .people import PASSWORD, words

pytestmark = pytest.mark.caregivers

NEWCOMER = {"name": "Alex", "email": "Alex@Care.test", "password": PASSWORD, "team": "The family"}


def email_of(site, team, who="account_id"):
    return accounts.get_account(site.db, team.ids[who]).email


def sign_in(client, email, password=PASSWORD, **more):
    return client.post("/sign-in", data={"email": email, "password": password} | more)


def is_in(client):
    return client.get("/").status_code == 200


def shown(answer, name):
    return re.search(f'id="{name}">([^<]*)<', answer.text)[1]


def make_token(site, client):
    return site.with_token(shown(client.submit("/account/tokens", purpose="Rota"), "token"))


def test_the_first_runs_link_makes_one_administrator_however_many_open_it(site):
    site.db.execute("UPDATE accounts SET password_hash = NULL")
    older, link = (urlsplit(first_run_link(site.db, site.settings)).path for _ in range(2))
    assert site.client().get(older).status_code == 410
    refused = site.client().post(link, data=NEWCOMER | {"password": "short"})
    assert "12 to 256 characters" in words(refused)
    assert 'value="The family"' in refused.text

    forms = [NEWCOMER | {"email": f"first{n}@care.test"} for n in range(3)]
    with ThreadPoolExecutor() as threads:
        answers = list(threads.map(lambda form: site.client().post(link, data=form), forms))
    assert sorted(answer.status_code for answer in answers) == [303, 410, 410]
    assert first_run_link(site.db, site.settings) is None
    [(stored,)] = site.db.execute("SELECT password_hash FROM accounts WHERE email LIKE 'first%'")
    assert stored.startswith("$argon2id$")


def test_signing_in_forgives_letter_case_and_goes_on_to_the_page_that_was_wanted(site, team):
    client, page = site.client(), team.path("/residents/{resident_id}")
    assert client.get(page).headers["location"] == "/sign-in?next=" + page.replace("/", "%2F")
    answer = sign_in(client, f" {email_of(site, team).upper()} ", next=page)
    assert answer.headers["location"] == page
    assert {"httponly", "samesite=lax"} <= set(answer.headers["set-cookie"].lower().split("; "))
    assert is_in(client)


@pytest.mark.parametrize(
    "wanted", ["//elsewhere.test", "https://elsewhere.test", "/\\elsewhere.test", "/a\n"]
)
def test_signing_in_never_leads_to_another_site(site, team, wanted):
    assert sign_in(site.client(), email_of(site, team), next=wanted).headers["location"] == "/"


def test_behind_an_https_proxy_the_cookie_is_secure(site, team):
    answer = sign_in(site.client(headers={"Origin": "https://care.test"}), email_of(site, team))
    assert "; secure" in answer.headers["set-cookie"].lower()


@pytest.mark.parametrize(
    "header",
    [
        {"Origin": "https://elsewhere.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_form_from_another_site_is_refused_even_before_a_session(site, team, header):
    assert sign_in(site.client(headers=header), email_of(site, team)).status_code == 403


def test_a_wrong_password_and_an_unknown_address_get_the_same_answer(site, team):
    wrong = sign_in(site.client(), email_of(site, team), "not the password")
    unknown = sign_in(site.client(), "nobody@care.test")
    assert (wrong.status_code, words(wrong)) == (unknown.status_code, words(unknown))
    assert "not the password" not in wrong.text


def test_guesses_made_at_once_are_throttled_for_a_while_and_open_sessions_go_on(site, team):
    email = email_of(site, team)
    with ThreadPoolExecutor(8) as threads:
        codes = list(threads.map(lambda n: sign_in(site.client(), email, f"guess {n}").status_code, range(8)))
    assert sorted(codes) == [400] * 5 + [429] * 3
    assert sign_in(site.client(), email).status_code == 429
    assert is_in(team.caregiver)
    assert sign_in(site.client(), email_of(site, team, "administrator_id")).status_code == 303
    site.clock.ahead = 16 * MINUTE
    assert sign_in(site.client(), email).status_code == 303


def test_one_address_cannot_guess_across_accounts(site, monkeypatch):
    monkeypatch.setattr(passwords, "ATTEMPTS_AN_ADDRESS", 2)
    for number, expected in enumerate(("do not match", "do not match", "too many")):
        with pytest.raises(InputError, match=expected):
            passwords.check_password(site.db, f"{number}@care.test", "guess", "an address", site.clock())


def test_signing_in_often_is_not_throttled(site, team):
    assert {sign_in(site.client(), email_of(site, team)).status_code for _ in range(7)} == {303}


def test_a_session_ends_at_sign_out_and_after_thirty_days(site, team):
    copy = site.client(cookies=team.caregiver.cookies)
    team.caregiver.submit("/sign-out")
    assert not is_in(copy)
    site.clock.ahead = 31 * DAY
    assert not is_in(team.administrator)


def test_revoking_an_account_ends_its_sessions_tokens_links_and_password(site, team):
    program = make_token(site, team.caregiver)
    link = urlsplit(shown(team.administrator.submit(team.path("/team/{account_id}/invite")), "link")).path
    assert program.get("/api/v1/residents").status_code == 200
    team.administrator.submit(team.path("/team/{account_id}/revoke"))
    assert not is_in(team.caregiver)
    assert program.get("/api/v1/residents").status_code == 401
    assert site.client().get(link).status_code == 410
    assert sign_in(site.client(), email_of(site, team)).status_code == 400


def test_a_new_password_ends_every_other_session_and_token(site, team):
    elsewhere, program = site.signed_in(team.ids["account_id"]), make_token(site, team.caregiver)
    assert team.caregiver.submit("/account/password", current="wrong", password="x" * 12).status_code == 400
    assert is_in(elsewhere)
    team.caregiver.submit("/account/password", current=PASSWORD, password="x" * 12)
    assert (is_in(team.caregiver), is_in(elsewhere)) == (True, False)
    assert program.get("/api/v1/residents").status_code == 401


def test_an_invitation_comes_from_the_public_address_and_works_once_and_for_three_days(site, team):
    link = shown(
        team.administrator.submit("/team", name="Kim", email="kim@care.test", role="caregiver"), "link"
    )
    assert link.startswith("https://care.test/invitation/")
    path, kim = urlsplit(link).path, site.client()
    site.clock.ahead = 4 * DAY
    assert kim.get(path).status_code == 410
    site.clock.ahead = 0
    assert "For Kim" in kim.read(path)
    kim.post(path, data={"password": PASSWORD})
    assert "Robin" in kim.read("/")
    assert kim.get("/team").status_code == 403
    assert site.client().post(path, data={"password": "x" * 12}).status_code == 410


@pytest.mark.parametrize("action", ["revoke", "role"])
def test_an_administrator_cannot_leave_the_team_without_one(team, action):
    answer = team.administrator.submit(team.path("/team/{administrator_id}/" + action), role="caregiver")
    assert "your own access" in words(answer)


def test_the_demos_link_signs_in_as_often_as_it_is_opened_and_no_password_does(site, team):
    path = urlsplit(demo_link(site.db, site.settings, team.id)).path
    for visitor in (site.client(follow_redirects=True), site.client(follow_redirects=True)):
        assert "Robin" in visitor.read(path)
    assert sign_in(site.client(), f"demo-{team.id}@hearthwatch.invalid", "").status_code == 400


def test_no_secret_is_stored_as_it_is(site, team):
    token = team.caregiver.cookies["hearthwatch_session"]
    rows = str(site.db.execute("SELECT * FROM credentials").fetchall())
    assert token not in rows
    assert repr(sha256(token.encode()).digest()) in rows


def test_the_record_says_who_viewed_exported_and_erased_and_outlasts_the_name(site, team):
    resident = team.path("/residents/{resident_id}")
    for _ in range(3):
        team.caregiver.get(resident)
    site.clock.ahead = 16 * MINUTE
    team.caregiver.get(resident)
    team.administrator.submit(resident + "/export")
    team.administrator.submit(resident + "/details", name="")  # refused, so it changed nothing
    entries = audit.entries(site.db, team.id, 10, audit.Filter(team.ids["resident_id"]))
    assert [(entry.action, email_of(site, team) in entry.actor) for entry in entries] == [
        ("exported everything", False),
        ("viewed the resident", True),
        ("viewed the resident", True),
    ]
    team.administrator.submit(resident + "/details", name="Quentin")
    team.administrator.submit(resident + "/erase", name="quentin")
    record = team.administrator.read("/record")
    assert team.path("Erased resident {resident_id}") in record
    assert "Exported everything" in record
    assert "Quentin" not in record


def test_the_command_line_adds_resets_and_revokes(db, settings):
    def run(*arguments):
        answer = CliRunner().invoke(user, arguments, env=settings.environment(), catch_exceptions=False)
        return answer.stdout

    households.ensure_team(db, "Family")
    assert "/welcome/" in run("first")
    assert "/invitation/" in run("add", "Kim@care.test", "=Kim")
    run("role", "kim@care.test", "administrator")
    run("revoke", "kim@care.test")
    assert "kim@care.test,'=Kim,Family,administrator,revoked" in run("list")
    assert "/invitation/" in run("reset", "kim@care.test")
    assert "invited" in run("list")
    with pytest.raises(InputError, match="no account for sam@care"):
        run("reset", "sam@care.test")
