"""What carers write about a resident, for each other."""

from typing import NamedTuple

from hearthwatch.store.connection import Connection, scalar


class ResidentNote(NamedTuple):
    id: int
    resident_id: int
    resident_name: str
    timezone: str  # the home's
    at: int
    who: str
    author_id: int | None
    note: str


def add_note(db: Connection, resident_id: int, at: int, who: str, author_id: int | None, note: str) -> int:
    added = db.execute(
        "INSERT INTO resident_notes (resident_id, at, who, author_id, note)"
        " VALUES (%s, from_millis(%s), %s, %s, %s) RETURNING id",
        (resident_id, at, who, author_id, note),
    )
    return scalar(int, added)


def remove_note(db: Connection, resident_id: int, note_id: int, account_id: int | None) -> bool:
    """False unless that account wrote it, or is an administrator's."""
    removed = db.execute(
        """DELETE FROM resident_notes WHERE resident_id = %(resident)s AND id = %(note)s AND (
               author_id = %(account)s
               OR EXISTS (SELECT FROM accounts WHERE id = %(account)s AND role = 'administrator'))""",
        {"resident": resident_id, "note": note_id, "account": account_id},
    )
    return removed.rowcount == 1


def notes_between(
    db: Connection, team_id: int, start: int, end: int, limit: int, resident_id: int | None = None
) -> list[ResidentNote]:
    """Newest first: about one resident, or all the team's."""
    rows = db.execute(
        """SELECT n.id, r.id, r.name, h.timezone, to_millis(at), who, author_id, note
           FROM resident_notes n JOIN residents r ON r.id = resident_id JOIN homes h ON h.id = r.home_id
           WHERE h.team_id = %s AND at BETWEEN from_millis(%s) AND from_millis(%s)
             AND r.id = coalesce(%s, r.id)
           ORDER BY at DESC, n.id DESC LIMIT %s""",
        (team_id, start, end, resident_id, limit),
        prepare=False,
    )
    return [ResidentNote(*row) for row in rows]
