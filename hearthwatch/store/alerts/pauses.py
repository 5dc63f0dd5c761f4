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


def back_and_moving(db: Connection, since: int, absence: int, moves: int) -> list[int]:
    """Paused residents who have come back from an `absence`, and have entered `moves` rooms `since`."""
    rows = db.execute(
        """
        SELECT p.resident_id
        FROM pauses p JOIN resident_states s USING (resident_id),
        LATERAL (SELECT %(absence)s * interval '1 millisecond' AS absence,
                        from_millis(%(since)s - coalesce(s.behind_ms, 0)) AS lately) given
        WHERE NOT p.closed AND s.since > lately AND %(moves)s <= (
            SELECT count(*) FROM (
                SELECT start_at, moved, bool_or(returned) OVER (ORDER BY start_at) AS back
                FROM (
                    SELECT start_at, presence >= 0 AND presence <> lag(presence) OVER w AS moved,
                           start_at > p.start_at
                           AND start_at - lag(end_at, 1, p.start_at - absence) OVER w >= absence AS returned
                    FROM stays
                    WHERE resident_id = p.resident_id AND presence >= -1 AND end_at > p.start_at - absence
                      AND start_at > p.start_at - interval '7 days'
                    WINDOW w AS (ORDER BY start_at)
                ) at_home
            ) marked
            WHERE back AND moved AND start_at > lately)
        """,
        {"since": since, "absence": absence, "moves": moves},
    )
    return [resident_id for (resident_id,) in rows]
