"""The daily pattern: a resident's settled stays, measured for one local date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import HOUR, MINUTE, to_datetime, to_millis
from hearthwatch.domain import presence
from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.records import Record
from hearthwatch.domain.stays import Stays
from hearthwatch.rhythm import day_kernels
from hearthwatch.rhythm.day_kernels import SLOT, UNBROKEN, Integers
from hearthwatch.rhythm.places import IN_BATHROOM, IN_BEDROOM, IN_KITCHEN, NOT_WORN, OUT_OF_HOME, places_of
from hearthwatch.rhythm.stay_clocks import Track
from hearthwatch.rhythm.summary import SLOT_MINUTES, SLOTS, blank

LOOK_BACK = 12 * HOUR  # a night belongs to the date on which it ends, and begins the evening before
EARLIEST_REST = -6 * HOUR  # from midnight: an earlier rest is a nap
LATEST_REST = 15 * HOUR
SHORTEST_REST = 2 * HOUR
SPARSE = 3 * MINUTE  # between bursts of scans: any rarer, and short visits fall between them
SHORTEST_OUTING = 10 * MINUTE  # less is the dustbin, or a router's restart
NIGHT_COVERED = 0.8  # of a night, for its counts to be claimed
DAY_COVERED = 1 / 3  # of a day: eight hours, which a watch that charges every night still gives


@dataclass(frozen=True, slots=True)
class Day:
    """What was not measured is None or NaN, never zero. docs/reference/measures.md defines each field."""

    date: date
    hours: float
    coverage: float
    coverage_night: float
    coverage_morning: float
    coverage_afternoon: float
    coverage_evening: float
    bedtime: int | None
    rise_time: int | None
    night_bathroom_visits: int | None
    night_moves: int | None
    times_up: int | None
    room_changes: int | None
    entropy: float | None
    kitchen_visits: int | None
    outings: int | None
    away_minutes: int | None
    off_wrist_minutes: int
    longest_stay_minutes: int | None
    longest_stay_presence: int | None
    minutes: NDArray[np.float64]  # (24, rooms + 3) by local hour and presence
    hourly_changes: NDArray[np.float64]  # (24,)
    summary: Record  # as far as the day alone fills it


class _Night(NamedTuple):
    rest: tuple[int, int] | None = None  # also where the watch was off, and so showed no bed
    bedtime: int | None = None
    rise_time: int | None = None
    bathroom_visits: int | None = None
    moves: int | None = None
    times_up: int | None = None


@lru_cache(maxsize=1024)  # the daily job asks for the same few, again and again
def day_bounds(day: date, zone: ZoneInfo) -> tuple[int, int]:
    start, end = (to_millis(datetime.combine(d, time(), zone)) for d in (day, day + timedelta(days=1)))
    return start, end


def measure_day(
    stays: Stays, kinds: Sequence[RoomKind], zone: ZoneInfo, day: date, cadence_ms: int | None = None
) -> Day:
    """`stays` must hold all that overlap the date or the `LOOK_BACK` before it. Nothing later is used."""
    midnight, end = day_bounds(day, zone)
    stays = stays[stays.end.searchsorted(midnight - LOOK_BACK, "right") : stays.start.searchsorted(end)]
    places = places_of(kinds)
    lived = day_kernels.without_brief_away(stays.start, stays.end, stays.presence)
    track = Track(stays.start, np.minimum(stays.end, end), lived, places[lived])
    slots = _slots(midnight, end, zone)
    minutes = day_kernels.minutes_by_slot(
        track.start, track.end, track.presence, len(places), midnight, slots
    )
    covered = minutes.sum(axis=1) - minutes[:, presence.OFF_WRIST]
    lengths = np.bincount(slots, minlength=SLOTS) * SLOT_MINUTES
    coverage = float(covered.sum()) / (len(slots) * SLOT_MINUTES)
    totals = minutes.sum(axis=0)
    measured = coverage >= DAY_COVERED
    frequent = cadence_ms is None or cadence_ms <= SPARSE
    counted = measured and frequent

    visits, changed = _visits(track)
    night = _night(track, visits, changed, midnight, frequent)
    today = visits.start >= midnight
    changed &= today
    changes = np.bincount(slots[(visits.start[changed] - midnight) // SLOT], minlength=SLOTS)
    lasted = visits.end - visits.start
    worn = (visits.end > midnight) & (visits.place != NOT_WORN)
    longest = int(np.argmax(lasted * worn)) if measured and worn.any() else None

    summary = blank()
    summary["date"], summary["usable"], summary["counted"] = day.toordinal(), measured, frequent
    if night.rest:
        summary["rest"] = [on_the_clock(moment, day, zone) for moment in night.rest]
    summary["covered"] = covered.round()
    summary["in_bedroom"] = (minutes @ (places == IN_BEDROOM)).round()
    summary["away"] = minutes[:, presence.AWAY].round()
    summary["changes"] = np.minimum(changes, 255)
    summary["kitchen_minutes"] = round(float(totals @ (places == IN_KITCHEN)))
    day_kernels.summarise_clocks(*track, midnight, slots, summary.reshape(1))

    hour_seen = frequent & (2 * _sums(covered, 24) > _sums(lengths, 24))
    outings = today & (visits.place == OUT_OF_HOME) & (lasted >= SHORTEST_OUTING)
    quarters = (_sums(covered, 4) / _sums(lengths, 4)).tolist()
    return Day(
        date=day,
        hours=(end - midnight) / HOUR,
        coverage=coverage,
        coverage_night=quarters[0],
        coverage_morning=quarters[1],
        coverage_afternoon=quarters[2],
        coverage_evening=quarters[3],
        bedtime=night.bedtime,
        rise_time=night.rise_time,
        night_bathroom_visits=night.bathroom_visits,
        night_moves=night.moves,
        times_up=night.times_up,
        room_changes=int(changes.sum()) if counted else None,
        entropy=day_kernels.entropy(visits.presence, changed, len(places)) if counted else None,
        kitchen_visits=_count(today & (visits.place == IN_KITCHEN))
        if counted and RoomKind.KITCHEN in kinds
        else None,
        outings=_count(outings) if counted else None,
        away_minutes=round(float(totals[presence.AWAY])) if measured else None,
        off_wrist_minutes=round(float(totals[presence.OFF_WRIST])),
        longest_stay_minutes=None if longest is None else round(int(lasted[longest]) / MINUTE),
        longest_stay_presence=None if longest is None else int(visits.presence[longest]),
        minutes=minutes.reshape(24, -1, len(places)).sum(axis=1),
        hourly_changes=np.where(hour_seen, _sums(changes, 24), np.nan),
        summary=summary,
    )


def _slots(midnight: int, end: int, zone: ZoneInfo) -> Integers:
    """The slot of each half-hour of the day: two are missing or repeated if the clocks change."""
    if end - midnight == SLOTS * SLOT:
        return np.arange(SLOTS)
    clocks = (to_datetime(moment).astimezone(zone) for moment in range(midnight, end, SLOT))
    return np.array([(clock.hour * 60 + clock.minute) // SLOT_MINUTES for clock in clocks], np.int64)


def on_the_clock(moment: int, day: date, zone: ZoneInfo) -> int:
    """Minutes after the date's midnight as the clock shows them; negative on the evening before."""
    clock = to_datetime(moment).astimezone(zone)
    return (clock.date() - day).days * 24 * 60 + clock.hour * 60 + clock.minute


def _visits(track: Track) -> tuple[Track, NDArray[np.bool_]]:
    """Stays joined over brief gaps and brief `unknown`, and which of them began with a change of room."""
    first, last, changed = day_kernels.visits(track.start, track.end, track.presence)
    return Track(track.start[first], track.end[last], track.presence[first], track.place[first]), changed


def _night(track: Track, visits: Track, changed: NDArray[np.bool_], midnight: int, frequent: bool) -> _Night:
    earliest, latest = midnight + EARLIEST_REST, midnight + LATEST_REST
    first, after = day_kernels.main_rest(visits.start, visits.end, visits.place, earliest, latest)
    if first < 0 or after == len(visits.start):
        return _Night()  # no rest, or one whose end was not seen
    began, ended = int(visits.end[first - 1] if first else visits.start[0]), int(visits.start[after])
    if ended - began < SHORTEST_REST or (began <= earliest and ended >= latest):
        return _Night()  # a nap, or a life in one room
    to_bed = visits.place[first] == IN_BEDROOM and visits.start[first] - began <= UNBROKEN
    got_up = visits.place[after - 1] == IN_BEDROOM and ended - visits.end[after - 1] <= UNBROKEN
    overlap = np.minimum(track.end, ended) - np.maximum(track.start, began)
    worn = overlap[(overlap > 0) & (track.place != NOT_WORN)].sum()
    counted = frequent and worn >= NIGHT_COVERED * (ended - began)
    if first == 0:  # the stays begin during the rest, so only its end was seen
        return _Night(rise_time=int(visits.end[after - 1]) if got_up else None)
    up = (visits.place[first:after] != IN_BEDROOM) & (visits.place[first:after] != NOT_WORN)
    return _Night(
        (max(began, earliest), min(ended, latest)),
        int(visits.start[first]) if to_bed else None,
        int(visits.end[after - 1]) if got_up else None,
        _count(visits.place[first:after] == IN_BATHROOM) if counted else None,
        _count(changed[first + 1 : after]) if counted else None,
        _count(up[1:] & ~up[:-1]) if counted else None,
    )


def _sums(by_slot: NDArray[np.float64] | Integers, parts: int) -> NDArray[np.float64]:
    return np.asarray(by_slot.reshape(parts, -1).sum(axis=1), np.float64)


def _count(chosen: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(chosen))
