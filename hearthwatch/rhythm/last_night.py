"""The night that ends today, which has no row among the days until midnight."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.rhythm.days import measure_day
from hearthwatch.rhythm.habits import (
    GOT_UP,
    IN_BED,
    TIMES_UP,
    WENT_TO_BED,
    Values,
    habit_values,
)
from hearthwatch.rhythm.places import IN_BEDROOM, NOT_WORN, places_of

UP_FOR = 20 * MINUTE  # out of the bedroom; less may be a trip to the bathroom, with more of the night to come
NIGHT_HABITS = (WENT_TO_BED, GOT_UP, IN_BED, TIMES_UP)


def last_night(
    stays: Stays, kinds: Sequence[RoomKind], zone: ZoneInfo, today: date, cadence_ms: int | None
) -> Values:
    """From the stays so far, as `measure_day` takes them. Nothing until they have been seen to get up."""
    day = measure_day(stays, kinds, zone, today, cadence_ms)
    places = places_of(kinds)[stays.presence]
    if day.rise_time is not None:
        up = (stays.start >= day.rise_time) & (places != IN_BEDROOM) & (places != NOT_WORN)
        if (stays.end - stays.start)[up].sum() >= UP_FOR:
            values = habit_values(asdict(day), zone)
            return {habit: values[habit] for habit in NIGHT_HABITS if habit in values}
    return {}


def compile_last_night() -> None:
    """The first night that a process measures takes seconds, for which no page or alert should wait."""
    edges = np.array([0, 8, 9]) * HOUR
    stays = Stays(edges[:-1].copy(), edges[1:].copy(), np.array([0, 1], np.int16))
    last_night(stays, [RoomKind.BEDROOM, RoomKind.KITCHEN], ZoneInfo("UTC"), date(1970, 1, 1), None)
