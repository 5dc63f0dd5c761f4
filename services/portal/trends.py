"""The geometry of a trend: one habit from day to day, with its usual range and the days that were paused."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

from hearthwatch.rhythm.habits import DayOfHabits, Habit, Usual

from .charts import SIZE

MOST_DOTTED = 45  # days; more dots would run together on a phone
MOST_LEVELS = 5  # written on the scale
LEAST_STEPS = 4  # of the habit, from bottom to top, so that a steady one does not look wild
DATE_MARKS = 4
MOST_WITHOUT_YEARS = 180  # days


@dataclass(frozen=True, slots=True)
class Trend:
    habit: Habit
    latest: DayOfHabits
    usual: Usual | None
    levels: dict[float, float]  # each one's distance from the top, in per cent
    dates: dict[date, float]  # and from the left
    in_years: bool  # it is so long that its dates need their years
    line: str  # these are SVG paths
    dots: str
    band: str
    paused: str


def from_first_measured(days: Sequence[DayOfHabits]) -> Sequence[DayOfHabits]:
    """A year's chart of someone enrolled last month is that month's."""
    return days[next((place for place, day in enumerate(days) if day.values), len(days)) :]


def trend(habit: Habit, days: Sequence[DayOfHabits], usual: Usual | None) -> Trend | None:
    """None if nothing was measured. Each date has a column, and one that was not measured breaks the line."""
    known = [day for day in days if habit in day.values]
    if not known:
        return None
    first, columns = days[0].date, (days[-1].date - days[0].date).days + 1
    levels = _levels(habit, [*(day.values[habit] for day in known), *(usual or ())])
    width = SIZE / columns

    def across(day: date) -> float:
        return ((day - first).days + 0.5) * width

    def down(value: float) -> float:
        return SIZE * (levels[-1] - value) / (levels[-1] - levels[0])

    points = {day.date: f"{across(day.date):.0f} {down(day.values[habit]):.0f}" for day in known}
    # With h0, a lone day is a dot.
    line = (f"L{at}" if day - timedelta(1) in points else f"M{at}h0" for day, at in points.items())
    paused = (
        f"M{across(day.date) - width / 2:.1f} 0h{width:.1f}v{SIZE}h-{width:.1f}z"
        for day in days
        if day.paused
    )
    marked = (first + timedelta(round((columns - 1) * mark / (DATE_MARKS - 1))) for mark in range(DATE_MARKS))
    return Trend(
        habit,
        known[-1],
        usual,
        levels={level: round(100 * down(level) / SIZE, 1) for level in levels},
        dates={day: round(100 * across(day) / SIZE, 1) for day in marked},
        in_years=columns > MOST_WITHOUT_YEARS,
        line="".join(line),
        dots="".join(f"M{at}h0" for at in points.values()) if columns <= MOST_DOTTED else "",
        band=f"M0 {down(usual.high):.0f}H{SIZE}V{down(usual.low):.0f}H0z" if usual else "",
        paused="".join(paused),
    )


def _levels(habit: Habit, values: Sequence[float]) -> list[float]:
    """A few round values that span these, lowest first. A count never looks as if it could be negative."""
    spare = max(LEAST_STEPS * habit.step - (max(values) - min(values)), 0)
    bottom = max(min(values) - spare / 2, min(0, *values))
    top = max(*values, bottom + LEAST_STEPS * habit.step)
    steps = (habit.step * 2**doublings for doublings in count(1))
    step = next(step for step in steps if math.ceil(top / step) - math.floor(bottom / step) < MOST_LEVELS)
    return [step * level for level in range(math.floor(bottom / step), math.ceil(top / step) + 1)]
