"""Names, numbers and yes or no, as people type them. Each function raises `ValueError` with the cause."""

import math
import re
import unicodedata

from hearthwatch.domain.presence import NOT_ROOMS, room_name
from hearthwatch.files.header import quoted
from hearthwatch.files.writing import FORMULA_STARTS

MAX_NAME_CHARACTERS = 200

NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_ANSWERS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0"), False
)
_DASHES_AND_COMMA = str.maketrans("−–,", "--.")


def room(cell: str) -> str:
    name = room_name(cell)
    if not name:
        raise ValueError("it is empty")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", name):
        raise ValueError(f"{quoted(cell)} holds a control character")
    if len(name) > MAX_NAME_CHARACTERS:
        raise ValueError(f"{quoted(cell)} is longer than {MAX_NAME_CHARACTERS} characters")
    return name.removeprefix("'") if name[1:].startswith(FORMULA_STARTS) else name  # as `writing` guards it


def surveyed_room(cell: str) -> str:
    name = room(cell)
    if name in NOT_ROOMS.values():
        raise ValueError(f"{name} means that someone is in no room; rename the room, or remove its scans")
    return name


def number(cell: str, unit: str) -> float | None:
    """None where the cell says that there is no value."""
    plain = unicodedata.normalize("NFKC", cell).strip().lower().translate(_DASHES_AND_COMMA)
    if plain in NO_VALUE:
        return None
    try:
        return float(plain.removesuffix(unit.lower()))
    except ValueError:
        raise ValueError(f"{quoted(cell)} is not a number of {unit}") from None


def metres(cell: str) -> float:
    value = number(cell, "m")
    if value is None or not math.isfinite(value):
        raise ValueError(f"{quoted(cell)} is not a position in metres")
    return value + 0.0  # -0.0 is the same place as 0.0


def answer(cell: str) -> bool | None:
    """None where the cell says that there is no value."""
    plain = cell.strip().lower()
    if plain not in _ANSWERS and plain not in NO_VALUE:
        raise ValueError(f"{quoted(cell)} is neither true nor false")
    return _ANSWERS.get(plain)
