"""A place on Earth, from a watch's satellite fix."""

import math
from typing import NamedTuple

METRES_PER_DEGREE = 111_195  # along a great circle


class Position(NamedTuple):
    latitude: float  # degrees north
    longitude: float  # degrees east

    @property
    def map_link(self) -> str:
        return f"https://www.openstreetmap.org/?mlat={self.latitude:.5f}&mlon={self.longitude:.5f}&zoom=17"

    def metres_from(self, other: "Position") -> float:
        """As if the ground were flat, which is close enough within a country."""
        east = math.remainder(self.longitude - other.longitude, 360) * math.cos(math.radians(self.latitude))
        return METRES_PER_DEGREE * math.hypot(self.latitude - other.latitude, east)


class Fix(NamedTuple):
    time: int
    position: Position


def position_at(latitude: float, longitude: float) -> Position | None:
    """None for what is no place: out of range, or the zeros that a watch sends before its first fix."""
    possible = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)
    return Position(latitude, longitude) if possible else None
