"""A file, plain, gzipped or a workbook, as lines of text."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from hearthwatch.errors import InputError
from hearthwatch.files.workbooks import MAX_WORKBOOK_BYTES, ZIP_MAGIC, sheet_as_csv

Source = str | os.PathLike[str] | BinaryIO

MAX_LINE_CHARACTERS = 2**25  # the largest upload that the gateway takes
PASSAGE_CHARACTERS = 2**16

_GZIP_MAGIC = b"\x1f\x8b"


def name_of(source: Source) -> str:
    """What messages call the file."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "name", "the file")


def read_lines(source: Source, largest_workbook: int = MAX_WORKBOOK_BYTES) -> Iterator[str]:
    """Every kind of line end is given as a newline, and byte-order marks are left out."""
    return chain.from_iterable(map(io.StringIO, _passages(source, largest_workbook)))


def _passages(source: Source, largest_workbook: int) -> Iterator[str]:
    """Whole lines, many at a time."""
    name = name_of(source)
    try:
        with ExitStack() as files:
            raw = Path(source).open("rb") if isinstance(source, str | os.PathLike) else source  # noqa: SIM115
            stored = files.enter_context(io.BufferedReader(cast(io.RawIOBase, raw)))
            if stored.peek().startswith(ZIP_MAGIC):
                yield from sheet_as_csv(name, stored, largest_workbook)
                return
            plain = gzip.GzipFile(fileobj=stored) if stored.peek().startswith(_GZIP_MAGIC) else stored
            text = files.enter_context(io.TextIOWrapper(plain, encoding="utf-8"))
            while passage := text.read(PASSAGE_CHARACTERS):
                line_end = text.readline(MAX_LINE_CHARACTERS)
                if len(line_end) == MAX_LINE_CHARACTERS:
                    raise InputError(f"{name} has a line of more than {MAX_LINE_CHARACTERS:,} characters")
                yield (passage + line_end).replace("\ufeff", "")  # files that were joined have one each
    except UnicodeDecodeError:
        raise InputError(
            f'{name} is not UTF-8 text: from a spreadsheet, save it as .xlsx or "CSV UTF-8"'
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name} is a damaged or unfinished gzip file") from None
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
