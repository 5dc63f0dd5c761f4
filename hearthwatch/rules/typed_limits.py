"""A resident's own limits as people type them: on a form, to `alert tune` or to `backtest`."""

from collections.abc import Mapping
from typing import Any

import msgspec

from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.rules.registry import MUTABLE, TITLES
from hearthwatch.rules.tuning import RANGES, Tuning


def with_limits(tuning: Tuning, typed: Mapping[str, str]) -> Tuning:
    """The tuning with these settings changed. An empty one goes back to its default."""
    names = Tuning.__struct_fields__
    if unknown := sorted(typed.keys() - set(names)):
        raise InputError(f"there is no setting {unknown[0]!r}; there are {', '.join(names)}")
    values = {name: _value(name, text.strip()) for name, text in typed.items()}
    return Tuning(**msgspec.structs.asdict(tuning) | values)


def _value(name: str, text: str) -> Any:
    if name == "muted":
        kinds = text.lower().replace(",", " ").split()
        if unknown := [kind for kind in kinds if kind not in TITLES]:
            raise InputError(f"{unknown[0]!r} cannot be muted: the kinds are {', '.join(MUTABLE)}")
        return frozenset(kinds)
    if name == "ask_first":
        return parse.choice(text or "yes", name, ("yes", "no")) == "yes"
    if not text:
        return None
    if name not in RANGES:
        return parse.time_of_day(text, name)
    return parse.whole_number(text, name, *RANGES[name])
