"""A recording's days as an actogram and a table."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import DAY, MINUTE, to_millis
from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.evaluation.day_table import DayRow
from hearthwatch.evaluation.page import Plot, ReportTable, new_figure, number
from hearthwatch.rhythm.days import day_bounds

MINUTES = DAY // MINUTE
DAYS_IN_A_PLOT = 120  # more, and a row is too thin to follow
MOST_DATE_LABELS = 20

# Mostly Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    RoomKind.BEDROOM: "#0b3c6f",
    RoomKind.BATHROOM: "#d55e00",
    RoomKind.KITCHEN: "#f0e442",
    RoomKind.LIVING: "#56b4e9",
    RoomKind.OTHER: "#cc79a7",
    "unknown": "#777777",
    "away": "#009e73",
    "off wrist": "#cccccc",
    "no data": "#ffffff",
}
_SHOWN = list(_COLOURS)


def rhythm_parts(
    name: str, stays: Stays, rooms: Mapping[str, RoomKind], zone: ZoneInfo, days: Sequence[DayRow]
) -> list[ReportTable | Plot]:
    """One recording's part of a report."""
    shown = np.array([shown_by_minute(stays, rooms, zone, day["date"]) for day in days])
    next_days = np.vstack([shown[1:], np.full(MINUTES, _SHOWN.index("no data"), shown.dtype)])
    doubled = np.hstack([shown, next_days])
    spans = (slice(first, first + DAYS_IN_A_PLOT) for first in range(0, len(days), DAYS_IN_A_PLOT))
    return [*(_actogram(name, doubled[span], days[span]) for span in spans), _table(name, days)]


def shown_by_minute(
    stays: Stays, rooms: Mapping[str, RoomKind], zone: ZoneInfo, day: date
) -> NDArray[np.uint8]:
    """(1440,) the colour's index for each minute on the clock. A repeated hour shows its first pass."""
    midnight, end = day_bounds(day, zone)
    moments = midnight + np.arange(MINUTES) * MINUTE
    if end - midnight != DAY:
        clock = datetime.combine(day, time(), zone)
        moments = np.array([to_millis(clock + timedelta(minutes=minute)) for minute in range(MINUTES)])
    by_presence = np.array([_SHOWN.index(name) for name in (*rooms.values(), "off wrist", "away", "unknown")])
    stay = np.searchsorted(stays.start, moments, "right") - 1
    covered = (stay >= 0) & (stays.end[stay] > moments)
    return np.where(covered, by_presence[stays.presence[stay]], _SHOWN.index("no data")).astype(np.uint8)


def _actogram(name: str, doubled: NDArray[np.uint8], days: Sequence[DayRow]) -> Plot:
    figure = new_figure(1.6 + min(0.25 * len(days), 9))
    from matplotlib.colors import to_rgba_array
    from matplotlib.patches import Patch

    axes = figure.subplots()
    pixels = (255 * to_rgba_array(list(_COLOURS.values()))).astype(np.uint8)[doubled]
    axes.imshow(pixels, aspect="auto", interpolation="none", extent=(0, 48, len(days) - 0.5, -0.5))
    hours, labelled = range(0, 49, 3), range(0, len(days), -(-len(days) // MOST_DATE_LABELS))
    axes.set_xticks(hours, [f"{hour % 24:02}" for hour in hours])
    axes.set_yticks(labelled, [f"{days[row]['date']:%a %d %b}" for row in labelled])
    axes.set_xlabel("hour on the local clock")
    flagged = [row for row, day in enumerate(days) if day["flagged"]]
    marks = axes.scatter(
        [48.5] * len(flagged), flagged, 20, "black", marker="<", clip_on=False, label="unusual"
    )
    axes.set_xlim(0, 48)
    keys = [
        Patch(facecolor=_COLOURS[_SHOWN[index]], edgecolor="#777777", label=_SHOWN[index])
        for index in np.unique(doubled)
    ]
    figure.legend(
        handles=keys + [marks] * bool(flagged),
        loc="outside upper center",
        ncols=10,
        frameon=False,
        columnspacing=1,
        handlelength=1,
    )
    note = (
        "Each row shows a date and then the next, so that a night is seen whole. Rooms are coloured by kind."
    )
    return Plot.of(f"{name}: {days[0]['date']} to {days[-1]['date']}", note, figure)


def _table(name: str, days: Sequence[DayRow]) -> ReportTable:
    counts = ("night_bathroom_visits", "room_changes", "outings")
    rows = [
        [
            f"{day['date']}",
            f"{day['coverage']:.0%}",
            *(f"{day[moment]:%H:%M}" if day[moment] else "-" for moment in ("bedtime", "rise_time")),
            *(number(day[count], "d") for count in counts),
            day["reason"] or "",
        ]
        for day in days
    ]
    header = ["Date", "Covered", "To bed", "Up", "Bathroom at night", "Room changes", "Outings", "Unusual"]
    return ReportTable(
        f"{name}: the days",
        "A night belongs to the date on which it ends. A dash is not measured.",
        header,
        rows,
    )
