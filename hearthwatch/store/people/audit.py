"""The record of who viewed, exported or changed what."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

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


@dataclass(frozen=True, slots=True)
class Filter:
    resident_id: int | None = None  # whom an entry is about, or lists
    person: str | None = None  # any part of the actor's name or address
    since: int | None = None
    until: int | None = None
    before_id: int | None = None


@dataclass(frozen=True, slots=True)
class Reader:
    actor: str
    times: int
    last_at: int


EVERYTHING = Filter()


def record(db: Connection, team_id: int, actor: str, action: str, resident_id: int | None, now: int) -> None:
    db.execute(
        "INSERT INTO audit (at, team_id, actor, action, resident_id)"
        " VALUES (from_millis(%s), %s, %s, %s, %s)",
        (now, team_id, actor, action, resident_id),
    )


def record_view(
    db: Connection,
    team_id: int,
    actor: str,
    action: str,
    resident_id: int | None,
    listed: Collection[int],
    now: int,
) -> None:
    """Record a look at a page about one resident or none, on which others may be `listed`.

    What the same person saw on the same page a moment ago is left out.
    """
    lately = db.execute(
        "SELECT coalesce(listed, '{}') FROM audit WHERE team_id = %s AND at > from_millis(%s) AND actor = %s"
        " AND action = %s AND resident_id IS NOT DISTINCT FROM %s",
        (team_id, now - ONE_VIEW, actor, action, resident_id),
    ).fetchall()
    unseen = set(listed).difference(*(seen for (seen,) in lately))
    if unseen or not lately:
        db.execute(
            "INSERT INTO audit (at, team_id, actor, action, resident_id, listed)"
            " VALUES (from_millis(%s), %s, %s, %s, %s, %s)",
            (now, team_id, actor, action, resident_id, sorted(unseen) or None),
        )


def entries(db: Connection, team_id: int, limit: int, wanted: Filter = EVERYTHING) -> list[Entry]:
    """Newest first."""
    return (
        db.cursor(row_factory=class_row(Entry))
        .execute(
            """
            SELECT a.id, to_millis(a.at) AS at, a.actor, a.action, a.resident_id, r.name AS resident
            FROM audit a LEFT JOIN residents r ON r.id = a.resident_id
            WHERE a.team_id = %(team)s
              AND (%(resident_id)s::integer IS NULL OR a.resident_id = %(resident_id)s
                   OR a.listed @> ARRAY[%(resident_id)s::integer])
              AND (%(person)s::text IS NULL OR strpos(lower(a.actor), lower(%(person)s)) > 0)
              AND (%(since)s::bigint IS NULL OR a.at >= from_millis(%(since)s))
              AND (%(until)s::bigint IS NULL OR a.at < from_millis(%(until)s))
              AND (%(before_id)s::bigint IS NULL OR a.id < %(before_id)s)
            ORDER BY a.id DESC LIMIT %(limit)s
            """,
            {"team": team_id, "limit": limit, **asdict(wanted)},
            prepare=False,  # the best index depends on which filters are given
        )
        .fetchall()
    )


def readers(db: Connection, resident_id: int) -> list[Reader]:
    """Everyone whom the record has for this resident, the latest first."""
    rows = db.execute(
        """SELECT actor, count(*), to_millis(max(at)) FROM audit
           WHERE resident_id = %(resident)s OR listed @> ARRAY[%(resident)s::integer]
           GROUP BY actor ORDER BY 3 DESC""",
        {"resident": resident_id},
    )
    return [Reader(*row) for row in rows]
