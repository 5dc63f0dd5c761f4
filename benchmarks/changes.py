"""Changes of routine to write into recorded homes, for `benchmarks.alerts`.

Each edits `days`, of shape (days, 1440), which holds a presence or GAP for every minute.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hearthwatch.domain.presence import AWAY

Minutes = NDArray[np.int16]

ROOMS = ("bathroom", "bedroom", "hall", "kitchen", "living room")
BATHROOM, BEDROOM, HALL, KITCHEN, LIVING = range(len(ROOMS))
GAP = -9


def _visit(day: Minutes, room: int, count: int, hours: tuple[int, int], minutes: int, rng: Generator) -> None:
    """Visits spread over some hours, each of about `minutes`."""
    edges = np.linspace(hours[0] * 60, hours[1] * 60, count + 1).astype(int)
    for start in rng.integers(edges[:-1], edges[1:] - minutes):
        day[start : start + round(minutes * rng.uniform(0.6, 1.4))] = room


def _roam(minutes: Minutes, pace: int, rng: Generator) -> None:
    rooms = rng.choice([HALL, KITCHEN, LIVING], len(minutes))
    minutes[:] = rooms.repeat(rng.integers(1, 2 * pace, len(minutes)))[: len(minutes)]


def _still(day: Minutes, share: float, rng: Generator) -> None:
    for hour in day.reshape(24, 60):
        if rng.random() < share and hour[0] > BATHROOM:
            hour[:] = hour[0]


def night_bathroom(days: Minutes, rng: Generator) -> None:
    for day in days:
        _visit(day, BATHROOM, 4, (0, 5), 5, rng)


def night_walking(days: Minutes, rng: Generator) -> None:
    for day in days:
        _roam(day[rng.integers(60, 180) :][:75], 5, rng)


def night_outing(days: Minutes, rng: Generator) -> None:
    _visit(days[0], AWAY, 1, (1, 4), 45, rng)


def later(days: Minutes, rng: Generator) -> None:
    days[:] = np.roll(days, 150)


def earlier(days: Minutes, rng: Generator) -> None:
    days[:] = np.roll(days, -150)


def in_bed(days: Minutes, rng: Generator) -> None:
    daytime = days[:, 10 * 60 : 18 * 60]
    daytime[daytime != BATHROOM] = BEDROOM


def no_kitchen(days: Minutes, rng: Generator) -> None:
    days[days == KITCHEN] = LIVING


def day_bathroom(days: Minutes, rng: Generator) -> None:
    for day in days:
        _visit(day, BATHROOM, 10, (9, 21), 5, rng)


def evening_pacing(days: Minutes, rng: Generator) -> None:
    for day in days:
        _roam(day[16 * 60 : 20 * 60], 2, rng)


def broken_rest(days: Minutes, rng: Generator) -> None:
    for day in days:
        _visit(day, BEDROOM, 3, (10, 19), 60, rng)
        _visit(day, LIVING, 2, (1, 5), 40, rng)


def homebound(days: Minutes, rng: Generator) -> None:
    days[days == AWAY] = LIVING


def slowing_down(days: Minutes, rng: Generator) -> None:
    for number, day in enumerate(days):
        _still(day, 0.6 * number / len(days), rng)


def creeping_later(days: Minutes, rng: Generator) -> None:
    for number, day in enumerate(days):
        day[:] = np.roll(day, 6 * number)


# And for how many days each lasts.
CHANGES: dict[Callable[[Minutes, Generator], None], int] = {
    night_bathroom: 3,
    night_walking: 2,
    night_outing: 1,
    later: 5,
    earlier: 5,
    in_bed: 2,
    no_kitchen: 3,
    day_bathroom: 3,
    evening_pacing: 3,
    broken_rest: 5,
    homebound: 14,
    slowing_down: 21,
    creeping_later: 21,
}
