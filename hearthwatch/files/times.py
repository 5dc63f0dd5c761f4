"""Times as files spell them."""

import logging
import re
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import repeat
from operator import sub

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.timezones import time_zone
from hearthwatch.files.table import Block, quoted

YEARS = range(1969, 2200)  # a clock that was never set reads 1970, or 1969 in the Americas
JITTER = MINUTE  # a row this little behind the one above is out of order, not an hour later

_EXACT_UNTIL = 2**31 * SECOND  # 2038: until then a float of seconds holds every microsecond
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_TIME_OF_DAY = (
    r",?[T ]+(?P<hour>\d\d?)(?P<rest>:[\d:.,]+) ?(?P<half>[AP]M)? ?(?P<offset>Z|UTC|GMT|[+-][\d:]+)?"
)
_DATES = (  # each can be read in only one way
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    rf"(?P<day>\d\d?)[- ](?P<month>{'|'.join(_MONTHS)})[A-Z]*[- ](?P<year>\d{{4}})",
)
_DAY_FIRST = r"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/](?P<year>\d{4})"
_MONTH_FIRST = r"(?P<month>\d\d?)[-/](?P<day>\d\d?)[-/](?P<year>\d{4})"
_EITHER_FIRST = re.compile(r"\s*(\d\d?)[-/](\d\d?)[-/]\d{4}")

log = logging.getLogger(__name__)


class TimeReader:
    """Reads a file's times in their order, which tells the two passes of a repeated hour apart."""

    def __init__(self, file: str, timezone: str | tzinfo) -> None:
        self._file = file
        self._zone = time_zone(timezone)
        self._previous = 0
        self._told = False
        self._dates: tuple[str, ...] = _DATES

    def preview(self, cells: Sequence[str]) -> None:
        """Settle whether the day or the month comes first, if one of these cells shows it."""
        if self._dates == _DATES and _EITHER_FIRST.match(cells[0]):
            for date in filter(None, map(_EITHER_FIRST.match, cells)):
                if max(int(date[1]), int(date[2])) > len(_MONTHS):
                    self._dates += (_DAY_FIRST if int(date[1]) > int(date[2]) else _MONTH_FIRST,)
                    return

    def read_column(self, block: Block, column: str) -> NDArray[np.int64]:
        cells = block.cells(column)
        times = _with_offsets(cells)
        if times is None:
            self.preview(cells)
            return np.array(block.parse(column, self.read), np.int64)
        self._previous = int(times[-1])
        return times

    def read(self, cell: str) -> int:
        moment = _moment(cell, self._dates)
        self._previous = to_millis(moment) if moment.tzinfo else self._local(moment)
        return self._previous

    def _local(self, moment: datetime) -> int:
        first = to_millis(moment.replace(tzinfo=self._zone))
        second = to_millis(moment.replace(tzinfo=self._zone, fold=1))
        if first == second:
            return first
        if first > second:
            raise ValueError(
                f"{moment} never happened in {self._zone}, as the clocks went forward; "
                "give the time zone that the file was written in, or an offset with each time"
            )
        if not self._told:
            self._told = True
            log.warning(
                f"{self._file}: {moment} came twice in {self._zone}, as the clocks went back; "
                "such times are read as the first, until the rows go back in time"
            )
        return first if first >= self._previous - JITTER else second


def _with_offsets(cells: list[str]) -> NDArray[np.int64] | None:
    """What `TimeReader.read` would give, several times as fast, if every cell is ISO 8601 with an offset."""
    try:
        since = map(sub, map(datetime.fromisoformat, cells), repeat(to_datetime(0)))
        seconds = np.fromiter(map(timedelta.total_seconds, since), np.float64, len(cells))
    except (ValueError, TypeError):
        return None
    times = np.rint(seconds * 1e6).astype(np.int64) // 1000
    return times if times.min() >= 0 and times.max() < _EXACT_UNTIL else None


def _moment(cell: str, dates: Sequence[str]) -> datetime:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        moment = _respelled(cell, dates)
    if moment.year not in YEARS or cell.isdigit():  # some counts of seconds pass for ISO 8601's basic form
        raise _not_a_time(cell)
    return moment


def _respelled(cell: str, dates: Sequence[str]) -> datetime:
    text = " ".join(cell.split()).upper()
    if parts := next(filter(None, (re.fullmatch(date + _TIME_OF_DAY, text) for date in dates)), None):
        month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else parts["month"]
        hour = int(parts["hour"])
        if parts["half"]:
            hour = hour % 12 + 12 * (parts["half"] == "PM")
        offset = re.sub("UTC|GMT", "Z", parts["offset"] or "")
        text = f"{parts['year']}-{month:0>2}-{parts['day']:0>2}T{hour:02}{parts['rest']}{offset}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise _not_a_time(cell) from None


def _not_a_time(cell: str) -> ValueError:
    if not cell.strip():
        problem = "it is empty"
    elif _EITHER_FIRST.match(cell):
        problem = f"{quoted(cell)} could have the day or the month first"
    else:
        problem = f"{quoted(cell)} is not a time"
    return ValueError(f"{problem}; write times as 2027-01-31T08:00:00Z or 2027-01-31 08:00:00")
