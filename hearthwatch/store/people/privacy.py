"""A resident's consent, and their erasure."""

from dataclasses import dataclass

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.households import resident
from hearthwatch.store.people.watches import revoke_watch, watches


@dataclass(frozen=True, slots=True)
class Consent:
    recorded_at: int
    given: bool  # false: withdrawn
    by: str  # the resident, or someone who may decide for them
    recorded_by: str
    note: str


def record_consent(
    db: Connection, resident_id: int, *, given: bool, by: str, recorded_by: str, note: str = "", now: int
) -> None:
    """Withdrawing it also revokes the resident's watches, so that nothing more is collected."""
    with db.transaction():
        db.execute(
            """INSERT INTO consents (resident_id, recorded_at, given, decided_by, recorded_by, note)
               VALUES (%s, from_millis(%s), %s, %s, %s, %s)""",
            (resident(db, resident_id).id, now, given, by, recorded_by, note),
        )
        if not given:
            for watch in watches(db, resident_id):
                revoke_watch(db, watch.id, now)


def consents(db: Connection, resident_id: int) -> list[Consent]:
    """Newest first."""
    rows = db.execute(
        """
        SELECT to_millis(recorded_at), given, decided_by, recorded_by, note
        FROM consents WHERE resident_id = %s ORDER BY id DESC
        """,
        (resident_id,),
    )
    return [Consent(*row) for row in rows]


def erase_resident(db: Connection, resident_id: int) -> None:
    """Delete all that is stored about a resident, and their homes, past ones too, where nobody else lives."""
    with db.transaction():
        left = db.execute("SELECT id FROM homes WHERE left_by = %s", (resident_id,)).fetchall()
        # Before the rest, as it cascades to their state. A batch that holds the state commits before the
        # next statement looks for its uploads; any later one finds no state, and stores nothing.
        gone = db.execute("DELETE FROM residents WHERE id = %s RETURNING home_id", (resident_id,)).fetchone()
        if gone is None:
            raise InputError(f"there is no resident {resident_id}")
        db.execute("DELETE FROM uploads WHERE resident_id = %s", (resident_id,))
        # Without the lock, two housemates erased at once would each leave the home to the other.
        for home in sorted({gone, *left}):
            db.execute("SELECT FROM homes WHERE id = %s FOR UPDATE", home)
            db.execute(
                "DELETE FROM homes h WHERE id = %s"
                " AND NOT EXISTS (SELECT FROM residents WHERE home_id = h.id)",
                home,
            )
