"""A recording's days as plain rows. docs/reference/measures.md defines the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any
from zoneinfo import ZoneInfo

from hearthwatch.clock import to_datetime
from hearthwatch.domain.presence import RoomKind, presence_names
from hearthwatch.domain.stays import Stays
from hearthwatch.rhythm.days import Day
from hearthwatch.rhythm.review import Review
from hearthwatch.rules.backtest import review_days

DayRow = dict[str, Any]

_NOT_COLUMNS = ("longest_stay_presence", "minutes", "hourly_changes", "summary")


def day_rows(
    stays: Stays, rooms: Mapping[str, RoomKind], zone: ZoneInfo, other_rooms: Sequence[str] = ()
) -> list[DayRow]:
    """A row for each local date, with None for what was not measured, such as time in `other_rooms`."""
    reviewed = review_days(stays, list(rooms.values()), zone)
    return [_row(day, review, list(rooms), other_rooms, zone) for day, review in reviewed]


def _row(day: Day, review: Review, rooms: list[str], other_rooms: Sequence[str], zone: ZoneInfo) -> DayRow:
    longest = day.longest_stay_presence
    totals = day.minutes.sum(axis=0).round().astype(int).tolist()
    minutes = dict(zip(rooms, totals, strict=False)) if day.coverage else {}
    return {
        **{field.name: getattr(day, field.name) for field in fields(day) if field.name not in _NOT_COLUMNS},
        "hours": int(day.hours) if day.hours.is_integer() else day.hours,
        "bedtime": None if day.bedtime is None else to_datetime(day.bedtime).astimezone(zone),
        "rise_time": None if day.rise_time is None else to_datetime(day.rise_time).astimezone(zone),
        "longest_stay_room": None if longest is None else presence_names(rooms)[longest],
        **{f"minutes_in_{room}": minutes.get(room) for room in sorted({*rooms, *other_rooms})},
        **asdict(review.circadian),
        "learning": review.learning,
        "flagged": bool(review.anomalies),
        "reason": review.reason,
    }
