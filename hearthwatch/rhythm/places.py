"""A place is what a limit is learned for: a kind of room, a presence that is no room, or no data.

The numbers are stored, as rows of profiles and day summaries.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.presence import RoomKind

IN_BEDROOM, IN_BATHROOM, IN_KITCHEN, IN_LIVING_ROOM, IN_OTHER_ROOM = range(5)
NO_DATA = 5
MOSTLY = 6  # plus a kind of room: that room as the main one (see `stay_clocks`)
NOT_WORN, OUT_OF_HOME, UNSURVEYED = 11, 12, 13
PLACES = 14

_OF_KIND = {
    RoomKind.BEDROOM: IN_BEDROOM,
    RoomKind.BATHROOM: IN_BATHROOM,
    RoomKind.KITCHEN: IN_KITCHEN,
    RoomKind.LIVING: IN_LIVING_ROOM,
    RoomKind.OTHER: IN_OTHER_ROOM,
}


def places_of(kinds: Iterable[RoomKind]) -> NDArray[np.int64]:
    """Each presence's place, given the kinds of a home's rooms. The negative presences index it too."""
    return np.array([*map(_OF_KIND.__getitem__, kinds), NOT_WORN, OUT_OF_HOME, UNSURVEYED], np.int64)
