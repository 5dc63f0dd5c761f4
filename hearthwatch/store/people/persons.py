"""The one record of a person. `accounts` and `contacts` read and write its two sides."""

from dataclasses import dataclass

from psycopg.rows import args_row

from hearthwatch.domain.parse import comparable
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection, scalar


@dataclass(frozen=True, slots=True)
class Person:
    id: int
    team_id: int
    name: str
    in_every_circle: bool
    has_account: bool
    is_contact: bool
    revoked: bool


_PEOPLE = """
    SELECT id, team_id, name, in_every_circle, email IS NOT NULL, url IS NOT NULL, revoked_at IS NOT NULL
    FROM people
"""


def insert_person(db: Connection, team_id: int, name: str) -> int:
    """As yet without an account or a way of being told."""
    added = db.execute(
        "INSERT INTO people (team_id, name) SELECT id, %s FROM teams WHERE id = %s RETURNING id",
        (name, team_id),
    )
    if not added.rowcount:
        raise InputError(f"there is no team {team_id}")
    return scalar(int, added)


def person(db: Connection, person_id: int) -> Person:
    cursor = db.cursor(row_factory=args_row(Person))
    if found := cursor.execute(_PEOPLE + "WHERE id = %s", (person_id,)).fetchone():
        return found
    raise InputError(f"there is no person {person_id}")


def people_of(db: Connection, team_id: int) -> list[Person]:
    cursor = db.cursor(row_factory=args_row(Person))
    return cursor.execute(_PEOPLE + "WHERE team_id = %s ORDER BY name, id", (team_id,)).fetchall()


def named(db: Connection, team_id: int, name: str) -> list[Person]:
    return [one for one in people_of(db, team_id) if comparable(one.name) == comparable(name)]


def rename(db: Connection, person_id: int, name: str) -> None:
    db.execute("UPDATE people SET name = %s WHERE id = %s", (name, person_id))
