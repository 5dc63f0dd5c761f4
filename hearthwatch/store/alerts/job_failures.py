"""The residents for whom a scheduled job is failing."""

from collections.abc import Collection

from hearthwatch.store.connection import Connection


def failed_since(db: Connection, job: str, since: int) -> set[int]:
    query = "SELECT resident_id FROM job_failures WHERE job = %s AND failed_at > from_millis(%s)"
    return {resident_id for (resident_id,) in db.execute(query, (job, since))}


def record_failures(db: Connection, job: str, resident_ids: Collection[int], now: int) -> dict[int, int]:
    """Gives how many runs in a row have now failed for each."""
    rows = db.execute(
        """INSERT INTO job_failures SELECT id, %s, from_millis(%s), 1 FROM residents WHERE id = ANY(%s)
           ON CONFLICT (resident_id, job) DO UPDATE
           SET failed_at = excluded.failed_at, runs = job_failures.runs + 1
           RETURNING resident_id, runs""",
        (job, now, list(resident_ids)),
    )
    return dict(rows.fetchall())


def clear_failures(db: Connection, job: str, resident_ids: Collection[int]) -> None:
    db.execute("DELETE FROM job_failures WHERE job = %s AND resident_id = ANY(%s)", (job, list(resident_ids)))
