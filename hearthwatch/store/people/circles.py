"""Who is in whose circle, and in what order. The view `circles` is the one definition."""

from collections.abc import Collection, Sequence

from hearthwatch.store.connection import Connection, scalar


def residents_in_circle(db: Connection, person_id: int) -> list[int]:
    """The residents of whom this person may be told, in order of name."""
    rows = db.execute(
        "SELECT r.id FROM circles c JOIN residents r ON r.id = c.resident_id WHERE c.person_id = %s"
        " ORDER BY r.name, r.id",
        (person_id,),
    )
    return [resident_id for (resident_id,) in rows]


def circle_of(db: Connection, resident_id: int) -> list[int]:
    """The people in it, in the order in which they are told."""
    rows = db.execute("SELECT person_id FROM circles WHERE resident_id = %s ORDER BY turn", (resident_id,))
    return [person_id for (person_id,) in rows]


def has_narrow_circles(db: Connection, team_id: int) -> bool:
    """Whether anyone in the team is kept to some of its residents."""
    query = (
        "SELECT EXISTS (SELECT FROM people WHERE team_id = %s AND NOT in_every_circle AND revoked_at IS NULL)"
    )
    return scalar(bool, db.execute(query, (team_id,)))


def set_circles(db: Connection, person_id: int, resident_ids: Collection[int] | None) -> None:
    """Put the person in those residents' circles and no other, or with none in all of the team's."""
    db.execute("UPDATE people SET in_every_circle = %s WHERE id = %s", (resident_ids is None, person_id))
    if resident_ids is not None:
        db.execute(
            "DELETE FROM circle_members WHERE person_id = %s AND resident_id <> ALL(%s)",
            (person_id, list(resident_ids)),
        )
        db.execute(
            "INSERT INTO circle_members (resident_id, person_id) SELECT unnest(%s::integer[]), %s"
            " ON CONFLICT DO NOTHING",
            (list(resident_ids), person_id),
        )


def leave_circles(db: Connection, person_id: int) -> None:
    db.execute("DELETE FROM circle_members WHERE person_id = %s", (person_id,))


def set_circle_order(db: Connection, resident_id: int, person_ids: Sequence[int]) -> None:
    """From now on this circle has an order of its own, which the team's does not change."""
    db.execute(
        """
        INSERT INTO circle_members (resident_id, person_id, place)
        SELECT %s, * FROM unnest(%s::integer[]) WITH ORDINALITY
        ON CONFLICT (resident_id, person_id) DO UPDATE SET place = excluded.place
        """,
        (resident_id, list(person_ids)),
    )
