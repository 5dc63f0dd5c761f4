"""The signal strengths in a table of scans: every column that has no other meaning."""

import logging
from functools import cache
from itertools import compress, cycle

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.access_points import access_point_keys
from hearthwatch.domain.scans import NOT_HEARD, STRONGEST_DBM, WEAKEST_DBM, tabulate
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.columns import MEANINGS, column_name, is_bssid
from hearthwatch.files.header import Header, quoted
from hearthwatch.files.plain import EMPTY, PlainBlock, plain_block
from hearthwatch.files.table import BLOCK_CELLS, Block

_IGNORED = {"", *MEANINGS["ignored"].headings.split()}

# What a cell can be besides dBm or NOT_HEARD, all of which are negative.
_IMPOSSIBLE = 1
_TEXT = 2

log = logging.getLogger(__name__)


class _Codes(dict[str, int]):
    """Each cell as an unsigned byte. A file spells few different readings, so each is parsed once."""

    def __missing__(self, cell: str) -> int:
        if len(self) > BLOCK_CELLS:
            self.clear()
        self[cell] = code = _code(cell) & 0xFF
        return code


class ReadingColumns:
    """Turns blocks into dBm. Columns that spell one access point are merged; one of notes is left out."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._wanted = [
            not meaning and column_name(heading) not in _IGNORED
            for meaning, heading in zip(header.meanings, header.headings, strict=True)
        ]
        self._headings = [heading.strip() for heading in compress(header.headings, self._wanted)]
        if not self._headings:
            raise InputError(f"{header.file} has no column for an access point")
        try:
            keys = access_point_keys(self._headings)
        except InputError as error:
            raise InputError(f"{header.file}, row {header.row}: {error}") from None
        self._order = np.argsort(keys, kind="stable")
        self.access_points, self._firsts = np.unique(keys[self._order], return_index=True)
        self._codes = _Codes()
        self._is_access_point = np.array([is_bssid(name) for name in self._headings])
        self._holds_something_else = np.zeros(len(keys), np.bool_)
        self._impossible = 0

    def names(self) -> dict[int, str]:
        firsts = self._order[self._firsts]
        return {
            int(key): self._headings[first] for key, first in zip(self.access_points, firsts, strict=True)
        }

    def short_cut(self, first_row: int, lines: list[str]) -> Block | None:
        return plain_block(self._header, self._wanted, first_row, lines)

    def read(self, block: Block) -> NDArray[np.int8]:
        """(rows, access points) dBm, or NOT_HEARD."""
        if isinstance(block, PlainBlock):
            codes = _integer_codes().take(block.integers.view(np.uint8))
        else:
            wanted = compress(block.all_cells, cycle(self._wanted))
            codes = np.frombuffer(bytearray(map(self._codes.__getitem__, wanted)), np.int8)
            codes = codes.reshape(len(block.numbers), -1)
        unusable = codes > 0
        self._is_access_point |= ((codes > NOT_HEARD) & ~unusable).any(axis=0)
        if unusable.any():
            self._refuse_text(block, codes == _TEXT)
            self._holds_something_else |= unusable.any(axis=0)
            self._impossible += int(np.sum(codes == _IMPOSSIBLE))
            codes[unusable] = NOT_HEARD
        codes = codes.take(self._order, axis=1)
        if len(self._firsts) < len(self._order):
            codes = np.ascontiguousarray(np.maximum.reduceat(codes, self._firsts, axis=1))
        return codes

    def report(self) -> None:
        """Say what was left out of all the blocks read."""
        report_impossible(self._header.file, self._impossible)
        if ignored := list(compress(self._headings, self._holds_something_else & ~self._is_access_point)):
            names = ", ".join(map(quoted, ignored[:10])) + (" and more" if len(ignored) > 10 else "")
            log.warning(f"{self._header.file}: left out columns with no reading in dBm: {names}")

    def _refuse_text(self, block: Block, is_text: NDArray[np.bool_]) -> None:
        """Text is a fault beside readings, or where it is all that the file has in their place."""
        if self._is_access_point.any():
            is_text = is_text & self._is_access_point
        if is_text.any():
            row, column = np.argwhere(is_text)[0]
            cell = list(compress(block.all_cells[row * len(self._wanted) :], self._wanted))[column]
            problem = f"{quoted(cell)} is not a reading; write dBm such as -61, or nothing for not heard"
            raise self._header.fault(block.numbers[row], self._headings[column], problem)


def report_impossible(file: str, count: int) -> None:
    if count:
        log.warning(
            f"{file}: dropped {count:,} impossible reading{'s' * (count > 1)}, "
            f"outside {WEAKEST_DBM} to {STRONGEST_DBM} dBm"
        )


@cache
def _integer_codes() -> NDArray[np.int8]:
    """The code of each signed byte, indexed as an unsigned one."""
    integers = np.arange(256, dtype=np.uint8).view(np.int8).tolist()
    return np.array([_code("" if integer == EMPTY else str(integer)) for integer in integers], np.int8)


def _code(cell: str) -> int:
    try:
        dbm = cells.number(cell, "dBm")
    except ValueError:
        return _TEXT
    if dbm is None:
        return NOT_HEARD
    _, rssi, impossible = tabulate(np.ones(1, np.int64), np.zeros(1, np.int64), np.array([dbm]))
    return _IMPOSSIBLE if impossible else int(rssi.max(initial=NOT_HEARD))
