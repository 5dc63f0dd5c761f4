"""Each resident's own limits for the live rules."""

import msgspec

from hearthwatch.errors import InputError
from hearthwatch.rules.tuning import Tuning
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.connection import Connection


def read_tuning(db: Connection, resident_id: int, *, lock: bool = False) -> Tuning:
    query = "SELECT coalesce(tuning, '{}')::text FROM rhythms WHERE resident_id = %s"
    for (stored,) in db.execute(query + (" FOR NO KEY UPDATE" if lock else ""), (resident_id,)):
        return msgspec.json.decode(stored, type=Tuning)
    raise InputError(f"there is no resident {resident_id}")


def read_learned_profile(db: Connection, resident_id: int) -> bytes | None:
    """What a tuning overrules. None until their first day is closed."""
    rows = db.execute("SELECT profile FROM rhythms WHERE resident_id = %s", (resident_id,))
    return next((profile for (profile,) in rows), None)


def save_tuning(db: Connection, resident_id: int, tuning: Tuning) -> None:
    stored = msgspec.json.encode(tuning).decode()
    db.execute("UPDATE rhythms SET tuning = %s::jsonb WHERE resident_id = %s", (stored, resident_id))
    ask_for_checks(db, [(resident_id, None)])
