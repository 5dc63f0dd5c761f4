"""The versions of each home's model. A version is never changed or removed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from hearthwatch.errors import InputError
from hearthwatch.localization.feedback import RoomQuality
from hearthwatch.store.connection import Connection, scalar


class ModelVersion(NamedTuple):
    id: int
    version: int
    created_at: int
    method: str
    quality: tuple[RoomQuality, ...]
    backdated: bool


class StoredModel(NamedTuple):
    id: int
    previous_id: int | None
    in_force_from: int
    room_numbers: list[int]
    file: bytes


def add_model(
    db: Connection,
    home_id: int,
    now: int,
    method: str,
    room_numbers: Sequence[int],
    quality: Sequence[RoomQuality],
    file: bytes,
) -> int:
    """Put a model in force from now on, and give its version."""
    with db.transaction():
        db.execute("SELECT FROM homes WHERE id = %s FOR NO KEY UPDATE", (home_id,))
        added = db.execute(
            """WITH added AS (
                   INSERT INTO models (home_id, version, created_at, method, room_numbers, quality, file)
                   SELECT %(home)s, count(*) + 1, greatest(from_millis(%(now)s), max(created_at)),
                          %(method)s, %(rooms)s, %(quality)s::jsonb, %(file)b
                   FROM models WHERE home_id = %(home)s
                   RETURNING id, version
               )
               UPDATE homes SET model_id = added.id FROM added WHERE homes.id = %(home)s RETURNING version""",
            {
                "home": home_id,
                "now": now,
                "method": method,
                "rooms": list(room_numbers),
                "quality": msgspec.json.encode(quality).decode(),
                "file": file,
            },
        )
        return scalar(int, added)


def roll_back(db: Connection, home_id: int, version: int, now: int) -> int:
    """Put an earlier model in force again, as a new version: history keeps the model that it had."""
    found = db.execute(
        "SELECT method, room_numbers, quality, file FROM models WHERE home_id = %s AND version = %s",
        (home_id, version),
    ).fetchone()
    if found is None:
        raise InputError(f"home {home_id} has no model of version {version}")
    return add_model(db, home_id, now, *found)


def backdate(db: Connection, home_id: int, since: int, now: int) -> int:
    """Put the model in force from `since` on, as a new version, and have its residents settled again."""
    with db.transaction():
        version = roll_back(db, home_id, versions(db, home_id)[-1].version, now)
        values = {"home": home_id, "version": version, "since": since}
        db.execute(
            """UPDATE models SET backdated_to = from_millis(%(since)s)
               WHERE home_id = %(home)s AND version = %(version)s""",
            values,
        )
        db.execute(
            """WITH outdated AS (
                   UPDATE resident_states SET version = version + 1
                   WHERE resident_id IN (SELECT id FROM residents WHERE home_id = %(home)s)
                   RETURNING resident_id
               )
               INSERT INTO late_scans (resident_id, time)
               SELECT resident_id, from_millis(%(since)s) FROM outdated""",
            values,
        )
    return version


def versions(db: Connection, home_id: int) -> list[ModelVersion]:
    """Oldest first."""
    rows = db.execute(
        """SELECT id, version, to_millis(created_at), method, coalesce(quality, '[]'),
                  backdated_to IS NOT NULL
           FROM models WHERE home_id = %s ORDER BY version""",
        (home_id,),
    )
    return [
        ModelVersion(
            model_id, version, created, method, msgspec.convert(quality, tuple[RoomQuality, ...]), backdated
        )
        for model_id, version, created, method, quality, backdated in rows
    ]


def learned_rooms(db: Connection, home_id: int) -> list[int]:
    """The numbers of the rooms that the model in force can name, in the order of its `quality`."""
    query = "SELECT room_numbers FROM models WHERE id = (SELECT model_id FROM homes WHERE id = %s)"
    return next((numbers for (numbers,) in db.execute(query, (home_id,))), [])


def room_numbers(db: Connection, model_id: int) -> list[int]:
    return scalar(list, db.execute("SELECT room_numbers FROM models WHERE id = %s", (model_id,)))


def stored_models(db: Connection, ids: Collection[int]) -> list[StoredModel]:
    rows = db.execute(
        """SELECT m.id, previous.id, to_millis(coalesce(m.backdated_to, m.created_at)), m.room_numbers,
                  m.file
           FROM models m
           LEFT JOIN models previous ON (previous.home_id, previous.version) = (m.home_id, m.version - 1)
           WHERE m.id = ANY(%s)""",
        (list(ids),),
        binary=True,
    )
    return [StoredModel(*row) for row in rows]
