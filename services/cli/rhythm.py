"""`hearthwatch rhythm`: a file of stays, to one row a day."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from hearthwatch.clock import to_datetime
from hearthwatch.domain.presence import RoomKind, presence_names
from hearthwatch.domain.timezones import time_zone
from hearthwatch.files.room_words import room_kinds
from hearthwatch.files.stays import read_stays
from hearthwatch.files.writing import write_rows
from hearthwatch.rhythm.days import Day
from hearthwatch.rhythm.review import Review
from hearthwatch.rules.backtest import review_days

from .file_options import Columns, Entity, Kinds, Order, Rows, hints_of

Timezone = Annotated[str, typer.Option(help="The home's zone: of its days, and of times without an offset.")]

_NOT_COLUMNS = ("longest_stay_presence", "minutes", "hourly_changes", "summary")


def rhythm(
    stays: Annotated[Path, typer.Argument(help="A CSV of start,end,room; it may be gzipped.")],
    timezone: Timezone = "UTC",
    kind: Kinds = None,
    column: Columns = None,
    date_order: Order = None,
    rows_are: Rows = None,
    entity: Entity = None,
) -> None:
    """Print each day's pattern and circadian measures, and why it is unusual if it is."""
    zone = time_zone(timezone)
    hints = hints_of(column, date_order, kind, rows_are, entity)
    recorded, rooms = read_stays(stays, zone, hints)
    kinds = read_kinds(rooms, hints.kinds)
    in_order = [kinds[room] for room in rooms]
    rows = [_row(day, review, rooms, zone) for day, review in review_days(recorded, in_order, zone)]
    write_rows(sys.stdout, list(rows[0]), (row.values() for row in rows))


def read_kinds(rooms: Iterable[str], typed: Mapping[str, str]) -> dict[str, RoomKind]:
    """Each room's kind, of which the user is told."""
    kinds = room_kinds(rooms, typed)
    print("Rooms:", "; ".join(f"{room} is read as {kind}" for room, kind in kinds.items()), file=sys.stderr)
    for needed in (RoomKind.BEDROOM, RoomKind.BATHROOM):
        if needed not in kinds.values():
            print(f"No room is a {needed}, which the rules need: give --kind ROOM={needed}.", file=sys.stderr)
    return kinds


def local_time(time: int, zone: ZoneInfo) -> str:
    return to_datetime(time).astimezone(zone).isoformat(timespec="seconds")


def _row(day: Day, review: Review, rooms: Sequence[str], zone: ZoneInfo) -> dict[str, object]:
    names, longest = presence_names(rooms), day.longest_stay_presence
    minutes = day.minutes.sum(axis=0).round().astype(int).tolist()
    row = {
        **{field.name: getattr(day, field.name) for field in fields(day) if field.name not in _NOT_COLUMNS},
        "hours": int(day.hours) if day.hours.is_integer() else day.hours,
        "bedtime": None if day.bedtime is None else local_time(day.bedtime, zone),
        "rise_time": None if day.rise_time is None else local_time(day.rise_time, zone),
        "longest_stay_room": None if longest is None else names[longest],
        **{f"minutes_in_{room}": minutes[i] if day.coverage else None for i, room in enumerate(rooms)},
        **asdict(review.circadian),
        "learning": str(review.learning).lower(),
        "flagged": str(bool(review.anomalies)).lower(),
        "reason": review.reason,
    }
    return {name: round(value, 3) if isinstance(value, float) else value for name, value in row.items()}
