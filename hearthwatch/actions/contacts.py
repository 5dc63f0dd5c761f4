"""Adding, changing, ordering and testing the people who are told of a team's alerts."""

from hearthwatch.actions.actor import Actor
from hearthwatch.alerts import lifecycle
from hearthwatch.alerts.apprise_urls import check_url
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts, contacts
from hearthwatch.store.alerts.contacts import Contact
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households

MAX_CONTACTS = 100  # a team
ALWAYS = ("", "")  # as hours on duty


def add_contact(
    db: Connection, actor: Actor, team_id: int, name: str, url: str, duty: tuple[str, str] = ALWAYS
) -> int:
    """Add one at the end of the order, and give their id."""
    name, url, hours = parse.line(name, "name"), url.strip(), parse.hours(*duty)
    trusted = _may_use_private_network(db, actor)
    channel = check_url(url, trusted)
    with db.transaction():
        if len(contacts.contacts_of(db, team_id)) >= MAX_CONTACTS:
            raise InputError(f"a team may have at most {MAX_CONTACTS} contacts")
        contact_id = contacts.insert_contact(db, team_id, name, hours, url, channel, trusted)
        actor.record(db, team_id, f"added contact {contact_id} ({name})")
    return contact_id


def change_contact(
    db: Connection,
    actor: Actor,
    contact_id: int,
    name: str | None = None,
    url: str = "",
    duty: tuple[str, str] | None = None,
) -> None:
    """What is left out stays as it is. A new URL must be tested again."""
    old = _existing(db, contact_id)
    name = old.name if name is None else parse.line(name, "name")
    old_hours = (old.duty_from, old.duty_until) if old.duty_from and old.duty_until else None
    hours = old_hours if duty is None else parse.hours(*duty)
    trusted = _may_use_private_network(db, actor)
    channel = check_url(url.strip(), trusted) if url.strip() else None
    with db.transaction():
        contacts.set_details(db, contact_id, name, hours)
        if channel:
            contacts.set_url(db, contact_id, url.strip(), channel, trusted)
            alerts.drop_unanswered_tests(db, contact_id)
        actor.record(db, old.team_id, f"changed contact {contact_id} ({name})")


def move_contact(db: Connection, actor: Actor, contact_id: int, place: str) -> None:
    """Place 1 is told first."""
    index = parse.whole_number(place, "place", least=1) - 1
    with db.transaction():
        contact = _existing(db, contact_id)
        order = _others(db, contact)
        order.insert(index, contact_id)
        contacts.set_order(db, order)
        actor.record(db, contact.team_id, f"moved contact {contact_id} ({contact.name})")


def remove_contact(db: Connection, actor: Actor, contact_id: int) -> None:
    with db.transaction():
        contact = _existing(db, contact_id)
        contacts.set_order(db, _others(db, contact))
        contacts.delete_contact(db, contact_id)
        actor.record(db, contact.team_id, f"removed contact {contact_id} ({contact.name})")


def send_test(db: Connection, actor: Actor, contact_id: int) -> int:
    """Queue a test alert for this contact alone, and give its id."""
    with db.transaction():
        contact = _existing(db, contact_id)
        actor.record(db, contact.team_id, f"tested contact {contact_id} ({contact.name})")
        return lifecycle.send_test(db, contact_id, actor.name, actor.now)


def set_team_hours(
    db: Connection, actor: Actor, team_id: int, time_zone: str | None, digest: str | None
) -> None:
    """What is left out stays as it is. Until a team has a time zone, it keeps that of its first home."""
    zone = None if time_zone is None else households.checked_timezone(db, time_zone)
    digest_at = contacts.team_hours(db, team_id)[1] if digest is None else parse.time_of_day(digest, "digest")
    with db.transaction():
        contacts.update_team_hours(db, team_id, zone, digest_at)
        actor.record(db, team_id, "changed the team's time zone or digest")


def _may_use_private_network(db: Connection, actor: Actor) -> bool:
    """A team's administrator is trusted with the server's network only if no other team shares it."""
    return actor.is_operator or len(households.teams(db)) == 1


def _existing(db: Connection, contact_id: int) -> Contact:
    if contact := contacts.find_contact(db, contact_id):
        return contact
    raise InputError(f"there is no contact {contact_id}")


def _others(db: Connection, contact: Contact) -> list[int]:
    return [other.id for other in contacts.contacts_of(db, contact.team_id) if other.id != contact.id]
