"""Saying who is in whose circle, and in what order they are told."""

from collections.abc import Callable, Sequence

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.errors import FieldError, InputError
from hearthwatch.store.alerts import contacts
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import circles, households, persons
from hearthwatch.store.people.persons import Person

EVERYONE = "everyone"  # in place of residents' numbers: all of the team's, now and later
NOBODY = "nobody"  # as yet


def find_or_add_person(
    db: Connection, team_id: int, name: str, residents: Sequence[str], may_be: Callable[[Person], bool]
) -> int:
    """The one person with this name and these circles whom it `may_be`, or else a new one.

    So a contact who is then invited stays one person, whose alerts end when they are revoked.
    """
    households.lock_team(db, team_id)
    if not residents and circles.has_narrow_circles(db, team_id):
        raise FieldError("residents", "must be given, since not everyone in this team sees everyone")
    chosen = _chosen(db, team_id, residents or [EVERYONE])
    same = [
        one.id
        for one in persons.named(db, team_id, name)
        if may_be(one) and not one.revoked and _circles_of(db, one) == chosen
    ]
    if len(same) == 1:
        return same[0]
    person_id = persons.insert_person(db, team_id, name)
    circles.set_circles(db, person_id, chosen)
    return person_id


def choose_circles(db: Connection, actor: Actor, person_id: int, residents: Sequence[str]) -> None:
    """Put the person in the circles of these residents, or of `EVERYONE`, and in no other."""
    with db.transaction():
        person = locked_person(db, person_id)
        _set_circles(db, actor, person, _chosen(db, person.team_id, residents))


def add_to_circle(db: Connection, actor: Actor, resident_id: int, person_id: int) -> None:
    with db.transaction():
        team = persons.people_of(db, households.resident(db, resident_id).team_id)
        if person_id not in (one.id for one in team):
            raise InputError(f"this resident's team has no person {person_id}")
        person = locked_person(db, person_id)
        if (before := _circles_of(db, person)) is not None:
            _set_circles(db, actor, person, before | {resident_id})


def take_out_of_circle(db: Connection, actor: Actor, resident_id: int, person_id: int) -> None:
    """Someone who was in every circle stays in the others, but joins no later resident's."""
    with db.transaction():
        person, theirs = locked_person(db, person_id), set(circles.residents_in_circle(db, person_id))
        if resident_id in theirs:
            _set_circles(db, actor, person, theirs - {resident_id})


def move_in_circle(db: Connection, actor: Actor, resident_id: int, person_id: int, place: str) -> None:
    """Place 1 is told first of this resident."""
    index = parse.whole_number(place, "place", least=1) - 1
    with db.transaction():
        person = locked_person(db, person_id)
        order = [contact.id for contact in contacts.contacts_in_circle(db, resident_id)]
        if person_id not in order:
            raise InputError(f"{person.name} is not told of this resident's alerts")
        order.remove(person_id)
        order.insert(index, person_id)
        circles.set_circle_order(db, resident_id, order)
        actor.record(
            db, person.team_id, f"moved {person.name} to place {index + 1} in the circle", resident_id
        )


def locked_person(db: Connection, person_id: int) -> Person:
    """Read once their team is locked, so that two changes at once both count."""
    households.lock_team(db, persons.person(db, person_id).team_id)
    person = persons.person(db, person_id)
    if person.revoked:
        raise InputError(f"{person.name} has been revoked")
    return person


def _set_circles(db: Connection, actor: Actor, person: Person, chosen: set[int] | None) -> None:
    before = set(circles.residents_in_circle(db, person.id))
    circles.set_circles(db, person.id, chosen)
    contacts.pass_on_from(db, person.id)
    if chosen is None:
        actor.record(db, person.team_id, f"put {person.name} in every circle")
        return
    if person.in_every_circle and chosen == before:
        actor.record(db, person.team_id, f"kept {person.name} out of later residents' circles")
    for resident_id in sorted(chosen ^ before):
        did = f"put {person.name} in" if resident_id in chosen else f"took {person.name} out of"
        actor.record(db, person.team_id, f"{did} the circle", resident_id)


def _chosen(db: Connection, team_id: int, typed: Sequence[str]) -> set[int] | None:
    """None for everyone."""
    if EVERYONE in typed:
        return None
    chosen = {parse.whole_number(number, "residents") for number in typed if number != NOBODY}
    if strangers := chosen - {resident.id for resident in households.residents(db, team_id)}:
        raise InputError(f"this team has no resident {min(strangers)}")
    return chosen


def _circles_of(db: Connection, person: Person) -> set[int] | None:
    return None if person.in_every_circle else set(circles.residents_in_circle(db, person.id))
