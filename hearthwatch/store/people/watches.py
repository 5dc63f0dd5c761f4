"""Watches and their tokens. Only a token's hash is stored."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from psycopg import Notify

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection, scalar
from hearthwatch.store.people.households import resident

WATCHES_CHANNEL = "watches"


class Watch(NamedTuple):
    id: int
    resident_id: int
    token_hash: bytes
    label: str
    recorded: bool  # its resident is a replay or a simulation
    paired_at: int
    revoked_at: int | None
    survey_room: str | None  # of its latest guided survey
    survey_from: int | None
    survey_until: int | None
    device_id: str | None  # a care watch is known by this, and not by its token

    def surveyed_room(self, time: int) -> str | None:
        """The room that the watch was surveying at that time."""
        return self.survey_room if (self.survey_from or 0) <= time < (self.survey_until or 0) else None


_WATCHES = """
    SELECT w.id, resident_id, token_hash, label, recorded, to_millis(paired_at), to_millis(revoked_at),
           survey_room, to_millis(survey_from), to_millis(survey_until), device_id
    FROM watches w JOIN residents r ON r.id = resident_id"""


def hash_token(token: str) -> bytes:
    """A token is 128 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(token.strip().lower().encode()).digest()


def pair_watch(db: Connection, resident_id: int, now: int, label: str = "") -> tuple[int, str]:
    """The new watch's id, and its token, which cannot be shown again."""
    latest = db.execute("SELECT given FROM consents WHERE resident_id = %s ORDER BY id DESC", (resident_id,))
    if latest.fetchone() == (False,):
        raise InputError("consent has been withdrawn; record that it is given again before pairing a watch")
    token = secrets.token_hex(16)  # lower case, because FIND3's scanners lower-case what they are given
    paired = db.execute(
        """INSERT INTO watches (resident_id, token_hash, label, paired_at)
           VALUES (%s, %s, %s, from_millis(%s)) RETURNING id""",
        (resident(db, resident_id).id, hash_token(token), label, now),
    )
    return scalar(int, paired), token


def revoke_watch(db: Connection, watch_id: int, now: int) -> None:
    query = "UPDATE watches SET revoked_at = coalesce(revoked_at, from_millis(%s)) WHERE id = %s"
    if not db.execute(query, (now, watch_id)).rowcount:
        raise InputError(f"there is no watch {watch_id}")


def watch(db: Connection, watch_id: int) -> Watch:
    found = db.execute(_WATCHES + " WHERE w.id = %s", (watch_id,)).fetchone()
    if found is None:
        raise InputError(f"there is no watch {watch_id}")
    return Watch(*found)


def watches(db: Connection, resident_id: int | None = None) -> list[Watch]:
    """Revoked ones too."""
    query = _WATCHES + " WHERE resident_id = coalesce(%s, resident_id) ORDER BY w.id"
    return [Watch(*row) for row in db.execute(query, (resident_id,), prepare=False)]


def watches_by_id(db: Connection, ids: Sequence[int]) -> list[Watch]:
    return [Watch(*row) for row in db.execute(_WATCHES + " WHERE w.id = ANY(%s)", (list(ids),))]


def watch_by_token(db: Connection, token_hash: bytes) -> Watch | None:
    found = db.execute(_WATCHES + " WHERE token_hash = %s", (token_hash,)).fetchone()
    return None if found is None else Watch(*found)


def ids_in(notes: Sequence[Notify]) -> set[int]:
    """The watches that have changed, from the notifications on `WATCHES_CHANNEL`."""
    return {int(note.payload) for note in notes if note.payload.isdecimal() and len(note.payload) < 11}
