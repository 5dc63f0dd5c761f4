"""Where a resident is and since when, as every page says it. Flicker and short gaps restart nothing."""

from typing import NamedTuple

from hearthwatch.domain.presence import UNKNOWN
from hearthwatch.rhythm.stay_clocks import BRIDGE, FLICKER, Clocks


class Whereabouts(NamedTuple):
    presence: int
    since: int
    sure: bool  # false while the newest estimates name another place, too briefly to be believed


def whereabouts(clocks: Clocks) -> Whereabouts | None:
    """None until some scan has been given a presence."""
    if not clocks.start:
        return None
    if clocks.latest == UNKNOWN != clocks.presence and clocks.adrift > FLICKER:
        return Whereabouts(UNKNOWN, clocks.adrift_from, True)
    if clocks.latest_from - clocks.last_there > BRIDGE:  # the steady stay is old news
        return Whereabouts(clocks.latest, clocks.latest_from, False)
    return Whereabouts(clocks.presence, clocks.start, clocks.latest == clocks.presence)
