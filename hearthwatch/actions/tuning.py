"""A caregiver's own limits for one resident's live rules."""

from collections.abc import Mapping

from hearthwatch.actions.actor import Actor
from hearthwatch.rules.tuning import Tuning
from hearthwatch.rules.typed_limits import with_limits
from hearthwatch.store.alerts.tunings import read_tuning, save_tuning
from hearthwatch.store.connection import Connection


def tune(db: Connection, actor: Actor, resident_id: int, changes: Mapping[str, str]) -> Tuning:
    """Change settings to values as people type them. An empty one goes back to its default."""
    with db.transaction():
        tuning = with_limits(read_tuning(db, resident_id, lock=True), changes)
        save_tuning(db, resident_id, tuning)
        chosen = ", ".join(
            f"{name} {' '.join(text.split())}" for name, text in changes.items() if text.strip()
        )
        everything = changes.keys() == set(Tuning.__struct_fields__)
        cleared = "the defaults" if everything else f"the default {', '.join(changes)}"
        actor.record_for_resident(db, resident_id, f"set the alert rules to {chosen or cleared}")
    return tuning
