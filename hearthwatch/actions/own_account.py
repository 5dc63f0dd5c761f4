"""What people do to their own account: its password, its sessions and its API tokens."""

from hearthwatch.actions.actor import Actor
from hearthwatch.actions.passwords import check_own_password, set_password
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Account
from hearthwatch.store.people.credentials import Kind

MOST_TOKENS = 20


def sign_out(db: Connection, actor: Actor, session_token: str) -> None:
    account = _own(db, actor)
    with db.transaction():
        if session := credentials.find(db, Kind.SESSION, session_token, actor.now):
            credentials.revoke(db, session.id, account.id)
        actor.record(db, account.team_id, "signed out")


def sign_out_elsewhere(db: Connection, actor: Actor) -> str:
    """End every session, and give the token of a new one."""
    account = _own(db, actor)
    with db.transaction():
        actor.record(db, account.team_id, "signed out on other devices")
        return credentials.replace(db, Kind.SESSION, account.id, actor.now)


def change_password(db: Connection, actor: Actor, current: str, password: str, address: str) -> str:
    """End every session and token, and give a new session's. Call it outside a transaction."""
    account = _own(db, actor)
    check_own_password(db, account, current, address, actor.now)
    with db.transaction():
        set_password(db, account.id, password)
        actor.record(db, account.team_id, "changed their password")
        return credentials.issue(db, Kind.SESSION, account.id, actor.now)


def make_api_token(db: Connection, actor: Actor, purpose: str) -> str:
    account, label = _own(db, actor), parse.line(purpose, "purpose")
    if len(credentials.held_by(db, Kind.API, account.id, actor.now)) >= MOST_TOKENS:
        raise InputError(f"an account can have {MOST_TOKENS} tokens; revoke one first")
    with db.transaction():
        actor.record(db, account.team_id, "made an API token")
        return credentials.issue(db, Kind.API, account.id, actor.now, label)


def revoke_api_token(db: Connection, actor: Actor, token: str) -> None:
    """`token` is its number in the account's list."""
    account = _own(db, actor)
    with db.transaction():
        if not credentials.revoke(db, parse.whole_number(token, "token"), account.id):
            raise InputError("you have no such token")
        actor.record(db, account.team_id, "revoked an API token")


def _own(db: Connection, actor: Actor) -> Account:
    assert actor.account_id is not None
    return accounts.get_account(db, actor.account_id)
