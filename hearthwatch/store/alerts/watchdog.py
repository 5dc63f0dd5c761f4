"""What the watchdog looks at, and what it has found."""

from dataclasses import dataclass, field
from datetime import timedelta

from psycopg.rows import args_row

from hearthwatch.store.alerts.pauses import WITHDRAWN
from hearthwatch.store.connection import Connection, scalar
from hearthwatch.store.scans.states import BEHIND


@dataclass(frozen=True, slots=True)
class Watchdog:
    checked_at: int | None
    has_operator: bool
    has_heartbeat: bool
    trouble: str | None
    trouble_since: int | None
    silent_together: int  # watches that fell silent together, and still are
    mass_silence_from: int | None


@dataclass(frozen=True, slots=True)
class Address:
    contact_id: int
    url: str = field(repr=False)
    trusted: bool
    timezone: str


_MONITORED = """
    SELECT team_id FROM watches w JOIN residents r ON r.id = w.resident_id JOIN homes h ON h.id = r.home_id
    WHERE w.revoked_at IS NULL AND NOT r.recorded
"""


def read_watchdog(db: Connection, *, lock: bool = False) -> Watchdog:
    [row] = db.cursor(row_factory=args_row(Watchdog)).execute(
        "SELECT to_millis(checked_at), has_operator, has_heartbeat, trouble, to_millis(trouble_since),"
        f" silent_together, to_millis(mass_silence_from) FROM watchdog {'FOR UPDATE' if lock else ''}"
    )
    return row


def record_set_up(db: Connection, has_operator: bool, has_heartbeat: bool) -> None:
    db.execute("UPDATE watchdog SET has_operator = %s, has_heartbeat = %s", (has_operator, has_heartbeat))


def record_check(db: Connection, now: int, trouble: str | None, since: int | None) -> None:
    db.execute(
        "UPDATE watchdog SET checked_at = from_millis(%s), trouble = %s, trouble_since = from_millis(%s)",
        (now, trouble, since),
    )


def bring_forward(db: Connection, by: int) -> None:
    """Make every escalation and waiting message due so many milliseconds sooner."""
    sooner = {"by": timedelta(milliseconds=by)}
    db.execute("UPDATE alerts SET due_at = due_at - %(by)s WHERE due_at IS NOT NULL", sooner)
    db.execute(
        "UPDATE deliveries SET due_at = due_at - %(by)s, leased_until = leased_until - %(by)s"
        " WHERE due_at IS NOT NULL",
        sooner,
    )


def addresses_of_caregivers(db: Connection) -> list[Address]:
    """The contacts of every team that relies on monitoring."""
    cursor = db.cursor(row_factory=args_row(Address))
    return cursor.execute(
        f"SELECT id, url, trusted, team_timezone(team_id) FROM contacts WHERE team_id IN ({_MONITORED})"
    ).fetchall()


def reaching_nobody(db: Connection, raised_before: int, team_id: int | None = None) -> int:
    """How many urgent alerts, of that team or of any, have not been delivered to anyone."""
    return scalar(
        int,
        db.execute(
            """
            SELECT count(*) FROM alerts a
            WHERE due_at IS NOT NULL AND state = 'open' AND raised_at < from_millis(%s)
              AND team_id = coalesce(%s, team_id)
              AND NOT EXISTS (SELECT FROM deliveries WHERE alert_id = a.id AND sent_at IS NOT NULL)
            """,
            (raised_before, team_id),
        ),
    )


def last_scans_by_minute(db: Connection, since: int, cadence: int) -> list[tuple[int, int]]:
    """Each minute and how many watches were last heard in it, of those worn that report within `cadence`."""
    return db.execute(
        f"""
        SELECT to_millis(minute), count(*)
        FROM resident_states s, date_bin('1 minute', newest_at + {BEHIND}, 'epoch') AS minute
        WHERE minute > from_millis(%s) AND cadence_ms <= %s AND charging IS NOT TRUE
          AND coalesce(presence, 0) >= -1
          AND resident_id NOT IN (SELECT id FROM residents WHERE recorded)
          AND NOT {WITHDRAWN}
          AND NOT EXISTS (SELECT FROM pauses p WHERE p.resident_id = s.resident_id AND NOT closed)
        GROUP BY minute ORDER BY minute
        """,
        (since, cadence),
    ).fetchall()


def record_mass_silence(db: Connection, start: int, end: int, watches: int, now: int) -> None:
    db.execute(
        "UPDATE watchdog SET mass_silence_from = from_millis(%s), mass_silence_until = from_millis(%s),"
        " silent_together = %s, mass_silence_seen_at = from_millis(%s)",
        (start, end, watches, now),
    )


def end_mass_silence(db: Connection) -> None:
    db.execute("UPDATE watchdog SET silent_together = 0 WHERE silent_together > 0")


def mass_silence(db: Connection) -> tuple[int, int, int] | None:
    """The latest: the two times between which the watches fell silent, and when they last still were."""
    return db.execute(
        "SELECT to_millis(mass_silence_from), to_millis(mass_silence_until), to_millis(mass_silence_seen_at)"
        " FROM watchdog WHERE mass_silence_from IS NOT NULL"
    ).fetchone()
