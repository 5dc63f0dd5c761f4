"""Which time-zone data is used. Governments change their clocks, and old data is then an hour out."""

import zoneinfo
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from pathlib import Path

import tzdata

from hearthwatch.clock import DAY, SECOND, to_datetime, to_millis

FIRST, LAST = (to_millis(datetime(year, 1, 1, tzinfo=UTC)) for year in (2000, 2100))
STEP = 5 * DAY  # no zone changes twice in less than a week


def use_newest_data() -> None:
    """`zoneinfo` prefers the system's data to the package `tzdata`, however old it is."""
    if _system_release() < tzdata.IANA_VERSION:
        zoneinfo.reset_tzpath([])
        zoneinfo.ZoneInfo.clear_cache()


def data_release() -> str:
    """Of the data in use, such as 2026f. Later releases sort later."""
    return _system_release() or str(tzdata.IANA_VERSION)


@cache
def offset_changes(name: str) -> list[tuple[int, int]]:
    """Each moment in this century from which the zone has a new offset from UTC, with that in seconds."""
    zone = zoneinfo.ZoneInfo(name)

    def offset(moment: int) -> int:
        return int((to_datetime(moment).astimezone(zone).utcoffset() or timedelta()).total_seconds())

    changes = [(FIRST, offset(FIRST))]
    for start, end in pairwise(range(FIRST, LAST, STEP)):
        if (new := offset(end)) != changes[-1][1]:
            seconds = range(start, end + SECOND, SECOND)
            changes.append((seconds[bisect_left(seconds, True, key=lambda at: offset(at) == new)], new))
    return changes


def _system_release() -> str:
    """Empty if the system's data is not in use, or does not say."""
    for folder in zoneinfo.TZPATH:
        if (source := Path(folder, "tzdata.zi")).is_file():
            with source.open(encoding="utf-8") as lines:
                return lines.readline().removeprefix("# version").strip()
    return ""
