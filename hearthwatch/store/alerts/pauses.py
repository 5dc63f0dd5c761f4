"""Times when a resident is not monitored, such as in hospital."""

from hearthwatch.store.connection import Connection

# Whether the resident of `s` has withdrawn their consent.
WITHDRAWN = """((
    SELECT given FROM consents WHERE resident_id = s.resident_id ORDER BY id DESC LIMIT 1) IS FALSE)"""


def open_pause(db: Connection, resident_id: int, now: int, until: int, reason: str, who: str) -> None:
    """Start one, or give the running one a new end."""
    db.execute(
        """
        INSERT INTO pauses (resident_id, start_at, end_at, reason, paused_by)
        VALUES (%s, from_millis(%s), from_millis(%s), %s, %s)
        ON CONFLICT (resident_id) WHERE NOT closed
        DO UPDATE SET end_at = excluded.end_at, reason = excluded.reason, paused_by = excluded.paused_by
        """,
        (resident_id, now, until, reason, who),
    )


def close_pause(db: Connection, resident_id: int, now: int) -> bool:
    closed = db.execute(
        "UPDATE pauses SET closed = true, end_at = least(end_at, from_millis(%s))"
        " WHERE resident_id = %s AND NOT closed",
        (now, resident_id),
    )
    return closed.rowcount == 1


def record_pause(db: Connection, resident_id: int, start: int, end: int, reason: str, who: str) -> None:
    """One that is over."""
    db.execute(
        "INSERT INTO pauses (resident_id, start_at, end_at, reason, paused_by, closed)"
        " VALUES (%s, from_millis(%s), from_millis(%s), %s, %s, true)"
        " ON CONFLICT (resident_id, start_at) DO UPDATE SET end_at = excluded.end_at",
        (resident_id, start, end, reason, who),
    )


def run_out(db: Connection, now: int) -> list[int]:
    rows = db.execute("SELECT resident_id FROM pauses WHERE NOT closed AND end_at <= from_millis(%s)", (now,))
    return [resident_id for (resident_id,) in rows]
