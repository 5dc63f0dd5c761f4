"""`hearthwatch user`. Passwords are chosen in the browser, so none is ever typed on a command line."""

import sys
from typing import Annotated

import typer

from hearthwatch.clock import wall_clock
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_rows
from hearthwatch.settings import read_settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, audit
from hearthwatch.store.people.accounts import Account, Role

from ..portal.links import first_run_link, invitation_link
from .database import database, team_to_add_to

user = typer.Typer(help="The accounts of caregivers and administrators.", add_completion=False)


@user.command()
def first() -> None:
    """Print a one-time link that creates the first administrator."""
    with database() as db:
        link = first_run_link(db, read_settings())
    if link is None:
        raise InputError("there is an administrator already; `hearthwatch user reset` replaces a password")
    print(link)


@user.command()
def add(
    email: str,
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.CAREGIVER,
    team: Annotated[str | None, typer.Option(help="The team's name or id, if there are several.")] = None,
) -> None:
    """Add an account, and print the one-time link with which they choose a password."""
    with database() as db, db.transaction():
        account_id = accounts.add_account(db, team_to_add_to(db, team), email, name, role)
        link = _invite(db, accounts.get_account(db, account_id))
    print(link)


@user.command()
def reset(email: str) -> None:
    """Print a one-time link for a new password. It also lets a revoked account back in."""
    with database() as db, db.transaction():
        link = _invite(db, _account(db, email))
    print(link)


@user.command("role")
def change_role(email: str, role: Annotated[Role, typer.Argument(case_sensitive=False)]) -> None:
    """Make someone an administrator or a caregiver."""
    with database() as db, db.transaction():
        account = _account(db, email)
        accounts.set_role(db, account.id, role)
        _record(db, account, f"changed the role of {account.email} to {role}")


@user.command()
def revoke(email: str) -> None:
    """End an account's access at once: its password, sessions, API tokens and links."""
    with database() as db, db.transaction():
        account = _account(db, email)
        accounts.revoke_account(db, account.id, wall_clock())
        _record(db, account, f"revoked the account of {account.email}")


@user.command("list")
def list_accounts() -> None:
    """List the accounts of every team."""
    with database() as db:
        rows = [(one.email, one.name, one.team, one.role, one.standing) for one in accounts.list_accounts(db)]
    write_rows(sys.stdout, ("email", "name", "team", "role", "standing"), rows)


def _account(db: Connection, email: str) -> Account:
    if account := accounts.find_account(db, email):
        return account
    raise InputError(f"there is no account for {email}; `hearthwatch user list` shows them")


def _invite(db: Connection, account: Account) -> str:
    _record(db, account, f"made a password link for {account.email} ({account.role})")
    return invitation_link(db, read_settings(), account.id, wall_clock())


def _record(db: Connection, account: Account, action: str) -> None:
    audit.record(db, account.team_id, audit.COMMAND_LINE, action, None, wall_clock())
