"""`hearthwatch user`. Passwords are chosen in the browser, so none is ever typed on a command line."""

import sys
from typing import Annotated

import typer

from hearthwatch.actions import accounts
from hearthwatch.actions.signing_in import first_run_link
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_rows
from hearthwatch.settings import read_settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.accounts import Account, Role, find_account, list_accounts

from .database import at_the_terminal, database, team_to_add_to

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
        _, link = accounts.invite(
            db, at_the_terminal(), read_settings(), team_to_add_to(db, team), email, name, role
        )
    print(link)


@user.command()
def reset(email: str) -> None:
    """Print a one-time link for a new password. It also lets a revoked account back in."""
    with database() as db:
        _, link = accounts.invite_again(db, at_the_terminal(), read_settings(), _account(db, email).id)
    print(link)


@user.command("role")
def change_role(email: str, role: Annotated[Role, typer.Argument(case_sensitive=False)]) -> None:
    """Make someone an administrator or a caregiver."""
    with database() as db:
        accounts.change_role(db, at_the_terminal(), _account(db, email).id, role)


@user.command()
def revoke(email: str) -> None:
    """End an account's access at once: its password, sessions, API tokens and links."""
    with database() as db:
        accounts.revoke(db, at_the_terminal(), _account(db, email).id)


@user.command("list")
def list_users() -> None:
    """List the accounts of every team."""
    with database() as db:
        rows = [(one.email, one.name, one.team, one.role, one.standing) for one in list_accounts(db)]
    write_rows(sys.stdout, ("email", "name", "team", "role", "standing"), rows)


def _account(db: Connection, email: str) -> Account:
    if account := find_account(db, email):
        return account
    raise InputError(f"there is no account for {email}; `hearthwatch user list` shows them")
