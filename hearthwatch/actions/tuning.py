"""A caregiver's own limits for one resident's live rules."""

from collections.abc import Mapping
from typing import Any

import msgspec

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.domain.alert_kinds import AlertKind
from hearthwatch.errors import InputError
from hearthwatch.rules.tuning import RANGES, Tuning
from hearthwatch.store.alerts import rules
from hearthwatch.store.connection import Connection


def read_tuning(db: Connection, resident_id: int, *, lock: bool = False) -> Tuning:
    stored = rules.read_tuning(db, resident_id, lock=lock)
    if stored is None:
        raise InputError(f"there is no resident {resident_id}")
    return msgspec.json.decode(stored, type=Tuning)


def tune(db: Connection, actor: Actor, resident_id: int, changes: Mapping[str, str]) -> Tuning:
    """Change settings to values as people type them. An empty one goes back to its default."""
    names = Tuning.__struct_fields__
    if unknown := sorted(changes.keys() - set(names)):
        raise InputError(f"there is no setting {unknown[0]!r}; there are {', '.join(names)}")
    with db.transaction():
        typed = {name: _value(name, text.strip()) for name, text in changes.items()}
        tuning = Tuning(**msgspec.structs.asdict(read_tuning(db, resident_id, lock=True)) | typed)
        rules.save_tuning(db, resident_id, msgspec.json.encode(tuning).decode())
        chosen = ", ".join(
            f"{name} {' '.join(text.split())}" for name, text in changes.items() if text.strip()
        )
        cleared = "the defaults" if changes.keys() == set(names) else f"the default {', '.join(changes)}"
        actor.record_for_resident(db, resident_id, f"set the alert rules to {chosen or cleared}")
    return tuning


def _value(name: str, text: str) -> Any:
    if name == "muted":
        kinds = text.lower().replace(",", " ").split()
        if unknown := [kind for kind in kinds if kind not in tuple(AlertKind)]:
            raise InputError(f"{unknown[0]!r} cannot be muted: the kinds are {', '.join(AlertKind)}")
        return frozenset(map(AlertKind, kinds))
    if not text:
        return None
    if name not in RANGES:
        return parse.time_of_day(text, name)
    return parse.whole_number(text, name, *RANGES[name])
