"""Inviting people to a team, and changing or ending their access."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Account, Role
from hearthwatch.store.people.credentials import Kind


def invite(
    db: Connection, actor: Actor, settings: Settings, team_id: int, email: str, name: str, role: str
) -> tuple[Account, str]:
    """Add an account. Gives it, and the one-time link with which its holder chooses a password."""
    person = parse.email(email, "email"), parse.line(name, "name"), parse.choice(role, "role", Role)
    with db.transaction():
        return invite_again(db, actor, settings, accounts.add_account(db, team_id, *person))


def invite_again(db: Connection, actor: Actor, settings: Settings, account_id: int) -> tuple[Account, str]:
    """Gives the account, and a link for a new password in place of the last. It lets the revoked back in."""
    with db.transaction():
        account = _someone_else(db, actor, account_id)
        accounts.reinstate_account(db, account_id)
        token = credentials.replace(db, Kind.INVITATION, account_id, actor.now)
        actor.record(db, account.team_id, f"made a password link for {account.email} ({account.role})")
    return account, f"{settings.base_url}/invitation/{token}"


def change_role(db: Connection, actor: Actor, account_id: int, role: str) -> None:
    chosen = parse.choice(role, "role", Role)
    with db.transaction():
        account = _someone_else(db, actor, account_id)
        accounts.set_role(db, account_id, chosen)
        actor.record(db, account.team_id, f"changed the role of {account.email} to {chosen}")


def revoke(db: Connection, actor: Actor, account_id: int) -> None:
    with db.transaction():
        account = _someone_else(db, actor, account_id)
        accounts.revoke_account(db, account_id, actor.now)
        actor.record(db, account.team_id, f"revoked the account of {account.email}")


def _someone_else(db: Connection, actor: Actor, account_id: int) -> Account:
    """Nobody changes their own access, so a team always keeps an administrator."""
    if account_id == actor.account_id:
        raise InputError("you cannot change your own access; ask another administrator")
    return accounts.get_account(db, account_id)
