"""Times as files spell them."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from itertools import chain, repeat
from operator import sub

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.timezones import time_zone
from hearthwatch.errors import InputError
from hearthwatch.files.header import quoted
from hearthwatch.files.hints import DateOrder
from hearthwatch.files.table import Block

YEARS = range(1969, 2200)  # a clock that was never set reads 1970, or 1969 in the Americas
JITTER = MINUTE  # a row this little behind the one above is out of order, not an hour later

_EXACT_UNTIL = 2**31 * SECOND  # 2038: until then a float of seconds holds every microsecond
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_TIME_OF_DAY = (
    r",?[T ]+(?P<hour>\d\d?)(?P<rest>:[\d:.,]+) ?(?P<half>[AP]M)? ?(?P<offset>Z|UTC|GMT|[+-][\d:]+)?"
)
_DATES = (  # each can be read in only one way
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?P<day>\d\d?)[- ](?P<month>{'|'.join(_MONTHS)})[A-Z]*[- ](?P<year>\d\d|\d{{4}})",
    rf"(?P<month>{'|'.join(_MONTHS)})[A-Z]* (?P<day>\d\d?),? (?P<year>\d{{4}})",
)
_ORDERS: dict[DateOrder, str] = {
    "dmy": r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4}|\d\d)",
    "mdy": r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4}|\d\d)",
    "ymd": r"(?P<year>\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
}
_IN_ANY_ORDER = re.compile(r"\s*(\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d?))")
# Seconds since 1970, or thousandths, millionths or billionths of them. From 2001 to 2096.
_SINCE_1970 = re.compile(r"(?=(?:\d{3}){3,6}\d(?:[.,]|$))([123]\d{9})[.,]?(\d*)(?:[.,]\d+)?")
_SCIENTIFIC = re.compile(r"\d\.\d{9,}[eE]\+\d\d?")  # with fewer digits, a spreadsheet has rounded the time

log = logging.getLogger(__name__)


class TimeReader:
    """Reads a file's times in their order, which tells the two passes of a repeated hour apart."""

    def __init__(self, file: str, timezone: str | tzinfo, order: DateOrder | None = None) -> None:
        if order is not None and order not in _ORDERS:
            raise InputError(f"the order of a date is one of {', '.join(_ORDERS)}, not {order!r}")
        self._file = file
        self._zone = time_zone(timezone)
        self._previous = 0
        self._told = False
        self._order = order

    def read(self, block: Block, *meanings: str) -> NDArray[np.int64]:
        """(columns, rows) milliseconds since 1970."""
        columns = [block.cells(meaning) for meaning in meanings]
        if "date" in block.header.meanings:
            days = [day.removesuffix(" 00:00:00") for day in block.cells("date")]  # a workbook adds midnight
            columns = [list(map("{} {}".format, days, column)) for column in columns]
        cells = columns[0] if len(columns) == 1 else list(chain.from_iterable(zip(*columns, strict=True)))
        times = _with_offsets(cells)
        if times is None:
            self._order = self._order or _order_shown(self._file, cells)
            one_by_one: list[int] = []
            try:
                one_by_one.extend(map(self._time, cells))
            except ValueError as error:
                row, column = divmod(len(one_by_one), len(meanings))
                heading = block.header.heading(meanings[column])
                raise block.header.fault(block.numbers[row], heading, error) from None
            times = np.array(one_by_one, np.int64)
        self._previous = int(times[-1])
        return times.reshape(-1, len(meanings)).T

    def _time(self, cell: str) -> int:
        moment = _moment(cell, self._order)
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
    """What reading one by one would give, several times as fast, if every cell is ISO 8601 with an offset."""
    try:
        since = map(sub, map(datetime.fromisoformat, cells), repeat(to_datetime(0)))
        seconds = np.fromiter(map(timedelta.total_seconds, since), np.float64, len(cells))
    except (ValueError, TypeError):
        return None
    times = np.rint(seconds * 1e6).astype(np.int64) // 1000
    return times if times.min() >= 0 and times.max() < _EXACT_UNTIL else None


def _order_shown(file: str, cells: Sequence[str]) -> DateOrder | None:
    """The order of day, month and year, if only one makes the most dates, or makes them day after day."""
    typed = {found[1] for found in map(_IN_ANY_ORDER.match, cells) if found}
    if not typed:
        return None
    if all("." in text for text in typed):
        return "dmy"
    days = {order: _days(typed, order) for order in _ORDERS}
    most = max(map(len, days.values()))
    possible = [order for order in _ORDERS if len(days[order]) == most]
    if len(possible) > 1:
        possible = [order for order in possible if 2 * np.sum(np.diff(days[order]) == 1) >= max(most - 1, 1)]
        if len(possible) == 1:
            log.warning(
                f"{file}: dates are read as --date-order {possible[0]}, in which they follow day by day"
            )
    return possible[0] if len(possible) == 1 else None


def _days(typed: Iterable[str], order: DateOrder) -> list[int]:
    """Those that are dates in this order, as ascending numbers of days."""
    days = set()
    for text in typed:
        with suppress(ValueError):
            days.add(_respelled(f"{text} 0:00", order).toordinal())
    return sorted(days)


def _moment(cell: str, order: DateOrder | None) -> datetime:
    try:
        moment = datetime.fromisoformat(cell)
        if moment.year in YEARS and not cell.isdigit():  # some counts of seconds pass for ISO 8601
            return moment
    except ValueError:
        pass
    plain = f"{Decimal(cell):f}" if _SCIENTIFIC.fullmatch(cell) else cell.strip()
    if count := _SINCE_1970.fullmatch(plain):
        return to_datetime(int(count[1] + count[2][:3].ljust(3, "0")))
    moment = _respelled(cell, order)
    if moment.year not in YEARS or cell.isdigit():
        raise _not_a_time(cell, order)
    return moment


def _respelled(cell: str, order: DateOrder | None) -> datetime:
    text = " ".join(cell.split()).upper()
    dates = (_ORDERS[order], *_DATES) if order else _DATES
    if parts := next(filter(None, (re.fullmatch(date + _TIME_OF_DAY, text) for date in dates)), None):
        year = int(parts["year"])
        if len(parts["year"]) == 2:
            year = YEARS.start + (year - YEARS.start) % 100
        month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else parts["month"]
        hour = int(parts["hour"])
        if parts["half"]:
            hour = hour % 12 + 12 * (parts["half"] == "PM")
        offset = re.sub("UTC|GMT", "Z", parts["offset"] or "")
        text = f"{year}-{month:0>2}-{parts['day']:0>2}T{hour:02}{parts['rest']}{offset}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise _not_a_time(cell, order) from None


def _not_a_time(cell: str, order: DateOrder | None) -> ValueError:
    if order is None and _IN_ANY_ORDER.match(cell):
        return ValueError(
            f"{quoted(cell)} could have the day or the month first, or a short year: "
            "give --date-order dmy, mdy or ymd"
        )
    if re.fullmatch(r"\d[.,]\d*[eE]\+\d+", cell):
        return ValueError(f"{quoted(cell)} may have been rounded by a spreadsheet; show all of its digits")
    problem = f"{quoted(cell)} is not a time" if cell.strip() else "it is empty"
    return ValueError(f"{problem}; write times as 2027-01-31T08:00:00Z or 2027-01-31 08:00:00")
