"""A regular resident's stays, minute by minute, for tests to write over."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.clock import MINUTE, to_datetime, to_millis
from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.domain.room_kinds import kinds_of
from hearthwatch.domain.stays import Stays
from hearthwatch.rules.backtest import alerts_of, review_days

ROOMS = kinds_of(("bathroom", "bedroom", "kitchen", "living room"))
GAP = -9
PRESENCES = {room: i for i, room in enumerate(ROOMS)} | {n: p for p, n in NOT_ROOMS.items()} | {None: GAP}

ROUTINE = {
    "03:00": "bathroom",
    "03:05": "bedroom",
    "07:00": "bathroom",
    "07:15": "kitchen",
    "08:00": "living room",
    "10:00": "away",
    "11:30": "bathroom",
    "11:35": "kitchen",
    "12:30": "living room",
    "14:30": "bathroom",
    "14:35": "kitchen",
    "15:00": "living room",
    "17:00": "kitchen",
    "18:30": "bathroom",
    "18:35": "living room",
    "20:30": "kitchen",
    "20:40": "living room",
    "22:20": "bathroom",
    "22:30": "bedroom",
}


class Diary:
    def __init__(self, days, first=date(2027, 1, 4), zone="UTC"):
        self.first, self.zone = first, ZoneInfo(zone)
        self.origin = self.at(0, "00:00")
        self.minutes = np.full(self._index(days, "00:00"), PRESENCES["bedroom"], np.int16)
        for day in range(days):
            self.follow(day)

    def at(self, day, clock, fold=0):
        hours, minutes = map(int, clock.split(":"))
        local = datetime.fromordinal(self.first.toordinal()) + timedelta(day, hours=hours, minutes=minutes)
        return to_millis(local.replace(tzinfo=self.zone, fold=fold))

    def _index(self, day, clock):
        return (self.at(day, clock) - self.origin) // MINUTE

    def follow(self, day, late=0):
        """The routine, some minutes late."""
        for clock, room in {"00:00": "bedroom", **ROUTINE}.items():
            self.minutes[self._index(day, clock) + late : self._index(day, "27:00") + late] = PRESENCES[room]

    def put(self, room, day, start, end):
        """Hours past 24 are on the following days. None is no data."""
        self.minutes[self._index(day, start) : self._index(day, end)] = PRESENCES[room]
        return self

    def visit(self, room, day, *clocks, minutes=5):
        for clock in clocks:
            self.minutes[self._index(day, clock) :][:minutes] = PRESENCES[room]
        return self

    @property
    def stays(self):
        edges = np.flatnonzero(np.diff(self.minutes, prepend=99, append=99))
        times = self.origin + edges * MINUTE
        stays = Stays(times[:-1], times[1:], self.minutes[edges[:-1]])
        return stays[stays.presence != GAP]

    def reviews(self):
        return list(review_days(self.stays, list(ROOMS.values()), self.zone))

    def alerts(self):
        return alerts_of(self.stays, ROOMS, self.zone)

    def raised(self):
        """Each alert as (day, local time, kind)."""
        moments = ((to_datetime(alert.time).astimezone(self.zone), alert.kind) for alert in self.alerts())
        return [((at.date() - self.first).days, f"{at:%H:%M}", kind) for at, kind in moments]
