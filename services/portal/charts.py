"""The geometry of the timeline and the actogram. Each is SVG that stretches to its box, under HTML labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import groupby
from zoneinfo import ZoneInfo

from hearthwatch.clock import to_millis
from hearthwatch.store.reports.overview import DayOfActivity, Span

from .wording import place

SIZE = 1000  # of a chart's own coordinates, both ways
THINNEST = 3  # a two-minute visit to the bathroom must still show on a phone
LANE_ORDER = ("bedroom", "bathroom", "kitchen", "living", "other", "unknown", "away", "off_wrist", "no_data")


@dataclass(frozen=True, slots=True)
class PlaceRow:
    """One place has a lane of its own, so that no colour needs to be told from another."""

    label: str
    kind: str
    total: int  # milliseconds
    path: str


@dataclass(frozen=True, slots=True)
class ActogramRow:
    day: DayOfActivity
    measured: str  # a path over the hours that were
    bars: str


def lanes(spans: Sequence[Span], start: int, end: int) -> list[PlaceRow]:
    def lane_of(span: Span) -> tuple[int, str, str]:
        return LANE_ORDER.index(span.kind), span.presence, span.kind

    def bar(span: Span) -> str:
        left, width = (
            SIZE * (span.start - start) / (end - start),
            SIZE * (span.end - span.start) / (end - start),
        )
        return _box(left, max(width, THINNEST), SIZE)

    found = []
    for (_, presence, kind), group in groupby(sorted(spans, key=lane_of), lane_of):
        own = list(group)
        total = sum(span.end - span.start for span in own)
        found.append(PlaceRow(place(presence, kind), kind, total, "".join(map(bar, own))))
    return found


def hour_marks(day: date, timezone: str, start: int, end: int) -> dict[int, float]:
    """How far along the day, in per cent, these hours fall. On a day of 23 or 25 hours it is not evenly."""
    marks = {
        hour: to_millis(datetime.combine(day, time(hour), ZoneInfo(timezone))) for hour in range(3, 24, 3)
    }
    return {hour: round(100 * (mark - start) / (end - start), 2) for hour, mark in marks.items()}


def actogram(days: Sequence[DayOfActivity]) -> list[ActogramRow]:
    busy = sorted(changes for day in days if not day.paused for changes in day.hours if changes)
    full = busy[len(busy) * 95 // 100] if busy else 1  # one frantic hour must not flatten all the others
    hour = SIZE / 24
    rows = []
    for day in days:
        hours = [] if day.paused else day.hours
        measured = [(i * hour, changes) for i, changes in enumerate(hours) if changes is not None]
        bars = (_box(x + 2, hour - 4, SIZE * min(changes / full, 1)) for x, changes in measured if changes)
        rows.append(ActogramRow(day, "".join(_box(x, hour + 0.5, SIZE) for x, _ in measured), "".join(bars)))
    return rows


def _box(left: float, width: float, height: float) -> str:
    return f"M{left:.1f} {SIZE}v-{height:.0f}h{width:.1f}V{SIZE}z"
