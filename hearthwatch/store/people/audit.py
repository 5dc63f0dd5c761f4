"""The record of who viewed, exported or changed what."""

from dataclasses import dataclass

from psycopg.rows import class_row

from hearthwatch.clock import MINUTE
from hearthwatch.store.connection import Connection

ONE_VIEW = 15 * MINUTE  # an open page refreshes itself, and would otherwise drown the record


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    at: int
    actor: str
    action: str
    resident_id: int | None
    resident: str | None  # none once erased


def record(db: Connection, team_id: int, actor: str, action: str, resident_id: int | None, now: int) -> None:
    db.execute(
        "INSERT INTO audit (at, team_id, actor, action, resident_id)"
        " VALUES (from_millis(%s), %s, %s, %s, %s)",
        (now, team_id, actor, action, resident_id),
    )


def record_view(
    db: Connection, team_id: int, actor: str, action: str, resident_id: int | None, now: int
) -> None:
    """Record it, unless the same person looked at the same thing a moment ago."""
    seen = db.execute(
        "SELECT FROM audit WHERE team_id = %s AND at > from_millis(%s) AND actor = %s AND action = %s"
        " AND resident_id IS NOT DISTINCT FROM %s LIMIT 1",
        (team_id, now - ONE_VIEW, actor, action, resident_id),
    )
    if not seen.rowcount:
        record(db, team_id, actor, action, resident_id, now)


def entries(
    db: Connection, team_id: int, limit: int, resident_id: int | None = None, before_id: int | None = None
) -> list[Entry]:
    """Newest first."""
    return (
        db.cursor(row_factory=class_row(Entry))
        .execute(
            """
            SELECT a.id, to_millis(a.at) AS at, a.actor, a.action, a.resident_id, r.name AS resident
            FROM audit a LEFT JOIN residents r ON r.id = a.resident_id
            WHERE a.team_id = %(team)s
              AND (%(resident)s::bigint IS NULL OR a.resident_id = %(resident)s)
              AND (%(before)s::bigint IS NULL OR a.id < %(before)s)
            ORDER BY a.id DESC LIMIT %(limit)s
            """,
            {"team": team_id, "resident": resident_id, "before": before_id, "limit": limit},
            prepare=False,  # the best index depends on which filters are given
        )
        .fetchall()
    )
