"""The daily review and the live rules, run over recorded stays as if they were arriving."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.clock import DAY, MINUTE, to_datetime
from hearthwatch.compiling import kernel
from hearthwatch.domain.alert_kinds import AlertKind
from hearthwatch.domain.presence import NOT_ROOMS, RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError
from hearthwatch.rhythm.days import Day, day_bounds, measure_day
from hearthwatch.rhythm.records import (
    ENDED,
    FACTS,
    GENERAL_PROFILE,
    KIND_CODES,
    NEW_STATE,
    PROFILE,
    STATE,
    TUNING,
    Records,
)
from hearthwatch.rhythm.review import Review, review_day
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.rules import live
from hearthwatch.rules.events import Event, changes_of
from hearthwatch.rules.tuning import Tuning, tuned
from hearthwatch.text.live_alerts import describe

MOST_YEARS = 30  # from a file's first stay to its last; more is a wrong clock
UNTUNED = Tuning()


class Alert(NamedTuple):
    time: int  # when it was raised
    kind: AlertKind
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
) -> list[Alert]:
    """The alerts, in order: a round of the live rules each minute, and a review at the end of each date.

    The rounds read `live_stays` where those are given, and the reviews always read `stays`.
    """
    rounds = Rounds(stays if live_stays is None else live_stays, rooms, zone)
    alerts, profile = [], GENERAL_PROFILE
    for day, review in review_days(stays, list(rooms.values()), zone):
        start, end = day_bounds(day.date, zone)
        if tuning != UNTUNED:
            profile = tuned(np.frombuffer(profile, PROFILE), np.frombuffer(tuning.record(), TUNING)).tobytes()
        alerts += rounds.run(start, end, profile)
        if end <= stays.end[-1]:
            alerts += [
                Alert(end, found.kind, False, found.message) for found in review.anomalies if found.new
            ]
        profile = review.profile
    return [alert for alert in alerts if alert.kind not in tuning.muted]


class Rounds:
    """One resident's rounds of the live rules."""

    def __init__(self, stays: Stays, rooms: Mapping[str, RoomKind], zone: ZoneInfo) -> None:
        self.rooms, self.zone = list(rooms), zone
        self.state = np.frombuffer(bytearray(NEW_STATE), STATE)
        self.stays = np.zeros(len(stays), ENDED)
        for name in ("start", "end", "presence"):
            self.stays[name] = getattr(stays, name)
        codes = np.array([KIND_CODES[kind] for kind in rooms.values()] + [0] * len(NOT_ROOMS))
        self.stays["kind"] = codes[stays.presence]
        self._starts = stays.start
        self._last = int(stays.end[-1]) if len(stays) else 0

    def run(self, start: int, end: int, profile: bytes) -> list[Alert]:
        """The alerts of the rounds after `start`, up to `end` or the end of the stays."""
        times = np.arange(start + MINUTE, min(end, self._last) + 1, MINUTE)
        facts = np.zeros(len(times), FACTS)
        facts["now"], facts["cadence"], facts["battery"] = times, MINUTE, np.nan
        clocks_change = end - start != DAY
        facts["utc_offset"] = [*map(self._offset, times.tolist())] if clocks_change else self._offset(start)
        # At each time, and at `start` before them, the open stay is the last that has begun.
        opened = np.searchsorted(self._starts, np.append(start, times)) - 1
        found = _rounds(facts, np.frombuffer(bytearray(profile), PROFILE), self.state, self.stays, opened)
        return [
            Alert(time, change.kind, change.urgent, describe(change, self.rooms, self.zone))
            for time, pairs in groupby(found, key=lambda pair: pair[0])
            for change in changes_of([event for _, event in pairs])
            if change.began
        ]

    def _offset(self, time: int) -> int:
        offset = to_datetime(time).astimezone(self.zone).utcoffset() or timedelta()
        return offset // timedelta(milliseconds=1)


@kernel()
def _rounds(
    facts: Records, profile: Records, state: Records, stays: Records, opened: np.ndarray
) -> list[tuple[int, Event]]:
    found, copy = [], np.empty(1, STATE)
    for i in range(len(facts)):
        if opened[i + 1] >= 0:
            fact, stay = facts[i], stays[opened[i + 1]]
            fact["since"], fact["newest"] = stay["start"], min(stay["end"], fact["now"])
            fact["presence"], fact["kind"] = stay["presence"], stay["kind"]
            ended = stays[max(opened[i], 0) : opened[i + 1]]
            for event in live.run_round(facts[i : i + 1], profile, state, ended, copy):
                found.append((fact["now"], event))  # noqa: PERF401 - numba types the list from this
    return found
