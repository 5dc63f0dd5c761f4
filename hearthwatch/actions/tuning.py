"""A caregiver's own limits for one resident's live rules."""

from collections.abc import Mapping

import msgspec

from hearthwatch.actions.actor import Actor
from hearthwatch.errors import InputError
from hearthwatch.rules.tuning import Tuning
from hearthwatch.rules.typed_limits import with_limits
from hearthwatch.store.alerts import rules
from hearthwatch.store.connection import Connection


def read_tuning(db: Connection, resident_id: int, *, lock: bool = False) -> Tuning:
    stored = rules.read_tuning(db, resident_id, lock=lock)
    if stored is None:
        raise InputError(f"there is no resident {resident_id}")
    return msgspec.json.decode(stored, type=Tuning)


def tune(db: Connection, actor: Actor, resident_id: int, changes: Mapping[str, str]) -> Tuning:
    """Change settings to values as people type them. An empty one goes back to its default."""
    with db.transaction():
        tuning = with_limits(read_tuning(db, resident_id, lock=True), changes)
        rules.save_tuning(db, resident_id, msgspec.json.encode(tuning).decode())
        chosen = ", ".join(
            f"{name} {' '.join(text.split())}" for name, text in changes.items() if text.strip()
        )
        everything = changes.keys() == set(Tuning.__struct_fields__)
        cleared = "the defaults" if everything else f"the default {', '.join(changes)}"
        actor.record_for_resident(db, resident_id, f"set the alert rules to {chosen or cleared}")
    return tuning
