"""A table's header: where it is, what separates its cells, and which column has which meaning."""

import csv
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from hearthwatch.errors import InputError
from hearthwatch.files.columns import (
    KNOWN_HEADINGS,
    MEANINGS,
    are_times_of_day,
    column_name,
    is_bssid,
    is_value,
)
from hearthwatch.files.hints import NO_HINTS, Hints

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50  # above the header
MAX_COLUMNS = 20_000
SAMPLE_ROWS = 30  # below the header, to see what the columns hold

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Header:
    file: str
    row: int
    separator: str
    headings: tuple[str, ...]  # as typed
    meanings: tuple[str, ...]  # of each column: a key of `MEANINGS`, or ""
    first_rows: tuple[list[str], ...]

    def sample(self, column: int) -> list[str]:
        """The column's first cells that are not empty."""
        return [row[column] for row in self.first_rows if column < len(row) and row[column].strip()]

    def heading(self, meaning: str) -> str:
        return self.headings[self.meanings.index(meaning)].strip()

    def fault(self, row: int, column: str, problem: object) -> InputError:
        return InputError(f"{self.file}, row {row}, column {column}: {problem}")

    def lacks(self, meaning: str, why: str) -> InputError:
        return InputError(
            f"{self.file} has no column named {meaning}, {why}: if another holds that, "
            f"give --column {meaning}=HEADING"
        )


class _Split(NamedTuple):
    row: int
    separator: str
    cells: list[str]


def quoted(cell: str) -> str:
    """A cell as a message shows it: short, and harmless in a terminal."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "…")


def read_header(file: str, lines: Iterator[str]) -> tuple[Header, Iterator[str]]:
    """The header, with no meanings yet, and the lines below it.

    It is the first of the rows at the top that look most like one.
    """
    top = list(islice(lines, MAX_TITLE_ROWS + 1))
    best = max(_splits(file, top), key=_likeness_to_a_header, default=None)
    if best is None:
        raise InputError(f"{file} is empty")
    row, separator, headings = best
    if any(map(is_value, headings)):
        raise InputError(f"{file} has no header: it needs a first row that names its columns")
    below = top[row:] + list(islice(lines, SAMPLE_ROWS))
    rows = (_cells(line, separator) for line in below)
    first_rows = tuple(islice((cells for cells in rows if any(cells) and cells != headings), SAMPLE_ROWS))
    return Header(file, row, separator, tuple(headings), ("",) * len(headings), first_rows), chain(
        below, lines
    )


def with_meanings(header: Header, meanings: Iterable[str], hints: Hints = NO_HINTS) -> Header:
    """Give each meaning in turn to the column that has it, if one does."""
    for meaning in meanings:
        found = candidates(header, meaning, hints)
        if not found:
            continue
        shown = [quoted(header.headings[column]) for column in found[:2]]
        if len(set(map(column_name, shown))) < len(shown):
            raise InputError(f"{header.file}, row {header.row}: two columns are named {shown[0]}")
        if len(found) > 1 and meaning != "start":  # of two times, the end is the other
            raise InputError(
                f"{header.file}: {' or '.join(shown)} could be the {meaning}: give --column {meaning}=HEADING"
            )
        if meaning not in hints.columns and column_name(shown[0]) not in KNOWN_HEADINGS | {meaning}:
            log.warning(f"{header.file}: the column {shown[0]} is read as the {meaning}")
        given = (meaning if column == found[0] else had for column, had in enumerate(header.meanings))
        header = replace(header, meanings=tuple(given))
    return header


def with_date(header: Header, beside: str, hints: Hints) -> Header:
    """If the column of that meaning holds only times of day, find the one that holds their dates."""
    if beside in header.meanings and are_times_of_day(header.sample(header.meanings.index(beside))):
        return with_meanings(header, ("date",), hints)
    return header


def candidates(header: Header, meaning: str, hints: Hints = NO_HINTS) -> list[int]:
    """The free columns that could have the meaning: by the user's word, else by heading, else by cells."""
    free = [column for column, had in enumerate(header.meanings) if not had]
    if meaning in hints.columns:
        wanted = hints.columns[meaning].strip()
        found = [column for column in free if header.headings[column].strip().lower() == wanted.lower()]
        if wanted and not found:
            raise InputError(f"{header.file} has no column headed {quoted(wanted)} to be the {meaning}")
        return found if wanted else []
    by_name: dict[str, list[int]] = {}
    for column in free:
        if not is_bssid(header.headings[column]):
            by_name.setdefault(column_name(header.headings[column]), []).append(column)
    headings, fits = MEANINGS[meaning]
    named = [by_name[name] for name in headings.split() if name in by_name]
    if fits is None or len(named) == 1:
        return named[0] if named else []
    if named:
        return next((columns for columns in named if fits(header.sample(columns[0]))), named[0])
    unknown = (column for name in by_name.keys() - KNOWN_HEADINGS for column in by_name[name])
    return sorted(column for column in unknown if fits(header.sample(column)))


def _splits(file: str, top: Sequence[str]) -> Iterator[_Split]:
    """Each way to split each line that is not empty."""
    for row, line in enumerate(top, start=1):
        for separator in [each for each in SEPARATORS if each in line] or SEPARATORS[0]:
            if line.count(separator) >= MAX_COLUMNS:
                raise InputError(f"{file}, row {row}: there are more than {MAX_COLUMNS:,} columns")
            cells = _cells(line, separator)
            if any(map(str.strip, cells)):
                yield _Split(row, separator, cells)


def _likeness_to_a_header(split: _Split) -> tuple[bool, int, int]:
    """A header holds no time or reading, has known headings, and is wider than a title."""
    filled = set(split.cells) - {""}
    if any(map(is_value, filled)):
        return False, -1, len(filled)
    known = sum(column_name(cell) in KNOWN_HEADINGS or is_bssid(cell) for cell in filled)
    return len(filled) > 1, known, len(filled)


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
