"""A room's kind, read from its name where nobody has said it."""

import re
from collections.abc import Iterable

from hearthwatch.domain.presence import RoomKind, room_name

# The first match wins, so that "bedroom toilet" is a bathroom: its limit is the safest one to be wrong about.
_WORDS = {
    RoomKind.BATHROOM: r"bath|toilet|shower|lavatory|en.?suite(?![a-z ]*bed)"
    r"|(wash|rest|wet|cloak|powder).?room|\b(wc|loo)\b",
    # What a name ends with is what the place is: a "kitchen garden" is no kitchen.
    RoomKind.OTHER: r"\b(hall(way)?|corridor|landing|passage|garden|balcony|cupboard)\s*$",
    RoomKind.BEDROOM: r"bed|sleep",
    RoomKind.KITCHEN: r"kitchen|galley|scullery",
    RoomKind.LIVING: r"living|lounge|sitting|(family|front|drawing).?room|parlou?r|conservatory"
    r"|\b(den|snug|tv)\b",
}
# What follows one of these only describes the room: "bedroom with en-suite", "hall by the loo".
_DESCRIPTION = r"(?<=\S)\s+(with|without|by|near|beside|off|opposite|next to|outside the)\s.*"


def kind_of(name: str) -> RoomKind:
    words = re.sub(_DESCRIPTION, "", re.sub(r"[_\d]", " ", room_name(name)))
    return next((kind for kind, pattern in _WORDS.items() if re.search(pattern, words)), RoomKind.OTHER)


def kinds_of(rooms: Iterable[str]) -> dict[str, RoomKind]:
    return {room: kind_of(room) for room in rooms}
