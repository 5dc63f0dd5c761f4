"""Inviting people to a team, and changing or ending their access."""

from collections.abc import Sequence

from hearthwatch.actions.actor import Actor
from hearthwatch.actions.circles import find_or_add_person, locked_person
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings
from hearthwatch.store.alerts import contacts
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, circles, credentials, households, persons
from hearthwatch.store.people.accounts import Account, Role
from hearthwatch.store.people.credentials import Kind
from hearthwatch.store.people.persons import Person


def invite(
    db: Connection,
    actor: Actor,
    settings: Settings,
    team_id: int,
    email: str,
    name: str,
    role: str,
    residents: Sequence[str] = (),
) -> tuple[Account, str]:
    """Add an account for a new person, or for the contact of that name: see `find_or_add_person`."""
    name = parse.line(name, "name")
    with db.transaction():
        person_id = find_or_add_person(db, team_id, name, residents, lambda person: not person.has_account)
        return give_account(db, actor, settings, person_id, email, role)


def give_account(
    db: Connection, actor: Actor, settings: Settings, person_id: int, email: str, role: str
) -> tuple[Account, str]:
    """Gives the account, and the one-time link with which its holder chooses a password."""
    details = parse.email(email, "email"), parse.choice(role, "role", Role)
    with db.transaction():
        if (person := locked_person(db, person_id)).has_account:
            raise InputError(f"{person.name} has an account already")
        accounts.open_account(db, person_id, *details)
        return invite_again(db, actor, settings, person_id)


def invite_again(db: Connection, actor: Actor, settings: Settings, account_id: int) -> tuple[Account, str]:
    """Gives the account, and a link for a new password in place of the last."""
    with db.transaction():
        account = _current_account(db, actor, account_id)
        token = credentials.replace(db, Kind.INVITATION, account_id, actor.now)
        credentials.mark_issuer(db, token, actor.account_id)
        actor.record(db, account.team_id, f"made a password link for {account.email} ({account.role})")
    return account, f"{settings.base_url}/invitation/{token}"


def let_back_in(db: Connection, actor: Actor, settings: Settings, account_id: int) -> tuple[Account, str]:
    """As `invite_again`, even for someone who was revoked. Their address for alerts must be given anew."""
    with db.transaction():
        person = _someone_else(db, actor, account_id)
        if person.revoked:
            accounts.reinstate_account(db, account_id)
            actor.record(db, person.team_id, f"let {person.name} back in")
        return invite_again(db, actor, settings, account_id)


def change_role(db: Connection, actor: Actor, account_id: int, role: str) -> None:
    chosen = parse.choice(role, "role", Role)
    with db.transaction():
        _someone_else(db, actor, account_id)
        account = accounts.get_account(db, account_id)
        accounts.set_role(db, account_id, chosen)
        if chosen is not Role.ADMINISTRATOR:
            credentials.revoke_issued_by(db, account_id)
        actor.record(db, account.team_id, f"changed the role of {account.email} to {chosen}")


def remove_second_factor(db: Connection, actor: Actor, account_id: int) -> None:
    """For someone who has lost their phone, which is signed out with all their devices."""
    with db.transaction():
        account = _current_account(db, actor, account_id)
        accounts.set_second_factor(db, account_id, None, None)
        credentials.revoke_all(db, Kind.SESSION, account_id)
        actor.record(db, account.team_id, f"removed the second factor of {account.email}")


def revoke(db: Connection, actor: Actor, account_id: int) -> list[Person]:
    """End everything: their ways in, the links that they made or were sent, their circles and their alerts.

    Gives the other contacts of the same name, who may be the same human and are still told of alerts.
    """
    with db.transaction():
        person = _someone_else(db, actor, account_id)
        account = accounts.get_account(db, account_id)
        contacts.stop_telling(db, account_id)
        circles.leave_circles(db, account_id)
        accounts.revoke_account(db, account_id, actor.now)
        credentials.revoke_issued_by(db, account_id)
        actor.record(db, account.team_id, f"revoked the account of {account.email}")
    return [other for other in persons.named(db, person.team_id, person.name) if other.is_contact]


def _current_account(db: Connection, actor: Actor, account_id: int) -> Account:
    if (person := _someone_else(db, actor, account_id)).revoked:
        raise InputError(f"{person.name} has been revoked")
    return accounts.get_account(db, account_id)


def _someone_else(db: Connection, actor: Actor, account_id: int) -> Person:
    """Nobody changes their own access, and one change waits for another, so an administrator always stays."""
    if account_id == actor.account_id:
        raise InputError("you cannot change your own access; ask another administrator")
    households.lock_team(db, persons.person(db, account_id).team_id)
    if actor.account_id is not None:
        own = accounts.get_account(db, actor.account_id)
        if not own.is_administrator or own.standing == "revoked":
            raise InputError("you have just ceased to be an administrator, so nothing was changed")
    return persons.person(db, account_id)
