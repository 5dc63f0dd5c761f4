"""The link in a message, with which its reader can answer one alert without signing in."""

import hashlib
import secrets
from dataclasses import dataclass

from psycopg.rows import args_row

from hearthwatch.clock import DAY
from hearthwatch.store.connection import Connection

LIFETIME = DAY  # its page shows a phone number and an address, and every repeat carries a new link
TOKEN_BYTES = 16  # unguessable, and short enough for a text message


@dataclass(frozen=True, slots=True)
class Link:
    alert_id: int
    contact_id: int | None  # none: the operator
    who: str


def issue_link(db: Connection, alert_id: int, contact_id: int | None, now: int) -> str:
    token = secrets.token_hex(TOKEN_BYTES)  # no character that a messaging app would leave out of a link
    db.execute(
        "INSERT INTO alert_links (token_hash, alert_id, contact_id, expires_at)"
        " VALUES (%s, %s, %s, from_millis(%s))",
        (_hash(token), alert_id, contact_id, now + LIFETIME),
    )
    return token


def follow_link(db: Connection, token: str, now: int) -> Link | None:
    """Changes nothing, since mail scanners and link previews follow links too.

    A contact's link works only while they are in the circle of the alert's resident.
    """
    cursor = db.cursor(row_factory=args_row(Link))
    return cursor.execute(
        """
        SELECT l.alert_id, l.contact_id, coalesce(c.name, 'the operator')
        FROM alert_links l JOIN alerts a ON a.id = l.alert_id LEFT JOIN contacts c ON c.id = l.contact_id
        WHERE l.token_hash = %s AND l.expires_at > from_millis(%s)
          AND (l.contact_id IS NULL OR c.id = a.contact_id
               OR c.id IN (SELECT person_id FROM circles WHERE resident_id = a.resident_id))
        """,
        (_hash(token), now),
    ).fetchone()


def drop_expired(db: Connection, now: int) -> None:
    db.execute("DELETE FROM alert_links WHERE expires_at <= from_millis(%s)", (now,))


def _hash(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
