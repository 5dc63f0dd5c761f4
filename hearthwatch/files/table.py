"""One reader for every CSV: it finds the header and the separator, and numbers rows as a spreadsheet does."""

import csv
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

from hearthwatch.errors import InputError

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50  # above the header
MAX_COLUMNS = 20_000
BLOCK_CELLS = 100_000  # read at a time: few enough to stay in the processor's cache

Value = TypeVar("Value")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Header:
    file: str
    row: int
    separator: str
    headings: tuple[str, ...]  # as typed
    columns: tuple[str, ...]  # as `column_name` spells them

    def index(self, column: str) -> int:
        if self.columns.count(column) > 1:
            raise InputError(f"{self.file}, row {self.row}: two columns are named {column}")
        return self.columns.index(column)

    def fault(self, row: int, column: str, problem: object) -> InputError:
        return InputError(f"{self.file}, row {row}, column {column}: {problem}")


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive rows, none of them empty and all as wide as the header."""

    header: Header
    numbers: Sequence[int]
    all_cells: list[str]  # row after row

    def cells(self, column: str) -> list[str]:
        return self.all_cells[self.header.index(column) :: len(self.header.columns)]

    def parse(self, column: str, parse: Callable[[str], Value]) -> list[Value]:
        """A column's values. A `ValueError` from `parse` becomes a fault that names the cell."""
        values: list[Value] = []
        cells = self.cells(column)
        try:
            values.extend(map(parse, cells))
        except ValueError as error:
            raise self.header.fault(self.numbers[len(values)], column, error) from None
        return values


def column_name(heading: str) -> str:
    """The one spelling of "Time Zone", "time_zone" and "timezone"."""
    return "".join(heading.replace("_", " ").lower().split())


def quoted(cell: str) -> str:
    """A cell as a message shows it: short, and harmless in a terminal."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "…")


def read_header(
    file: str, lines: Iterator[str], required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Header:
    """Take lines up to the first that names every required column."""
    named: set[str] = set()
    empty = True
    for row, line in enumerate(islice(lines, MAX_TITLE_ROWS + 1), start=1):
        empty = empty and line.isspace()
        for separator in SEPARATORS:
            if line.count(separator) >= MAX_COLUMNS:
                raise InputError(f"{file}, row {row}: there are more than {MAX_COLUMNS:,} columns")
            headings = _headings(line, separator)
            columns = tuple((aliases or {}).get(name, name) for name in map(column_name, headings))
            named = max(named, set(columns).intersection(required), key=len)
            if len(named) == len(required):
                return Header(file, row, separator, headings, columns)
    if empty:
        raise InputError(f"{file} is empty")
    missing = " or ".join(column for column in required if column not in named)
    raise InputError(
        f"{file} has no column named {missing}: it needs a header row with {', '.join(required)}"
    )


def read_blocks(
    header: Header,
    lines: Iterator[str],
    short_cut: Callable[[int, list[str]], Block | None] | None = None,
    collect: Callable[[int, InputError], object] | None = None,
) -> Iterator[Block]:
    """The rows below the header.

    `short_cut` is offered each full batch of lines, with its first row's number, and may decline.
    A row with too many cells is raised, or given to `collect` and skipped.
    """
    width, headings = len(header.columns), list(header.headings)
    size, number, short = BLOCK_CELLS // width, header.row, None
    while batch := list(islice(lines, size)):
        if short_cut and len(batch) == size and (block := short_cut(number + 1, batch)):
            number += size
            yield block
            continue
        numbers, cells = [], []
        for row in _records(header, number + 1, batch, lines):
            number += 1
            if row == headings or not any(map(str.strip, row)):  # joined files repeat the header
                continue
            if len(row) != width:
                if any(map(str.strip, row[width:])):
                    if collect is None:
                        raise _too_wide(header, number)
                    collect(number, _too_wide(header, number))
                    continue
                if any(header.columns[len(row) :]):
                    short = short or number
                row = row[:width] + [""] * (width - len(row))
            numbers.append(number)
            cells += row
        if numbers:
            yield Block(header, numbers, cells)
    if short:
        log.warning(
            f"{header.file}: row {short} is the first that ends early; missing cells are read as empty"
        )


def _records(header: Header, number: int, batch: list[str], rest: Iterator[str]) -> Iterator[list[str]]:
    """The rows that start in the batch. A quoted cell of the last may run on into the rest."""
    reader = csv.reader(chain(batch, rest), delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        while reader.line_num < len(batch):
            yield next(reader)
            number += 1
    except csv.Error:
        raise InputError(
            f"{header.file}, row {number}: a quotation mark is unclosed or misplaced, or a cell is huge"
        ) from None


def _headings(line: str, separator: str) -> tuple[str, ...]:
    try:
        return tuple(next(csv.reader([line], delimiter=separator, skipinitialspace=True), ()))
    except csv.Error:
        return ()


def _too_wide(header: Header, number: int) -> InputError:
    return InputError(
        f"{header.file}, row {number}: it has more cells than the header's {len(header.columns)}; "
        f"put quotation marks around any cell that holds {header.separator!r}"
    )
