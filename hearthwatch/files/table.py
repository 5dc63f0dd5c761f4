"""The rows below a header, a block at a time, numbered as a spreadsheet numbers them."""

import csv
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from typing import TypeVar

from hearthwatch.errors import InputError
from hearthwatch.files.header import Header

BLOCK_CELLS = 100_000  # read at a time: few enough to stay in the processor's cache

Value = TypeVar("Value")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive rows, none of them empty and all as wide as the header."""

    header: Header
    numbers: Sequence[int]
    all_cells: list[str]  # row after row

    def cells(self, meaning: str) -> list[str]:
        return self.all_cells[self.header.meanings.index(meaning) :: len(self.header.headings)]

    def parse(self, meaning: str, parse: Callable[[str], Value]) -> list[Value]:
        """A column's values. A `ValueError` from `parse` becomes a fault that names the cell."""
        values: list[Value] = []
        cells = self.cells(meaning)
        try:
            values.extend(map(parse, cells))
        except ValueError as error:
            raise self.header.fault(self.numbers[len(values)], self.header.heading(meaning), error) from None
        return values

    def only(self, wanted: Sequence[bool]) -> "Block":
        """The rows that are wanted."""
        each_cell = (want for want in wanted for _ in self.header.headings)
        numbers, cells = compress(self.numbers, wanted), compress(self.all_cells, each_cell)
        return Block(self.header, list(numbers), list(cells))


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
    width, headings = len(header.headings), list(header.headings)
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
                if any(header.headings[len(row) :]):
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


def _too_wide(header: Header, number: int) -> InputError:
    return InputError(
        f"{header.file}, row {number}: it has more cells than the header's {len(header.headings)}; "
        f"put quotation marks around any cell that holds {header.separator!r}"
    )
