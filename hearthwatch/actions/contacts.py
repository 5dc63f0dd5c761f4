"""Adding, changing and ordering the people who are told of a team's alerts."""

from datetime import time

from hearthwatch.alerts.channels import check_url
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts, contacts
from hearthwatch.store.alerts.contacts import Contact, Duty
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.households import checked_timezone, one_line, teams

MAX_CONTACTS = 100  # a team


def owns_the_server(db: Connection) -> bool:
    """Whether a team's administrator may be trusted with its network: only if no other team shares it."""
    return len(teams(db)) == 1


def add_contact(
    db: Connection, team_id: int, name: str, url: str, duty: Duty | None = None, trusted: bool = False
) -> int:
    """Add one at the end of the order. Only a `trusted` URL may lead into a private network."""
    url = url.strip()
    channel = check_url(url, trusted)
    if len(contacts.contacts_of(db, team_id)) >= MAX_CONTACTS:
        raise InputError(f"a team may have at most {MAX_CONTACTS} contacts")
    return contacts.insert_contact(
        db, team_id, one_line(name, "the contact's name"), duty, url, channel, trusted
    )


def change_contact(
    db: Connection,
    contact_id: int,
    name: str,
    duty: Duty | None,
    url: str | None = None,
    trusted: bool = False,
) -> None:
    """Without a URL, the contact keeps theirs. A new one must be tested again."""
    existing_contact(db, contact_id)
    url = (url or "").strip()
    channel = check_url(url, trusted) if url else None
    with db.transaction():
        contacts.set_details(db, contact_id, one_line(name, "the contact's name"), duty)
        if channel:
            contacts.set_url(db, contact_id, url, channel, trusted)
            alerts.drop_unanswered_tests(db, contact_id)


def move_contact(db: Connection, contact_id: int, place: int) -> None:
    """Place 1 is told first."""
    with db.transaction():
        order = _others(db, contact_id)
        order.insert(min(max(place - 1, 0), len(order)), contact_id)
        contacts.set_order(db, order)


def remove_contact(db: Connection, contact_id: int) -> None:
    with db.transaction():
        contacts.set_order(db, _others(db, contact_id))
        contacts.delete_contact(db, contact_id)


def set_team_hours(db: Connection, team_id: int, timezone: str | None, digest_at: time) -> None:
    """Without a time zone, the team keeps the clock that it has: that of its first home, until one is set."""
    name = checked_timezone(db, timezone) if timezone else None
    with db.transaction():
        contacts.update_team_hours(db, team_id, name, digest_at)


def existing_contact(db: Connection, contact_id: int) -> Contact:
    contact = contacts.find_contact(db, contact_id)
    if contact is None:
        raise InputError(f"there is no contact {contact_id}")
    return contact


def _others(db: Connection, contact_id: int) -> list[int]:
    team = contacts.contacts_of(db, existing_contact(db, contact_id).team_id)
    return [contact.id for contact in team if contact.id != contact_id]
