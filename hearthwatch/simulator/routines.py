"""A simulated resident's days, and the changes that can be written into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from enum import StrEnum

import numpy as np

from hearthwatch.clock import HOUR, MINUTE, SECOND, to_millis
from hearthwatch.domain.presence import AWAY, RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.domain.timezones import time_zone
from hearthwatch.errors import InputError
from hearthwatch.simulator.homes import Home

RESTLESS_TRIPS = 5  # out of bed, beyond the usual ones
LATE_HOURS = 3.0
DRIFT_HOURS_A_DAY = 0.1  # later up and earlier to bed
DRIFT_HOURS = 3.0  # at most
STUCK_HOUR = 10.5
NIGHT_OUTING_HOURS = (2.5, 4.0)

_Moves = list[tuple[int, int]]  # when the resident goes where


class ChangeKind(StrEnum):
    RESTLESS_NIGHTS = "restless nights"
    LATE_DAYS = "late days"
    DAYS_IN_BED = "days in bed"
    SLOW_DRIFT = "slow drift"  # shorter and stiller days, a little more each day
    STUCK = "stuck"  # in the bathroom from mid-morning, without a break until the change ends
    NIGHT_OUTING = "night outing"


@dataclass(frozen=True, slots=True)
class Change:
    """A night belongs to the day on which it ends."""

    kind: ChangeKind
    day: int  # the first that it affects, counted from 0
    days: int | None = None  # none: until the end


@dataclass(frozen=True, slots=True)
class _Habits:
    rising_hour: float
    bed_hour: float
    night_trips: float  # to the bathroom, on average
    outing_chance: float  # on any day
    sitting_minutes: float  # at a time, usually


def simulate_routine(
    home: Home,
    first_day: date,
    days: int,
    timezone: str | tzinfo = "UTC",
    changes: Sequence[Change] = (),
    seed: int = 0,
) -> Stays:
    """Unbroken stays from one local midnight to another. Days before a change are the same without it."""
    if days < 1:
        raise InputError("a simulated routine needs at least one day")
    rng = np.random.default_rng([seed, 2])
    habits = _Habits(*rng.uniform((6.3, 21.7, 0.6, 0.4, 25), (7.8, 23.0, 1.6, 0.8, 45)))
    midnight = datetime.combine(first_day, time(), time_zone(timezone))

    def at(day: int, hour: float) -> int:
        return to_millis(midnight + timedelta(days=day, hours=hour)) // SECOND * SECOND  # by the local clock

    moves: _Moves = []
    now = at(0, 0)
    for day in range(days):
        ages = {
            c.kind: day - c.day
            for c in changes
            if c.day <= day < c.day + (days if c.days is None else c.days)
        }
        drift = min(DRIFT_HOURS, DRIFT_HOURS_A_DAY * (ages.get(ChangeKind.SLOW_DRIFT, -1) + 1))
        late = LATE_HOURS * (ChangeKind.LATE_DAYS in ages)
        rng = np.random.default_rng([seed, 3, day])
        rising = at(day, habits.rising_hour + late + drift + rng.normal(0, 0.3))
        bedtime = at(day, habits.bed_hour + late - drift + rng.normal(0, 0.3))
        walk = _Walk(home, rng, moves, now)
        walk.night(rising, habits.night_trips, restless=ChangeKind.RESTLESS_NIGHTS in ages)
        if ChangeKind.DAYS_IN_BED in ages:
            walk.day_in_bed(bedtime)
        else:
            walk.day(bedtime, habits.outing_chance / (1 + drift), habits.sitting_minutes * (1 + drift))
        now = walk.now
        if ChangeKind.NIGHT_OUTING in ages:
            moves = _overwritten(moves, at(day, NIGHT_OUTING_HOURS[0]), at(day, NIGHT_OUTING_HOURS[1]), AWAY)
    moves.append((now, home.room(RoomKind.BEDROOM)))
    for change in changes:
        if change.kind == ChangeKind.STUCK and change.days != 0:
            end = at(change.day + (change.days or days), 0)
            moves = _overwritten(
                moves, at(change.day, STUCK_HOUR), end, presence=home.room(RoomKind.BATHROOM)
            )
    return _stays(moves, at(0, 0), at(days, 0))


@dataclass(slots=True)
class _Walk:
    """Adds one night and the day after it to `moves`."""

    home: Home
    rng: np.random.Generator
    moves: _Moves
    now: int

    def night(self, rising: int, usual_trips: float, restless: bool) -> None:
        trips = self.rng.binomial(3, usual_trips / 3) + RESTLESS_TRIPS * restless
        asleep, span = self.now + HOUR, rising - self.now - 2 * HOUR
        for trip in range(trips):
            self._sleep(asleep + int(span * (trip + self.rng.random()) / trips))
            self._visit(RoomKind.BATHROOM, 4)
            if restless and trip % 2:
                self._visit(RoomKind.KITCHEN, 6)
                self._visit(RoomKind.LIVING, 15)
        self._sleep(rising)

    def day(self, bedtime: int, outing_chance: float, sitting_minutes: float) -> None:
        rising, awake = self.now, bedtime - self.now
        self._visit(RoomKind.BATHROOM, 12)
        self._visit(RoomKind.BEDROOM, 8)  # dressing
        self._visit(RoomKind.KITCHEN, 30)  # breakfast
        if self.rng.random() < outing_chance:
            self._potter(rising + int(awake * self.rng.uniform(0.13, 0.2)), sitting_minutes)
            self._stay(AWAY, 80)
        self._potter(rising + int(awake * 0.35), sitting_minutes)
        self._visit(RoomKind.KITCHEN, 35)  # lunch
        self._potter(rising + int(awake * 0.7), sitting_minutes)
        self._visit(RoomKind.KITCHEN, 45)  # dinner
        self._potter(bedtime - 10 * MINUTE, sitting_minutes)
        self._visit(RoomKind.BATHROOM, 10)

    def day_in_bed(self, bedtime: int) -> None:
        while self.now < bedtime:
            self._visit(RoomKind.BATHROOM, 5)
            if self.rng.random() < 0.5:
                self._visit(RoomKind.KITCHEN, 8)
            self._sleep(min(bedtime, self.now + int(HOUR * self.rng.uniform(3, 5))))

    def _potter(self, until: int, sitting_minutes: float) -> None:
        """Sit in the living room, and get up now and then for a few minutes in any other."""
        living = self.home.room(RoomKind.LIVING)
        while self.now < until - 5 * MINUTE:
            self._stay(living, min(sitting_minutes, (until - self.now) / MINUTE))
            if self.now < until:
                self._stay(int(self.rng.integers(len(self.home.rooms))), 5)

    def _sleep(self, until: int) -> None:
        self.moves.append((self.now, self.home.room(RoomKind.BEDROOM)))
        self.now = max(self.now + 5 * MINUTE, until // SECOND * SECOND)

    def _visit(self, kind: RoomKind, usual_minutes: float) -> None:
        self._stay(self.home.room(kind), usual_minutes)

    def _stay(self, presence: int, usual_minutes: float) -> None:
        self.moves.append((self.now, presence))
        self.now += round(usual_minutes * 60 * 2 ** self.rng.triangular(-1, 0, 1)) * SECOND


def _overwritten(moves: _Moves, start: int, end: int, presence: int) -> _Moves:
    resumed = [(end, where) for when, where in moves if when <= end][-1:]
    before = [move for move in moves if move[0] < start]
    return [*before, (start, presence), *resumed, *(move for move in moves if move[0] > end)]


def _stays(moves: _Moves, start: int, end: int) -> Stays:
    times, presence = np.array([move for move in moves if start <= move[0] < end], np.int64).T
    moved = np.append(True, presence[1:] != presence[:-1])
    return Stays(times[moved], np.append(times[moved][1:], end), presence[moved].astype(np.int16))
