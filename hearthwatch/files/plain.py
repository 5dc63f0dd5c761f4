"""A short cut through rows as programs write them, making no string for a reading. It declines all others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.files.header import Header
from hearthwatch.files.table import Block

EMPTY = -128  # stands for an empty cell; the numbers are -127 to 127

_NEWLINE, _QUOTE, _MINUS, _POINT, _ZERO, _NINE = b'\n"-.09'


@dataclass(frozen=True, slots=True)
class PlainBlock(Block):
    """Its header and cells are those of the other columns alone."""

    integers: NDArray[np.int8]  # (rows, numeric columns)


def plain_block(
    header: Header, numeric: Sequence[bool], first_row: int, lines: list[str]
) -> PlainBlock | None:
    """None unless every row is complete and unquoted, with a small whole number or nothing in `numeric`."""
    data = "".join(lines).encode()
    integers = np.empty((len(lines), sum(numeric)), np.int8)
    text = np.empty(len(data), np.uint8)
    length = (
        _split(data, ord(header.separator), np.array(numeric), integers, text) if data[-1] == _NEWLINE else 0
    )
    if not length:
        return None
    others = [not wanted for wanted in numeric]
    narrow = replace(
        header,
        headings=tuple(compress(header.headings, others)),
        meanings=tuple(compress(header.meanings, others)),
    )
    cells = text[: length - 1].tobytes().decode().split("\n")
    return PlainBlock(narrow, range(first_row, first_row + len(lines)), cells, integers)


@kernel()
def _split(
    data: bytes,
    separator: int,
    numeric: NDArray[np.bool_],
    integers: NDArray[np.int8],
    text: NDArray[np.uint8],
) -> int:
    """Fill `integers`, and `text` with the other cells, one a line. Returns the length of that, or 0."""
    at = length = 0  # `data` ends in a newline, which stops every inner loop
    for row in range(len(integers)):
        count, dated = 0, False
        for column in range(len(numeric)):
            if numeric[column]:
                negative = data[at] == _MINUS
                at += negative
                start, value = at, 0
                while _ZERO <= data[at] <= _NINE and value < 128:
                    value = 10 * value + data[at] - _ZERO
                    at += 1
                if value > 127 or (negative and at == start):
                    return 0
                integers[row, count] = EMPTY if at == start else -value if negative else value
                count += 1
                if at > start and data[at] == _POINT and data[at + 1] == _ZERO:  # as pandas writes them
                    at += 2
            else:
                while data[at] != separator and data[at] != _NEWLINE and data[at] != _QUOTE:
                    dated |= _ZERO <= data[at] <= _NINE
                    text[length] = data[at]
                    at, length = at + 1, length + 1
                text[length] = _NEWLINE
                length += 1
            if data[at] != (_NEWLINE if column == len(numeric) - 1 else separator):
                return 0
            at += 1
        if not dated:  # an empty row, or the header again
            return 0
    return length
