"""Time as Hearthwatch counts it: whole milliseconds since 1970, UTC."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Clock = Callable[[], int]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_EARLIEST, _LATEST = -62_135_596_800_000, 253_402_300_799_999  # the years 1 and 9999


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def to_millis(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def to_datetime(millis: int) -> datetime:
    return _EPOCH + int(millis) * _MILLISECOND


def nearest_datetime(millis: int) -> datetime:
    """For a watch's time, which an offset can carry just beyond the years that a date can have."""
    return to_datetime(max(_EARLIEST, min(millis, _LATEST)))
