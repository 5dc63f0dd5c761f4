"""Adding, changing, ordering and testing the people who are told of a team's alerts."""

from collections.abc import Sequence

from hearthwatch.actions.actor import Actor
from hearthwatch.actions.circles import find_or_add_person, locked_person
from hearthwatch.alerts import lifecycle
from hearthwatch.alerts.providers import checked_address, checked_call_number
from hearthwatch.domain import parse
from hearthwatch.domain.duty import Duty
from hearthwatch.errors import FieldError, InputError
from hearthwatch.settings import Settings
from hearthwatch.store.alerts import alerts, contacts, outbox
from hearthwatch.store.alerts.contacts import Contact
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, persons

MAX_CONTACTS = 1000  # a team: an agency's carers, and a few relatives of each of 200 residents
ALWAYS = ("", "")  # as hours on duty
NO_PROVIDERS = Settings()  # with which only an Apprise URL can be given


def add_contact(
    db: Connection,
    actor: Actor,
    team_id: int,
    name: str,
    address: str,
    duty: tuple[str, str] = ALWAYS,
    *,
    days: str = "",
    call: str = "",
    residents: Sequence[str] = (),
    settings: Settings = NO_PROVIDERS,
) -> int:
    """Add one at the end of the order, and give their id. See `change_contact` and `find_or_add_person`."""
    name = parse.line(name, "name")
    if not address.strip():
        raise FieldError("address", "is empty")
    with db.transaction():
        person_id = find_or_add_person(db, team_id, name, residents, lambda person: not person.is_contact)
        change_contact(db, actor, person_id, None, address, duty, days=days, call=call, settings=settings)
    return person_id


def change_contact(
    db: Connection,
    actor: Actor,
    person_id: int,
    name: str | None = None,
    address: str = "",
    duty: tuple[str, str] | None = None,
    *,
    days: str | None = None,
    call: str | None = None,
    settings: Settings = NO_PROVIDERS,
) -> None:
    """Change how someone is told, or give a person with an account a way. What is left out stays as it is.

    `address` is a phone number, an e-mail address or an Apprise URL, and a new one must be tested again.
    `duty` is hours, on the weekdays `days`. `call` is the number to ring when they do not answer, if any.
    """
    with db.transaction():
        person, old = locked_person(db, person_id), contacts.find_contact(db, person_id)
        if old is None and len(contacts.contacts_of(db, person.team_id)) >= MAX_CONTACTS:
            raise InputError(f"a team may have at most {MAX_CONTACTS} contacts")
        name = person.name if name is None else parse.line(name, "name")
        persons.rename(db, person_id, name)
        if old is None or address.strip() not in ("", old.address):
            trusted = _may_use_private_network(db, actor)
            contacts.set_url(db, person_id, *checked_address(address, settings, trusted), trusted)
            alerts.drop_unanswered_tests(db, person_id)
        before = old.duty if old else Duty()
        weekdays = before.days if days is None else parse.weekdays(days, "days")
        contacts.set_duty(db, person_id, Duty(weekdays, before.hours if duty is None else parse.hours(*duty)))
        if call is not None and call != (old and old.call_number):
            contacts.set_call_number(
                db, person_id, checked_call_number(call, settings) if call.strip() else None
            )
        actor.record(db, person.team_id, f"{'changed' if old else 'added'} contact {person_id} ({name})")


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
    """They are told of nothing more. An account, if they have one, stays."""
    with db.transaction():
        contact = _existing(db, contact_id)
        contacts.set_order(db, _others(db, contact))
        contacts.stop_telling(db, contact_id)
        actor.record(db, contact.team_id, f"removed contact {contact_id} ({contact.name})")


def send_test(db: Connection, actor: Actor, contact_id: int) -> int:
    """Queue a test alert for this contact alone, and give its id."""
    with db.transaction():
        contact = _existing(db, contact_id)
        actor.record(db, contact.team_id, f"tested contact {contact_id} ({contact.name})")
        return lifecycle.send_test(db, contact_id, actor.name, actor.now)


def report_ringing(db: Connection, actor: Actor, alert_id: int, rang: str) -> None:
    """Keep whether a test alert sounded through Do Not Disturb: `yes` or `no`."""
    rings = parse.choice(rang, "rang", ("yes", "no")) == "yes"
    with db.transaction():
        test = alerts.lock_alert(db, alert_id)
        if test and test.contact_id and test.state == "open" and outbox.reached_by(db, alert_id):
            contacts.set_rings_through(db, test.contact_id, rings)
            actor.record(db, test.team_id, f"said that test {alert_id} {'rang' if rings else 'was silent'}")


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
