"""The words in a column of rooms that name no room, as other tools write them."""

from collections.abc import Iterable, Mapping

from hearthwatch.domain.presence import RoomKind, room_name
from hearthwatch.domain.room_kinds import kinds_of
from hearthwatch.errors import InputError
from hearthwatch.files import cells

NO_DATA_WORD = "no_data"

_WORDS = {
    "away": "away, not home, not at home, away from home, out, out of home, outside, outdoors, absent",
    "unknown": "unknown, home, at home",
    "off_wrist": "off wrist, not worn, non wear, nonwear, charging",
    NO_DATA_WORD: "no data, nodata, unavailable, not available, offline, missing, no signal, disconnected",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split(", ")}
_MEANINGS |= dict.fromkeys(cells.NO_VALUE, NO_DATA_WORD)

KINDS = (*RoomKind, *_WORDS)  # all that a word can be said to be


def spelled(cell: str) -> str:
    """The one spelling of "Living room" and "living_room"."""
    return _plain(cells.room(cell)) if cell.strip() else ""


def meaning_of(word: str, kinds: Mapping[str, str]) -> str | None:
    """`away`, `unknown`, `off_wrist` or `no_data`, or None for a room. `kinds` has the last word."""
    if kind := _checked(kinds).get(word):
        return kind if kind in _WORDS else None
    return _MEANINGS.get(word) or _MEANINGS.get(word.replace("-", " "))


def room_kinds(rooms: Iterable[str], kinds: Mapping[str, str]) -> dict[str, RoomKind]:
    """The kind of each room: from its name, unless `kinds` says it."""
    found = kinds_of(rooms)
    named = {_plain(room): room for room in found}
    for word, kind in _checked(kinds).items():
        if kind not in _WORDS:
            if word not in named:
                raise InputError(
                    f"there is no room {word!r} to be a {kind}: the rooms are {', '.join(found)}"
                )
            found[named[word]] = RoomKind(kind)
    return found


def _checked(kinds: Mapping[str, str]) -> dict[str, str]:
    checked = {_plain(word): _plain(kind).replace(" ", "_") for word, kind in kinds.items()}
    if wrong := [kind for kind in checked.values() if kind not in KINDS]:
        raise InputError(f"{wrong[0]!r} is not a kind: the kinds are {', '.join(KINDS)}")
    return checked


def _plain(typed: str) -> str:
    return room_name(typed.replace("_", " "))
