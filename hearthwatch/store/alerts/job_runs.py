"""When each scheduled job last succeeded, and the locks that keep two schedulers from doing it twice."""

from collections.abc import Iterator
from contextlib import contextmanager

from hearthwatch.store.connection import Connection, scalar


@contextmanager
def turn_at(db: Connection, job: str) -> Iterator[bool]:
    """Whether this connection may run the job now.

    The server ends the session of a holder that has frozen, and so passes the lock on.
    """
    db.execute("SET idle_session_timeout = '60s'")
    mine = scalar(bool, db.execute("SELECT pg_try_advisory_lock(hashtext(%s))", (f"job {job}",)))
    try:
        yield mine
    finally:
        if not db.broken:
            db.execute("SELECT pg_advisory_unlock_all(); RESET idle_session_timeout")


def record_success(db: Connection, job: str, now: int) -> None:
    db.execute(
        "INSERT INTO job_runs VALUES (%s, from_millis(%s))"
        " ON CONFLICT (job) DO UPDATE SET succeeded_at = excluded.succeeded_at",
        (job, now),
    )


def last_successes(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT job, to_millis(succeeded_at) FROM job_runs").fetchall())
