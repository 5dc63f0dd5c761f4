"""The geometry of the resident's charts. Each is SVG that stretches to its box, under labels in HTML."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import groupby
from zoneinfo import ZoneInfo

from hearthwatch.clock import to_millis
from hearthwatch.store.reports.overview import DayOfActivity, Point, Span

from .wording import place

SIZE = 1000  # of a chart's own coordinates, both ways
THINNEST = 3  # a two-minute visit to the bathroom must still show on a phone
LANE_ORDER = ("bedroom", "bathroom", "kitchen", "living", "other", "unknown", "away", "off_wrist", "no_data")


@dataclass(frozen=True, slots=True)
class Lane:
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


@dataclass(frozen=True, slots=True)
class Measure:
    title: str
    meaning: str
    write: Callable[[float], str]
    least_range: float  # so that a steady measure does not look wild


@dataclass(frozen=True, slots=True)
class Trend:
    measure: Measure
    latest: Point
    bottom: float
    top: float
    line: str
    usual: str
    band: str


def _time_of_day(hours: float) -> str:
    minutes = round(hours * 60)
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


_WHOLE, _FRACTION = "{:.0f}".format, "{:.2f}".format

MEASURES = {
    "rise_time": Measure("Got up", "When the night’s rest ended", _time_of_day, 3),
    "bedtime": Measure("Went to bed", "When the night’s rest began", _time_of_day, 3),
    "night_bathroom_visits": Measure("Bathroom at night", "Visits each night", _WHOLE, 4),
    "room_changes": Measure("Moving about", "Room changes each day", _WHOLE, 20),
    "kitchen_visits": Measure("Kitchen", "Visits each day", _WHOLE, 6),
    "stability": Measure("Steadiness", "How alike a week’s days are, from 0 to 1", _FRACTION, 0.3),
    "variability": Measure("Fragmentation", "How broken up rest and activity are", _FRACTION, 0.5),
    "relative_amplitude": Measure(
        "Day against night", "How much busier days are, from 0 to 1", _FRACTION, 0.3
    ),
}


def lanes(spans: Sequence[Span], start: int, end: int) -> list[Lane]:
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
        found.append(Lane(place(presence, kind), kind, total, "".join(map(bar, own))))
    return found


def hour_marks(day: date, timezone: str, start: int, end: int) -> dict[int, float]:
    """How far along the day, in per cent, these hours fall. On a day of 23 or 25 hours it is not evenly."""
    marks = {
        hour: to_millis(datetime.combine(day, time(hour), ZoneInfo(timezone))) for hour in range(3, 24, 3)
    }
    return {hour: round(100 * (mark - start) / (end - start), 2) for hour, mark in marks.items()}


def actogram(days: Sequence[DayOfActivity]) -> list[ActogramRow]:
    busy = sorted(changes for day in days for changes in day.hours if changes)
    full = busy[len(busy) * 95 // 100] if busy else 1  # one frantic hour must not flatten all the others
    hour = SIZE / 24
    rows = []
    for day in days:
        measured = [(i * hour, changes) for i, changes in enumerate(day.hours) if changes is not None]
        bars = (_box(x + 2, hour - 4, SIZE * min(changes / full, 1)) for x, changes in measured if changes)
        rows.append(ActogramRow(day, "".join(_box(x, hour + 0.5, SIZE) for x, _ in measured), "".join(bars)))
    return rows


def trend(measure: Measure, points: Sequence[Point], first: date, last: date) -> Trend | None:
    """None if nothing was measured. A day that was not measured breaks the line."""
    measured = [point for point in points if point.value is not None]
    if not measured:
        return None
    levels = [level for point in points for level in point[1:] if level is not None]
    spare = max(measure.least_range - (max(levels) - min(levels)), 0)
    bottom = max(min(levels) - spare / 2, min(0, *levels))  # a count never looks as if it could be negative
    top = max(*levels, bottom + measure.least_range)

    days = [(point.date - first).days for point in points]
    across, down = SIZE / max((last - first).days, 1), SIZE / (top - bottom)

    def runs(levels: Sequence[float | None]) -> list[list[str]]:
        """The positions of each run of consecutive days that have a level."""
        found: list[list[str]] = []
        before = None
        for day, level in zip(days, levels, strict=True):
            if level is not None:
                if day - 1 != before:
                    found.append([])
                found[-1].append(f"{round(day * across)} {round((top - level) * down)}")
                before = day
        return found

    def line(levels: Sequence[float | None]) -> str:
        return "".join(f"M{' '.join(run)}h0" for run in runs(levels))  # with h0, a lone day is a dot

    _, values, usuals, lows, highs = zip(*points, strict=True)
    band = "".join(
        f"M{' '.join(low + high[::-1])}z" for low, high in zip(runs(lows), runs(highs), strict=True)
    )
    return Trend(measure, measured[-1], bottom, top, line(values), line(usuals), band)


def _box(left: float, width: float, height: float) -> str:
    return f"M{left:.1f} {SIZE}v-{height:.0f}h{width:.1f}V{SIZE}z"
