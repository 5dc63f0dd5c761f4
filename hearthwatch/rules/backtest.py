"""The reviews and the live rules, run over recorded stays as if they were arriving."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hearthwatch.clock import MINUTE, to_datetime
from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError
from hearthwatch.rhythm.days import Day, day_bounds, measure_day
from hearthwatch.rhythm.profile import GENERAL_PROFILE
from hearthwatch.rhythm.review import Review, night_ends_at, review_day, review_night
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.rules.episodes import follow
from hearthwatch.rules.findings import Finding
from hearthwatch.rules.limits import limits_of
from hearthwatch.rules.registry import describe, is_urgent
from hearthwatch.rules.timeline import TIMELINE_SPAN, Timeline, WatchStatus, track_of
from hearthwatch.rules.tuning import UNTUNED, Tuning

MOST_YEARS = 30  # from a file's first stay to its last; more is a wrong clock

_WATCH = WatchStatus(cadence=MINUTE)  # stays say nothing of the watch, so it is taken to be a prompt one


class WouldRaise(NamedTuple):
    time: int
    kind: str
    urgent: bool
    message: str


def review_days(stays: Stays, kinds: Sequence[RoomKind], zone: ZoneInfo) -> Iterator[tuple[Day, Review]]:
    """Each date from the first stay's to the last one's, reviewed against the dates before it."""
    if not len(stays):
        return
    date, last = (to_datetime(time).astimezone(zone).date() for time in (stays.start[0], stays.end[-1] - 1))
    if last.year - date.year > MOST_YEARS:
        raise InputError(
            f"the stays run from {date} to {last}, over more than {MOST_YEARS} years: is a date wrong?"
        )
    history: deque[bytes] = deque(maxlen=HISTORY_DAYS)
    while date <= last:
        start, end = day_bounds(date, zone)
        if start < end:  # a zone that crosses the date line skips a date
            day = measure_day(stays, kinds, zone, date)
            review = review_day(day, history)
            history.append(review.summary)
            yield day, review
        date += timedelta(days=1)


def alerts_of(
    stays: Stays,
    rooms: Mapping[str, RoomKind],
    zone: ZoneInfo,
    live_stays: Stays | None = None,
    tuning: Tuning = UNTUNED,
) -> list[WouldRaise]:
    """The alerts, in order: the live rules throughout, and a review at the end of each night and each date.

    The live rules read `live_stays` where those are given, and the reviews always read `stays`.
    """
    kinds, profile = list(rooms.values()), GENERAL_PROFILE
    history: deque[bytes] = deque(maxlen=HISTORY_DAYS)
    periods, daily = [], []
    for day, review in review_days(stays, kinds, zone):
        start, end = day_bounds(day.date, zone)
        periods.append((start, end, profile))
        dawn, restless = night_ends_at(profile, day.date, zone), None
        if dawn is not None and dawn <= stays.end[-1]:
            restless = review_night(measure_day(stays.until(dawn), kinds, zone, day.date), history, profile)
            daily += [WouldRaise(dawn, restless.kind, False, restless.message)] if restless else []
        if end <= stays.end[-1]:
            news = (
                one for one in review.anomalies if one.new and not (restless and restless.kind == one.kind)
            )
            daily += [WouldRaise(end, one.kind, False, one.message) for one in news]
        history.append(review.summary)
        profile = review.profile
    live = live_alerts_of(stays if live_stays is None else live_stays, rooms, zone, periods, tuning)
    return sorted((one for one in (*live, *daily) if one.kind not in tuning.muted), key=lambda one: one.time)


def live_alerts_of(
    stays: Stays,
    rooms: Mapping[str, RoomKind],
    zone: ZoneInfo,
    periods: Sequence[tuple[int, int, bytes | None]],
    tuning: Tuning = UNTUNED,
) -> Iterator[WouldRaise]:
    """What the live rules raise, muted or not. Each period is a start, an end and a profile."""
    holding: list[Finding] = []
    for start, end, profile in periods if len(stays) else ():
        newest = int(stays.end[-1])
        earliest = min([start - TIMELINE_SPAN, *(finding.since for finding in holding)])
        known = stays[max(stays.start.searchsorted(earliest) - 1, 0) : stays.start.searchsorted(end)]
        if len(known) and start < newest:
            track, names = track_of(known, rooms)
            timeline = Timeline(track, newest, names, zone, _WATCH)
            followed = follow(timeline, limits_of(profile, tuning), holding, start, min(end, newest))
            holding = followed.holding
            for finding in followed.begun:
                yield WouldRaise(finding.found_at, finding.kind, is_urgent(finding), describe(finding, zone))
