"""The secrets that open the portal (sessions, API tokens and links), and the count of failed sign-ins."""

import secrets
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from psycopg.rows import class_row

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.store.connection import Connection, scalar


class Kind(StrEnum):
    SESSION = "session"
    SIGNING_IN = "signing_in"  # the password was right, and a code or the choice of a team is awaited
    API = "api"
    INVITATION = "invitation"  # to choose a password, the first time or after forgetting it
    DEMO = "demo"
    FIRST_RUN = "first_run"


LIFETIMES = {
    Kind.SESSION: 30 * DAY,  # a relative should not need a password each time that they worry
    Kind.SIGNING_IN: 10 * MINUTE,  # time to find the phone
    Kind.API: 365 * DAY,
    Kind.INVITATION: 3 * DAY,  # over a weekend
    Kind.DEMO: 7 * DAY,
    Kind.FIRST_RUN: DAY,
}
ATTEMPT_WINDOW = 15 * MINUTE


@dataclass(frozen=True, slots=True)
class Credential:
    id: int
    kind: str
    account_id: int | None  # none for the first run's link
    label: str
    created_at: int
    expires_at: int


_VALID = """
    SELECT id, kind, account_id, label, to_millis(created_at) AS created_at,
           to_millis(expires_at) AS expires_at
    FROM credentials WHERE expires_at > from_millis(%s) AND kind = %s AND
"""


def issue(db: Connection, kind: Kind, account_id: int | None, now: int, label: str = "") -> str:
    """A new secret. This is the only time that it can be read."""
    token = secrets.token_urlsafe(32)
    db.execute("DELETE FROM credentials WHERE expires_at <= from_millis(%s)", (now,))
    db.execute(
        "INSERT INTO credentials (token_hash, kind, account_id, label, created_at, expires_at)"
        " VALUES (%s, %s, %s, %s, from_millis(%s), from_millis(%s))",
        (_digest(token), kind.value, account_id, label, now, now + LIFETIMES[kind]),
    )
    return token


def replace(db: Connection, kind: Kind, account_id: int | None, now: int) -> str:
    """A new secret, in place of the account's others of that kind."""
    with db.transaction():
        revoke_all(db, kind, account_id)
        return issue(db, kind, account_id, now)


def find(db: Connection, kind: Kind, token: str, now: int) -> Credential | None:
    cursor = db.cursor(row_factory=class_row(Credential))
    return cursor.execute(_VALID + "token_hash = %s", (now, kind.value, _digest(token))).fetchone()


def held_by(db: Connection, kind: Kind, account_id: int, now: int) -> list[Credential]:
    cursor = db.cursor(row_factory=class_row(Credential))
    return cursor.execute(_VALID + "account_id = %s ORDER BY id", (now, kind.value, account_id)).fetchall()


def revoke(db: Connection, credential_id: int, account_id: int | None) -> bool:
    """Whether that account still held it. Of two who use a one-time link at once, one is told so."""
    deleted = db.execute(
        "DELETE FROM credentials WHERE id = %s AND account_id IS NOT DISTINCT FROM %s",
        (credential_id, account_id),
    )
    return deleted.rowcount == 1


def revoke_all(db: Connection, kind: Kind, account_id: int | None) -> None:
    db.execute(
        "DELETE FROM credentials WHERE kind = %s AND account_id IS NOT DISTINCT FROM %s",
        (kind.value, account_id),
    )


def mark_issuer(db: Connection, token: str, account_id: int | None) -> None:
    db.execute("UPDATE credentials SET issued_by = %s WHERE token_hash = %s", (account_id, _digest(token)))


def revoke_issued_by(db: Connection, account_id: int) -> None:
    """The password links that they made for others, of which they may have kept a copy."""
    db.execute("DELETE FROM credentials WHERE issued_by = %s", (account_id,))


def count_attempt(db: Connection, key: str, now: int) -> int:
    """Add one to the attempts under this key in the current window, and give their number."""
    db.execute("DELETE FROM sign_in_attempts WHERE first_at <= from_millis(%s)", (now - ATTEMPT_WINDOW,))
    counted = db.execute(
        "INSERT INTO sign_in_attempts AS a VALUES (%s, from_millis(%s), 1)"
        " ON CONFLICT (key_hash) DO UPDATE SET attempts = a.attempts + 1 RETURNING attempts",
        (_digest(key), now),
    )
    return scalar(int, counted)


def uncount_attempt(db: Connection, key: str) -> None:
    db.execute("UPDATE sign_in_attempts SET attempts = attempts - 1 WHERE key_hash = %s", (_digest(key),))


def forget_attempts(db: Connection, key: str) -> None:
    db.execute("DELETE FROM sign_in_attempts WHERE key_hash = %s", (_digest(key),))


def _digest(secret: str) -> bytes:
    return sha256(secret.encode()).digest()
