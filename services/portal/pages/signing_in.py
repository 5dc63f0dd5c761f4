"""The ways in: a password, the first run's link, an invitation and the demo's link."""

import re

from litestar.exceptions import HTTPException
from litestar.status_codes import HTTP_410_GONE

from hearthwatch.actions.teams import caring_teams
from hearthwatch.errors import InputError
from hearthwatch.store.people import accounts, audit, credentials, households
from hearthwatch.store.people.accounts import Account, Role
from hearthwatch.store.people.credentials import Credential, Kind

from ..passwords import SHORTEST, check_password, hash_password
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ANYONE)

_GONE = {
    Kind.FIRST_RUN: "Sign in. If there is no account yet, `hearthwatch up` prints a new link when it starts.",
    Kind.INVITATION: "It has been used, or has expired. Ask your administrator for a new one.",
    Kind.DEMO: "Run the demo again for a new one.",
}


@routes.get("/sign-in")
def sign_in_page(context: RequestContext) -> Reply:
    return context.show("sign_in.html", next=_destination(context))


@routes.post("/sign-in", sign_in_page, atomic=False)
def sign_in(context: RequestContext) -> Reply:
    email = context.form.text("email")
    check_password(context.db, email, context.form.raw("password"), context.address, context.now)
    if account := accounts.find_account(context.db, email):
        return _enter(context, account, "signed in", _destination(context))
    raise InputError("that account is gone")


@routes.get("/welcome/{token:str}")
def welcome_page(context: RequestContext, token: str) -> Reply:
    _first_run(context, token)
    return context.show("welcome.html", teams=caring_teams(context.db), shortest=SHORTEST)


@routes.post("/welcome/{token:str}", welcome_page)
def create_administrator(context: RequestContext, token: str) -> Reply:
    db, form = context.db, context.form
    _use_up(context, _first_run(context, token))
    team_id = households.ensure_team(db, form.text("team"))
    account_id = accounts.add_account(db, team_id, form.text("email"), form.text("name"), Role.ADMINISTRATOR)
    accounts.set_password_hash(db, account_id, hash_password(form.raw("password")))
    return _enter(context, accounts.get_account(db, account_id), "became the first administrator", "/setup")


@routes.get("/invitation/{token:str}")
def invitation_page(context: RequestContext, token: str) -> Reply:
    invited = _holder(context, _link(context, Kind.INVITATION, token))
    return context.show("invitation.html", invited=invited, shortest=SHORTEST)


@routes.post("/invitation/{token:str}", invitation_page)
def accept_invitation(context: RequestContext, token: str) -> Reply:
    link = _link(context, Kind.INVITATION, token)
    _use_up(context, link)
    account = _holder(context, link)
    accounts.set_password_hash(context.db, account.id, hash_password(context.form.raw("password")))
    return _enter(context, account, "chose a password", "/")


@routes.get("/demo/{token:str}")
def enter_demo(context: RequestContext, token: str) -> Reply:
    return _enter(context, _holder(context, _link(context, Kind.DEMO, token)), "signed in", "/")


def _enter(context: RequestContext, account: Account, action: str, location: str) -> Reply:
    audit.record(context.db, account.team_id, account.signature, action, None, context.now)
    return context.begin_session(account.id, location)


def _destination(context: RequestContext) -> str:
    """Where they were going, if it is plainly a page of ours."""
    wanted = context.form.raw("next")
    return wanted if re.fullmatch(r"(/[a-z0-9-]+)+", wanted) else "/"


def _first_run(context: RequestContext, token: str) -> Credential:
    if accounts.any_administrator_can_sign_in(context.db):
        raise _gone(Kind.FIRST_RUN)
    return _link(context, Kind.FIRST_RUN, token)


def _link(context: RequestContext, kind: Kind, token: str) -> Credential:
    if link := credentials.find(context.db, kind, token, context.now):
        return link
    raise _gone(kind)


def _holder(context: RequestContext, link: Credential) -> Account:
    assert link.account_id is not None
    return accounts.get_account(context.db, link.account_id)


def _use_up(context: RequestContext, link: Credential) -> None:
    if not credentials.revoke(context.db, link.id, link.account_id):
        raise _gone(Kind(link.kind))


def _gone(kind: Kind) -> HTTPException:
    return HTTPException(_GONE[kind], status_code=HTTP_410_GONE)
