"""The ways in: a password, the first run's link, an invitation and the demo's link.

Nobody is an actor until they are in, so these take the time instead. Each way gives a new session's token.
"""

from dataclasses import dataclass

from hearthwatch.actions.actor import account_holder
from hearthwatch.actions.circles import EVERYONE, find_or_add_person
from hearthwatch.actions.passwords import check_password, set_password
from hearthwatch.actions.second_factor import check_code
from hearthwatch.clock import wall_clock
from hearthwatch.domain import parse
from hearthwatch.errors import DeadLinkError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials, households
from hearthwatch.store.people.accounts import Account, Role
from hearthwatch.store.people.credentials import Credential, Kind

_WHAT_NOW = {
    Kind.FIRST_RUN: "Sign in. If there is no account yet, `hearthwatch up` prints a new link when it starts.",
    Kind.INVITATION: "It has been used, or has expired. Ask your administrator for a new one.",
    Kind.SIGNING_IN: "Too long has passed since you gave your password. Sign in again.",
    Kind.DEMO: "Run the demo again for a new one.",
}


@dataclass(frozen=True, slots=True)
class Halfway:
    """The password was right for this account. It opens with `token`, and its second factor if any."""

    account: Account
    token: str


def sign_in(db: Connection, email: str, password: str, address: str, now: int) -> str | list[Halfway]:
    """Halfway if a code or the choice of a team is needed. Outside a transaction, so that failures count."""
    opened = check_password(db, parse.line(email, "email"), password, address, now)
    return _enter_or_ask(db, [accounts.get_account(db, one) for one in opened], now)


def finish_signing_in(db: Connection, token: str, code: str, now: int) -> str:
    """Outside a transaction, so that failures count."""
    link = live_link(db, Kind.SIGNING_IN, token, now)
    account = holder_of(db, link)
    check_code(db, account.id, code, now)
    with db.transaction():
        _use_up(db, link)
        return _enter(db, account, "signed in", now)


def first_run_link(db: Connection, settings: Settings) -> str | None:
    """A one-time link that creates the first administrator, or none if there is one. It replaces the last."""
    if accounts.any_administrator_can_sign_in(db):
        return None
    return f"{settings.base_url}/welcome/{credentials.replace(db, Kind.FIRST_RUN, None, wall_clock())}"


def become_first_administrator(
    db: Connection, token: str, team: str, email: str, name: str, password: str, now: int
) -> str:
    with db.transaction():
        _use_up(db, live_link(db, Kind.FIRST_RUN, token, now))
        team_id = households.ensure_team(db, parse.line(team, "team"))
        name = parse.line(name, "name")
        account_id = find_or_add_person(db, team_id, name, [EVERYONE], lambda person: not person.has_account)
        accounts.open_account(db, account_id, parse.email(email, "email"), Role.ADMINISTRATOR)
        set_password(db, account_id, password)
        return _enter(db, accounts.get_account(db, account_id), "became the first administrator", now)


def accept_invitation(db: Connection, token: str, password: str, now: int) -> str | list[Halfway]:
    """A new password is no way round a second factor."""
    with db.transaction():
        link = live_link(db, Kind.INVITATION, token, now)
        _use_up(db, link)
        account = holder_of(db, link)
        set_password(db, account.id, password)
        account_holder(account, now).record(db, account.team_id, "chose a password")
        return _enter_or_ask(db, [account], now)


def demo_link(db: Connection, settings: Settings, team_id: int) -> str:
    """A link that signs in as an administrator of a team of simulated residents, as often as it is opened."""
    email = f"demo-{team_id}@hearthwatch.invalid"
    if known := [one for one in accounts.accounts_with(db, email) if one.team_id == team_id]:
        account_id = known[0].id
    else:
        account_id = accounts.add_account(db, team_id, email, "Demo visitor", Role.ADMINISTRATOR)
    return f"{settings.base_url}/demo/{credentials.replace(db, Kind.DEMO, account_id, wall_clock())}"


def enter_demo(db: Connection, token: str, now: int) -> str:
    return _enter(db, holder_of(db, live_link(db, Kind.DEMO, token, now)), "signed in", now)


def live_link(db: Connection, kind: Kind, token: str, now: int) -> Credential:
    """Raises `DeadLinkError` unless it can still be used."""
    link = credentials.find(db, kind, token, now)
    if link is None or (kind is Kind.FIRST_RUN and accounts.any_administrator_can_sign_in(db)):
        raise DeadLinkError(_WHAT_NOW[kind])
    return link


def holder_of(db: Connection, link: Credential) -> Account:
    assert link.account_id is not None
    return accounts.get_account(db, link.account_id)


def _use_up(db: Connection, link: Credential) -> None:
    if not credentials.revoke(db, link.id, link.account_id):
        raise DeadLinkError(_WHAT_NOW[Kind(link.kind)])


def _enter_or_ask(db: Connection, opened: list[Account], now: int) -> str | list[Halfway]:
    if len(opened) == 1 and not opened[0].has_second_factor:
        return _enter(db, opened[0], "signed in", now)
    return [Halfway(one, credentials.issue(db, Kind.SIGNING_IN, one.id, now)) for one in opened]


def _enter(db: Connection, account: Account, did: str, now: int) -> str:
    with db.transaction():
        account_holder(account, now).record(db, account.team_id, did)
        return credentials.issue(db, Kind.SESSION, account.id, now)
