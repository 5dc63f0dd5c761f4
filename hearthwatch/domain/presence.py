"""Where a resident is, as one small integer.

Zero and above is a room: an index into `Model.rooms` in an estimate, and the room's number in its home once
stored. The negative values are below. No data has no value: it is the absence of an estimate or a stay.
"""

import unicodedata
from collections.abc import Sequence
from enum import StrEnum

UNKNOWN = -1  # at home, in no surveyed room
AWAY = -2
OFF_WRIST = -3

NOT_ROOMS = {OFF_WRIST: "off_wrist", AWAY: "away", UNKNOWN: "unknown"}


class RoomKind(StrEnum):
    BEDROOM = "bedroom"
    BATHROOM = "bathroom"
    KITCHEN = "kitchen"
    LIVING = "living"
    OTHER = "other"


def presence_names(rooms: Sequence[str]) -> tuple[str, ...]:
    """Names that any presence can index, the negative ones included."""
    return (*rooms, *NOT_ROOMS.values())


def room_name(typed: str) -> str:
    """The one spelling of a room, whatever its spaces, letter case and way of writing accents."""
    return " ".join(unicodedata.normalize("NFKC", typed).lower().split()).rstrip(". ")
