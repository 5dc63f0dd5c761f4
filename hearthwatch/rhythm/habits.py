"""Habits: the measures of a day that people read, what is usual for each, and whether a week differs.

They describe, and raise no alert: `anomalies` does that.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.clock import MINUTE
from hearthwatch.rhythm.baseline import COVERED
from hearthwatch.rhythm.days import on_the_clock
from hearthwatch.text.quantities import clock_time, duration

WEEK = timedelta(days=7)
MONTH = 4 * WEEK  # so that each weekday counts alike
FEWEST_FOR_USUAL = 7  # measured days
FEWEST_FOR_WEEK = 4  # measured days: most of it
USUAL_RANGE = (10, 90)  # percentiles: eight days in ten
BEYOND_CHANCE = 3  # standard errors; two means that lie closer show no clear change


class Usual(NamedTuple):
    mean: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, eq=False)
class Habit:
    title: str
    meaning: str
    write: Callable[[float], str]
    step: float  # the least change worth a remark, and the finest step of a chart's scale
    directions: tuple[str, str] = ("less", "more")
    unit: str = ""  # after an average, where the title does not say it

    def write_range(self, usual: Usual) -> str:
        low, high = self.write(usual.low), self.write(usual.high)
        return low if low == high else f"{low} to {high}"


def _tenths(count: float) -> str:
    return f"{count:.1f}".removesuffix(".0") if count < 10 else f"{count:.0f}"


_INDEX = "{:.2f}".format
_BY_CLOCK, _BY_COUNT = ("earlier", "later"), ("fewer", "more")

IN_BED = Habit("Time in bed", "From going to bed to getting up", duration, 30)
TIMES_UP = Habit("Times up", "Out of the bedroom in the night", _tenths, 0.5, _BY_COUNT, " a night")
GOT_UP = Habit("Got up", "When the night’s rest ended", clock_time, 30, _BY_CLOCK)
WENT_TO_BED = Habit("Went to bed", "When the night’s rest began", clock_time, 30, _BY_CLOCK)
NIGHT_BATHROOM = Habit("Bathroom at night", "Visits each night", _tenths, 0.5, _BY_COUNT, " a night")
TIME_OUT = Habit("Going out", "Time out of the home each day", duration, 30, unit=" a day")
KITCHEN_VISITS = Habit("Kitchen", "Visits each day", _tenths, 1, _BY_COUNT, " visits")
MOVING_ABOUT = Habit("Moving about", "Room changes each day", _tenths, 5, unit=" room changes")
STEADINESS = Habit("Steadiness", "How alike a week’s days are, 0 to 1", _INDEX, 0.1)
FRAGMENTATION = Habit("Fragmentation", "How broken up rest and activity are", _INDEX, 0.1)
DAY_AGAINST_NIGHT = Habit("Day against night", "How much busier days are, 0 to 1", _INDEX, 0.1)

LEADING_HABITS = (IN_BED, TIMES_UP, TIME_OUT, KITCHEN_VISITS)
DAILY_HABITS = (*LEADING_HABITS, GOT_UP, WENT_TO_BED, NIGHT_BATHROOM, MOVING_ABOUT)
HABITS = (*DAILY_HABITS, STEADINESS, FRAGMENTATION, DAY_AGAINST_NIGHT)

Values = Mapping[Habit, float]  # only those that were measured. Times of day are minutes after midnight


class DayOfHabits(NamedTuple):
    date: date
    values: Values  # none on a paused day: a stay in hospital is not a day without the kitchen
    paused: bool = False
    reason: str = ""  # why it was unusual, if it was


class Comparison(NamedTuple):
    habit: Habit
    lately: float | None  # the means; None with too few measured days
    before: float | None
    change: str | None  # one of the habit's directions, if they differ by more than chance and its step


def habit_values(measures: Mapping[str, Any], zone: ZoneInfo) -> Values:
    """From a day's measures, named as the fields of `Day` and `Circadian`."""
    day, bedtime, rise = measures["date"], measures["bedtime"], measures["rise_time"]
    values = {
        IN_BED: bedtime and rise and (rise - bedtime) / MINUTE,
        WENT_TO_BED: bedtime and on_the_clock(bedtime, day, zone),
        GOT_UP: rise and on_the_clock(rise, day, zone),
        TIMES_UP: measures["times_up"],
        NIGHT_BATHROOM: measures["night_bathroom_visits"],
        STEADINESS: measures.get("stability"),
        FRAGMENTATION: measures.get("variability"),
        DAY_AGAINST_NIGHT: measures.get("relative_amplitude"),
    }
    # Half a day's visits to the kitchen would look like a day of eating less.
    if fmean(measures[f"coverage_{part}"] or 0 for part in ("morning", "afternoon", "evening")) >= COVERED:
        values[TIME_OUT] = measures["away_minutes"]
        values[KITCHEN_VISITS] = measures["kitchen_visits"]
        values[MOVING_ABOUT] = measures["room_changes"]
    return {habit: value for habit, value in values.items() if value is not None}


def week_and_month(days: Sequence[DayOfHabits], today: date) -> tuple[list[DayOfHabits], list[DayOfHabits]]:
    """The seven dates before today, and the four weeks before those, which say what is usual."""
    week_from = today - WEEK
    return (
        [day for day in days if week_from <= day.date < today],
        [day for day in days if week_from - MONTH <= day.date < week_from],
    )


def measured(habit: Habit, days: Sequence[DayOfHabits]) -> list[float]:
    return [day.values[habit] for day in days if habit in day.values]


def usual(habit: Habit, days: Sequence[DayOfHabits]) -> Usual | None:
    """None with too few measured days. Each end of the range is a value that some day had."""
    if len(values := measured(habit, days)) < FEWEST_FOR_USUAL:
        return None
    return Usual(fmean(values), *np.percentile(values, USUAL_RANGE, method="nearest").tolist())


def compare(habit: Habit, lately: Sequence[DayOfHabits], before: Sequence[DayOfHabits]) -> Comparison:
    new, old = measured(habit, lately), measured(habit, before)
    now = fmean(new) if len(new) >= FEWEST_FOR_WEEK else None
    then = fmean(old) if len(old) >= FEWEST_FOR_USUAL else None
    if now is None or then is None:
        return Comparison(habit, now, then, None)
    spread = np.clip(old, *np.percentile(old, USUAL_RANGE)).std()  # one wild night must not hide a change
    by_chance = BEYOND_CHANCE * spread * math.sqrt(1 / len(new) + 1 / len(old))
    differs = abs(now - then) >= max(by_chance, habit.step)
    return Comparison(habit, now, then, habit.directions[now > then] if differs else None)
