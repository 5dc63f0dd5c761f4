"""The review of a finished night or day against the days before it."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import to_millis
from hearthwatch.compiling import kernel
from hearthwatch.domain.records import Records
from hearthwatch.rhythm.anomalies import Anomaly, find_anomalies
from hearthwatch.rhythm.baseline import LEARNING_DAYS, quantiles
from hearthwatch.rhythm.circadian import Circadian, Series, average_day, measure
from hearthwatch.rhythm.daily_kinds import DailyKind
from hearthwatch.rhythm.days import Day
from hearthwatch.rhythm.features import Bytes, features_of
from hearthwatch.rhythm.learning import learn_profile
from hearthwatch.rhythm.profile import read_profile
from hearthwatch.rhythm.summary import HISTORY_DAYS, MEASURES, SLOT_MINUTES, blank, calendar

WINDOW_DAYS = 7  # of the circadian measures: one of each weekday
LEAST_WINDOW_DAYS = 4  # with fewer, stability is high by chance alone
BAND = (0.05, 0.95)  # quantiles of a measure's past values

_PEAK = MEASURES.index("peak_time")


@dataclass(frozen=True, slots=True)
class Review:
    summary: bytes  # to store, and to give back as history
    profile: bytes  # for the live rules from now on
    usable: bool  # the day enters baselines
    baseline_days: int
    usual_bedtime: int | None  # minutes after midnight
    usual_rise: int | None
    usual_changes: Series  # (24,) room changes in each local hour; NaN where unknown
    circadian: Circadian
    bands: dict[str, tuple[float, float]]  # the usual range of each circadian measure
    anomalies: tuple[Anomaly, ...]
    ended: tuple[DailyKind, ...]

    @property
    def learning(self) -> bool:
        return self.baseline_days < LEARNING_DAYS

    @property
    def reason(self) -> str:
        return " ".join(anomaly.message for anomaly in self.anomalies)


def review_day(day: Day, history: Sequence[bytes], *, paused: bool = False) -> Review:
    """`history` has the summaries of up to 60 earlier dates, paused and empty ones included."""
    days = _carried_on(history, day)
    today = days[-1]
    today["usable"] &= not paused
    profile = learn_profile(days)
    anomalies, ended = find_anomalies(features_of(days, profile), today)
    changes = _hourly_changes(
        days["covered"], days["away"], days["changes"], days["usable"] & days["counted"]
    )
    circadian = _circadian(days[-WINDOW_DAYS:], changes[-WINDOW_DAYS:]) if not paused else Circadian()
    today["circadian"] = np.array([getattr(circadian, name) for name in MEASURES], np.float64)
    learned, rested = profile["learned"], profile["rested"]
    return Review(
        summary=today.tobytes(),
        profile=profile.tobytes(),
        usable=bool(today["usable"]),
        baseline_days=int(np.count_nonzero(days["usable"])),
        usual_bedtime=int(profile["bedtime"]) if rested else None,
        usual_rise=int(profile["rise"]) if rested else None,
        usual_changes=average_day(changes),
        circadian=circadian,
        bands=_bands(days[:-1], circadian) if learned else {},
        anomalies=anomalies,
        ended=ended,
    )


def profile_on(date: datetime.date, history: Sequence[bytes]) -> bytes:
    """The profile that the review of the day before this date gave, from the summaries up to that day."""
    today = blank()
    today["date"] = date.toordinal()
    return bytes(learn_profile(calendar(history, today, HISTORY_DAYS + 1)[:-1]).tobytes())


def night_ends_at(profile: bytes | None, date: datetime.date, zone: ZoneInfo) -> int | None:
    """When the night that ends on this date can be reviewed. None while the routine is being learned."""
    known = read_profile(profile)
    dawn = datetime.datetime.combine(date, datetime.time(*divmod(int(known["night_until"]), 60)), zone)
    return to_millis(dawn) if known["learned"] else None


def review_night(so_far: Day, history: Sequence[bytes], profile: bytes) -> Anomaly | None:
    """The restless night that begins an episode, if this is one. `so_far` ends with the night."""
    days = _carried_on(history, so_far)
    days[-1]["usable"] = True  # the night's own coverage decides
    anomalies, _ = find_anomalies(features_of(days, read_profile(profile)), days[-1])
    return next((one for one in anomalies if one.new and one.kind is DailyKind.RESTLESS_NIGHT), None)


def _carried_on(history: Sequence[bytes], day: Day) -> Records:
    """The calendar up to this day, which takes over the episodes and the reference of the one before."""
    days = calendar(history, day.summary)
    for earlier in np.flatnonzero(days["date"][:-1])[-1:]:
        for name in ("episodes", "alerted", "calm_days", "reference"):
            days[name][-1] = days[name][earlier]
    return days


@kernel()
def _hourly_changes(covered: Bytes, away: Bytes, changes: Bytes, counted: NDArray[np.bool_]) -> Series:
    """(dates, 24) room changes an hour at home. An hour mostly out or without data is not measured."""
    rates = np.empty((len(covered), 24))
    for date in range(len(covered)):
        for hour in range(24):
            minutes = count = 0.0
            for slot in (2 * hour, 2 * hour + 1):
                minutes += float(covered[date, slot]) - away[date, slot]
                count += changes[date, slot]
            rates[date, hour] = count * 60 / minutes if counted[date] and minutes >= SLOT_MINUTES else np.nan
    return rates


def _circadian(days: Records, changes: Series) -> Circadian:
    if np.count_nonzero(days["usable"]) < LEAST_WINDOW_DAYS:
        return Circadian()
    seen = (days["covered"] >= SLOT_MINUTES / 2) & days["usable"][:, None]
    result = measure(changes, np.where(seen, days["in_bedroom"] > days["covered"] / 2, np.nan))
    # An hour's changes happen, on average, at its middle.
    return result if result.peak_time is None else replace(result, peak_time=(result.peak_time + 0.5) % 24)


def _bands(days: Records, today: Circadian) -> dict[str, tuple[float, float]]:
    values = days["circadian"].astype(np.float64)
    near = 12 if today.peak_time is None else today.peak_time
    values[:, _PEAK] = (values[:, _PEAK] - near + 12) % 24 + near - 12
    enough = np.count_nonzero(~np.isnan(values), axis=0) >= WINDOW_DAYS
    return {
        name: (low, high)
        for name, known, (low, high) in zip(
            MEASURES, enough, quantiles(values, *BAND).T.tolist(), strict=True
        )
        if known and not name.endswith("_start")
    }
