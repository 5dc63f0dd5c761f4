"""What the commands that write reports share."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

import rich.table
from rich.console import Console

from hearthwatch.errors import InputError
from hearthwatch.evaluation.page import ReportTable
from hearthwatch.files.writing import write_atomically, write_rows

_NAME_WIDTH = 12  # characters kept for the names that start the rows


def check_report_path(report: Path, *inputs: Path) -> None:
    """Before the work, which may take minutes."""
    if report.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"the report would replace {report}: give --output another name")
    if report.is_dir() or not report.parent.is_dir():
        raise InputError(f"cannot write {report}: give --output a file in a folder that exists")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None


def write_tables(folder: Path, tables: Iterable[ReportTable]) -> None:
    """A CSV for each table, named after its title, with numbers that any program reads as numbers."""
    for table in tables:
        header = [
            f"{heading} (%)" if cell.endswith("%") else heading
            for heading, cell in zip(table.header, ["", *table.rows[0][1:]], strict=True)
        ]
        text = io.StringIO()
        write_rows(text, header, ([name, *map(_plain_number, cells)] for name, *cells in table.rows))
        name = "-".join(re.findall(r"\w+", table.title.lower()))
        write_atomically(folder / f"{name}.csv", text.getvalue().encode())


def _plain_number(shown: str) -> str | None:
    """A table shows a count of zero as nothing, and what was not measured as a dash."""
    return None if shown == "-" else shown.replace(",", "").removesuffix("%") or "0"


def print_tables(tables: Iterable[ReportTable]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a file has no edge to fold at
    for table in tables:
        crowded = len("   ".join(table.header[1:])) > console.width - _NAME_WIDTH
        shown = rich.table.Table(box=None, pad_edge=False, collapse_padding=crowded)
        for column, heading in enumerate(table.header):
            lines = heading.replace(" ", "\n") if crowded else heading
            shown.add_column(lines, justify="right" if column else "left", overflow="fold")
        for row in table.rows:
            shown.add_row(*row)
        console.print(table.title, style="bold")
        console.print(shown)
        console.print(table.note, end="\n\n" if table.note else "\n")
