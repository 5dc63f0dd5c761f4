"""A caregiver's own limits for one resident's live rules."""

import re
from collections.abc import Mapping
from datetime import time
from typing import Any

import msgspec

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


def tune(db: Connection, resident_id: int, changes: Mapping[str, str]) -> Tuning:
    """Change settings to values as people type them. An empty one goes back to its default."""
    names = Tuning.__struct_fields__
    if unknown := sorted(changes.keys() - set(names)):
        raise InputError(f"there is no setting {unknown[0]!r}; there are {', '.join(names)}")
    with db.transaction():
        typed = {name: _value(name, text.strip()) for name, text in changes.items()}
        tuning = Tuning(**msgspec.structs.asdict(read_tuning(db, resident_id, lock=True)) | typed)
        rules.save_tuning(db, resident_id, msgspec.json.encode(tuning).decode())
    return tuning


def time_of_day(typed: str, name: str) -> time:
    parts = re.fullmatch(r"([01]?\d|2[0-3]|24(?![:.](?!00)))(?:[:.]([0-5]\d)(?::[0-5]\d)?)?", typed.strip())
    if parts is None:
        raise InputError(f"{name} takes a time of day such as 08:00, not {typed!r}")
    return time(int(parts[1]) % 24, int(parts[2] or 0))


def _value(name: str, text: str) -> Any:
    if name == "muted":
        kinds = text.lower().replace(",", " ").split()
        if unknown := [kind for kind in kinds if kind not in tuple(AlertKind)]:
            raise InputError(f"{unknown[0]!r} cannot be muted: the kinds are {', '.join(AlertKind)}")
        return frozenset(map(AlertKind, kinds))
    if not text:
        return None
    if name not in RANGES:
        return time_of_day(text, name)
    least, most = RANGES[name]
    if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {text!r}")
    return int(text)
