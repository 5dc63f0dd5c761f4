"""Raw scans expire, counting from their receipt. Stays, days, surveys and models are kept."""

from hearthwatch.clock import DAY, to_datetime
from hearthwatch.store.connection import Connection
from hearthwatch.store.migrations import has_timescale


def expire(db: Connection, now: int, days: int) -> None:
    """Remove what was received on the UTC days that ended at least `days` ago."""
    before = to_datetime((now // DAY - days) * DAY)
    # Recorded first: settling must know that scans are going before any has gone.
    db.execute(
        """INSERT INTO expiry (received_before) VALUES (%s)
           ON CONFLICT (only_row) DO UPDATE SET received_before = excluded.received_before
           WHERE expiry.received_before < excluded.received_before""",
        (before,),
    )
    with db.transaction():
        # Uploads queue behind a waiting drop, which can be tried again.
        db.execute("SET LOCAL lock_timeout = '2s'")
        if has_timescale(db):
            db.execute("SELECT drop_chunks('uploads', older_than => %s::timestamptz)", (before,))
        else:
            db.execute("DELETE FROM uploads WHERE received_at < %s", (before,))
    db.execute("DELETE FROM positions WHERE time < %s", (before,))
    db.execute("DELETE FROM set_aside WHERE received_at < %s", (before,))
    db.execute(
        """DELETE FROM checkpoints USING residents r
           WHERE r.id = resident_id AND settled_until < %(before)s AND created_at < %(before)s""",
        {"before": before},
    )
