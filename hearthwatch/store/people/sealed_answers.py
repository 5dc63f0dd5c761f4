"""Encrypted answers to forms, each under an id that gives its key away no more than a hash would."""

from collections.abc import Iterator
from contextlib import contextmanager

from hearthwatch.store.connection import Connection


def put(db: Connection, answer_id: bytes, sealed: bytes, now: int, until: int) -> None:
    db.execute(
        """DELETE FROM sealed_answers WHERE id IN (
               SELECT id FROM sealed_answers WHERE expires_at <= from_millis(%s) FOR UPDATE SKIP LOCKED)""",
        (now,),
    )
    db.execute(
        "INSERT INTO sealed_answers VALUES (%s, from_millis(%s), %b)"
        " ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, sealed = excluded.sealed",
        (answer_id, until, sealed),
    )


def get(db: Connection, answer_id: bytes, now: int) -> bytes | None:
    query = "SELECT sealed FROM sealed_answers WHERE id = %s AND expires_at > from_millis(%s)"
    return next((sealed for (sealed,) in db.execute(query, (answer_id, now), binary=True)), None)


@contextmanager
def locked(db: Connection, answer_id: bytes) -> Iterator[None]:
    """Wait until nobody else is working out this answer. The lock outlasts transactions inside it."""
    number = int.from_bytes(answer_id[:8], signed=True)
    db.execute("SELECT pg_advisory_lock(%s)", (number,))
    try:
        yield
    finally:
        db.execute("SELECT pg_advisory_unlock(%s)", (number,))
