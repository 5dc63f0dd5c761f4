"""`hearthwatch user`. Passwords are chosen in the browser, so none is ever typed on a command line."""

import sys
from typing import Annotated

import typer

from hearthwatch.actions import accounts, second_factor
from hearthwatch.actions.signing_in import first_run_link
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_rows
from hearthwatch.settings import read_settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.accounts import Role, accounts_with, list_accounts

from .contacts import Residents, Team
from .database import at_the_terminal, database, team_id, team_to_add_to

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
    team: Team = None,
    resident: Residents = None,
) -> None:
    """Add an account, and print the one-time link with which they choose a password.

    A contact with this name and these residents is taken to be the same person.
    """
    with database() as db, db.transaction():
        _, link = accounts.invite(
            db,
            at_the_terminal(),
            read_settings(),
            team_to_add_to(db, team),
            email,
            name,
            role,
            resident or (),
        )
    print(link)


@user.command()
def reset(
    email: str,
    team: Team = None,
    lost_phone: Annotated[bool, typer.Option("--lost-phone", help="Remove their second factor too.")] = False,
) -> None:
    """Print a one-time link for a new password. It also lets a revoked account back in."""
    with database() as db, db.transaction():
        account, link = accounts.let_back_in(
            db, at_the_terminal(), read_settings(), _account(db, email, team)
        )
        if lost_phone:
            accounts.remove_second_factor(db, at_the_terminal(), account.id)
    print(link)


@user.command("role")
def change_role(
    email: str, role: Annotated[Role, typer.Argument(case_sensitive=False)], team: Team = None
) -> None:
    """Make someone an administrator or a caregiver."""
    with database() as db:
        accounts.change_role(db, at_the_terminal(), _account(db, email, team), role)


@user.command()
def revoke(email: str, team: Team = None) -> None:
    """End everything at once: their password, sessions, API tokens, links, circles and alerts."""
    with database() as db:
        for other in accounts.revoke(db, at_the_terminal(), _account(db, email, team)):
            print(f"warning: contact {other.id}, also {other.name}, is still told of alerts", file=sys.stderr)


@user.command("second-factor")
def require_second_factor(
    required: Annotated[bool, typer.Option("--required/--optional")], team: Team = None
) -> None:
    """Say whether everyone in a team needs a code from an app to sign in."""
    with database() as db:
        second_factor.require(db, at_the_terminal(), team_id(db, team), required)


@user.command("list")
def list_users() -> None:
    """List the accounts of every team."""
    with database() as db:
        rows = [
            (one.email, one.name, one.team, one.role, one.standing, one.id, one.has_second_factor)
            for one in list_accounts(db)
        ]
    write_rows(sys.stdout, ("email", "name", "team", "role", "standing", "person", "second_factor"), rows)


def _account(db: Connection, email: str, team: str | None) -> int:
    found = [one for one in accounts_with(db, email) if team is None or one.team_id == team_id(db, team)]
    if not found:
        raise InputError(f"there is no account for {email}; `hearthwatch user list` shows them")
    if len(found) > 1:
        raise InputError(f"choose with --team: {email} is in {', '.join(one.team for one in found)}")
    return found[0].id
