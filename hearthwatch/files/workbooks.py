"""A workbook (.xlsx) as the CSV that its first sheet would be saved as."""

import csv
import io
import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

from hearthwatch.errors import InputError

ZIP_MAGIC = b"PK\x03\x04"
MAX_WORKBOOK_BYTES = 100_000_000  # unpacked: some 3 million cells, and half a minute to read
BYTES_IN_A_CELL = 10  # at the least. Empty cells take none, so their number is limited by this too

log = logging.getLogger(__name__)

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which are not read


def sheet_as_csv(name: str, file: BinaryIO, largest: int) -> Iterator[str]:
    """Each row as text. `largest` limits the workbook's unpacked bytes."""
    room_for_cells = room_for_text = largest
    try:
        for row in _rows(name, io.BytesIO(file.read(largest + 1)), largest):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerow(row)
            room_for_cells -= BYTES_IN_A_CELL * max(len(row), 1)
            room_for_text -= text.tell()  # one stored text can fill any number of cells
            if min(room_for_cells, room_for_text) < 0:
                raise _too_large(name, largest)
            yield text.getvalue()
    except InputError:
        raise
    except Exception:  # the library has no error of its own for a damaged part
        raise InputError(f"{name} is damaged, or is a zip file but no .xlsx workbook") from None


def _rows(name: str, packed: io.BytesIO, largest: int) -> Iterator[list[object]]:
    # openpyxl reads a row at a time. Faster readers lay out the whole sheet, which two far cells make 500 GB.
    from openpyxl import load_workbook

    if (
        len(packed.getbuffer()) > largest
        or sum(part.file_size for part in zipfile.ZipFile(packed).infolist()) > largest
    ):
        raise _too_large(name, largest)
    with closing(load_workbook(packed, read_only=True, data_only=True, keep_links=False)) as workbook:
        sheet, *others = (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible")
        if others:
            log.warning(f"{name}: only the first sheet, {sheet.title!r}, is read")
        sheet.reset_dimensions()  # some programs write them wrong, which would cut rows off
        width = 0
        for row in sheet.iter_rows(values_only=True):
            width = max(width, len(row))
            yield [*row, *[None] * (width - len(row))]


def _too_large(name: str, largest: int) -> InputError:
    return InputError(
        f"{name} unpacks to more than {largest // 10**6:,} MB or {largest // BYTES_IN_A_CELL:,} cells: "
        "save its sheet as CSV"
    )
