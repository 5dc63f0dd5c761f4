"""What is compared from day to day: a few plain numbers, each of which a sentence can explain."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.records import Record, Records
from hearthwatch.rhythm.baseline import covered_minutes, within
from hearthwatch.rhythm.circadian import Series, average_day
from hearthwatch.rhythm.daily_kinds import DailyKind
from hearthwatch.rhythm.days import EARLIEST_REST, LATEST_REST
from hearthwatch.rhythm.summary import SLOT_MINUTES, SLOTS
from hearthwatch.text.quantities import clock_time, duration, number

Bytes = NDArray[np.uint8]

AT_HOME = 4 * 60  # minutes of a day, for what was done at home to be compared
UP_AND_ABOUT = 30  # minutes after getting up and before bed, which vary too much to count as daytime
BUSY_SLOTS = 4 * 60 // SLOT_MINUTES  # an agitated evening is lost in the total of a whole day


class Feature(NamedTuple):
    words: str  # with a place for the value
    show: Callable[[float], str]
    kind: DailyKind
    direction: int  # 1 if only more is a concern, -1 if only less, 0 if either
    power: float  # compared after raising to this: a root evens out the spread of counts and durations
    least_spread: float  # after that; so that a very regular life does not make a trifle an anomaly
    fewest_days: int  # in a row for an alert; fewer only flag the day


_NIGHT, _DAY, _SHIFT = DailyKind.RESTLESS_NIGHT, DailyKind.UNUSUAL_DAY, DailyKind.SHIFTED_RHYTHM

GETTING_UP = Feature("Got up at {}", clock_time, _SHIFT, 0, 1, 35, 2)
GOING_TO_BED = Feature("Went to bed at {}", clock_time, _SHIFT, 0, 1, 35, 3)
GOING_OUT = Feature("Out of the home for {}", duration, _DAY, -1, 0.5, 4.5, 5)
FEATURES = (
    GETTING_UP,
    GOING_TO_BED,
    Feature("The day's activity centred on {}", clock_time, _SHIFT, 0, 1, 25, 3),
    Feature("Bathroom visits in the night: {}", number, _NIGHT, 1, 0.75, 0.55, 1),
    Feature("Out of the bedroom for {} in the night", duration, _NIGHT, 1, 0.5, 2.2, 3),
    Feature("In the bedroom for {} of the daytime", duration, _DAY, 1, 0.5, 3.3, 1),
    Feature("Room changes an hour by day: {}", number, _DAY, 0, 0.5, 0.3, 1),
    Feature("Room changes in the busiest four hours: {}", number, _DAY, 1, 0.5, 0.6, 2),
    Feature("Bathroom visits by day: {}", number, _DAY, 1, 0.75, 1.2, 1),
    Feature("In the kitchen for {}", duration, _DAY, -1, 0.25, 0.3, 2),
    GOING_OUT,
    Feature("Spells in the bedroom, day and night: {}", number, DailyKind.FRAGMENTED_RHYTHM, 1, 0.5, 0.2, 3),
)


def features_of(days: Records, profile: Record) -> Series:
    """(dates, FEATURES), NaN where not measured. Night and day are the resident's own, from the profile."""
    night = int(profile["night_from"]), int(profile["night_until"])
    rise, bedtime = int(profile["rise"]), int(profile["bedtime"])
    daytime = rise + UP_AND_ABOUT, (bedtime if bedtime > rise else 24 * 60) - UP_AND_ABOUT
    night_covered, day_covered = (covered_minutes(days["covered"], *span) for span in (night, daytime))
    away = within(days["away"], *daytime)
    at_home = day_covered - away
    at_home[at_home < AT_HOME] = np.nan
    # Each of these is 0 where it holds and NaN where not, so adding one masks a feature.
    by_night, by_day, indoors = night_covered * 0, day_covered * 0, at_home * 0
    counted = np.where(days["counted"], 0, np.nan)

    activity, spells, busiest = _by_slot(days["covered"], days["in_bedroom"], days["away"], days["changes"])
    middle = _middle(activity, activity[days["usable"]], rise + (bedtime - rise) % (24 * 60) / 2)
    began, ended = days["rest"].T  # at the very bounds of a night, these are not when it began or ended
    values = np.array(
        [
            np.where(ended < LATEST_REST / MINUTE, ended, np.nan),
            np.where(began > EARLIEST_REST / MINUTE, began, np.nan),
            middle + by_day,
            within(days["visits"], *night) + counted + by_night,
            night_covered - within(days["in_bedroom"], *night),
            within(days["in_bedroom"], *daytime) + by_day,
            within(days["changes"], *daytime) * 60 / at_home + counted,
            busiest + counted + indoors,
            within(days["visits"], *daytime) + counted + indoors,
            days["kitchen_minutes"] + indoors,
            away + by_day,
            spells + by_day + by_night,
        ]
    ).T
    values[~days["usable"]] = np.nan
    return values


@kernel()
def _by_slot(covered: Bytes, in_bedroom: Bytes, away: Bytes, changes: Bytes) -> tuple[Series, Series, Series]:
    """From (dates, SLOTS) each: every slot's activity, and every date's spells in bed and busiest hours.

    Activity is being out of the bedroom, plus changing rooms or being out. It is NaN where mostly uncovered.
    """
    activity, spells, busiest = np.empty(covered.shape), np.zeros(len(covered)), np.zeros(len(covered))
    for date in range(len(covered)):
        was_up, lately = math.nan, 0.0
        for slot in range(SLOTS):
            minutes = covered[date, slot] if covered[date, slot] >= SLOT_MINUTES / 2 else math.nan
            up = 1 - in_bedroom[date, slot] / minutes
            moving = math.sqrt(changes[date, slot] / minutes * SLOT_MINUTES) / 2 + away[date, slot] / minutes
            activity[date, slot] = up + min(moving, 1.0)
            if not math.isnan(up - was_up):
                spells[date] += abs(up - was_up) / 2
            was_up = up
            lately += changes[date, slot] if slot else 0  # the earliest run starts at 00:30
            lately -= changes[date, slot - BUSY_SLOTS] if slot > BUSY_SLOTS else 0
            busiest[date] = max(busiest[date], lately)
    return activity, spells, busiest


_CIRCLE = np.exp(2j * np.pi * (np.arange(SLOTS) + 0.5) / SLOTS)


@kernel()
def _middle(activity: Series, usable: Series, near: float) -> Series:
    """Each date's mean time of activity, on the circle, in minutes. A gap counts as the usable days' mean."""
    usual, middle = average_day(usable), np.empty(len(activity))
    for date in range(len(activity)):
        pull = 0j
        for slot in range(SLOTS):
            level = usual[slot] if math.isnan(activity[date, slot]) else activity[date, slot]
            pull += 0 if math.isnan(level) else level * _CIRCLE[slot]
        minutes = math.atan2(pull.imag, pull.real) * 720 / math.pi
        middle[date] = (minutes - near + 720) % (24 * 60) + near - 720
    return middle
