"""What `doctor` asks the database. The answers are counts, so that its report can be shared."""

from hearthwatch.store.connection import Connection, scalar


def server_time(db: Connection) -> int:
    return scalar(int, db.execute("SELECT (date_part('epoch', clock_timestamp()) * 1000)::bigint"))


def unsafe_settings(db: Connection) -> list[str]:
    """Those that are off, and so let a power cut lose what was committed."""
    rows = db.execute(
        """SELECT name FROM pg_settings
           WHERE name IN ('fsync', 'synchronous_commit', 'full_page_writes') AND setting = 'off' ORDER BY 1"""
    )
    return [name for (name,) in rows]


def unprotected_residents(db: Connection) -> dict[str, int]:
    """How many, for each reason."""
    query = "SELECT unnest(unprotected), count(*) FROM triage WHERE NOT recorded GROUP BY 1 ORDER BY 1"
    return dict(db.execute(query).fetchall())


def failing_contacts(db: Connection) -> int:
    return scalar(int, db.execute("SELECT count(failing_since) FROM contacts"))


def set_aside_since(db: Connection, since: int) -> dict[str, int]:
    query = "SELECT reason, count(*) FROM set_aside WHERE received_at > from_millis(%s) GROUP BY 1 ORDER BY 1"
    return dict(db.execute(query, (since,)).fetchall())
