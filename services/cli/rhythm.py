"""`hearthwatch rhythm`: files of stays, to one row a day."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.domain.timezones import time_zone
from hearthwatch.evaluation.day_table import day_rows
from hearthwatch.evaluation.extra import require
from hearthwatch.evaluation.page import Plot, ReportTable, render
from hearthwatch.evaluation.rhythm_report import rhythm_parts
from hearthwatch.files.writing import write_atomically, write_rows

from .file_options import Columns, Entity, Kinds, Order, Rows, hints_of
from .reports import check_report_path
from .stay_files import StayFiles, Timezone, naming, read_recordings


def rhythm(
    stays: StayFiles,
    timezone: Timezone = "UTC",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An HTML report to write, with actograms.")
    ] = None,
    kind: Kinds = None,
    column: Columns = None,
    date_order: Order = None,
    rows: Rows = None,
    entity: Entity = None,
) -> None:
    """Print each day's pattern and circadian measures, and why it is unusual if it is."""
    if output:
        require("matplotlib")
        check_report_path(output, *stays)
    zone = time_zone(timezone)
    recordings = read_recordings(stays, zone, hints_of(column, date_order, kind, rows, entity))
    every_room = sorted({room for recording in recordings for room in recording.rooms})
    printed: list[dict[str, object]] = []
    parts: list[ReportTable | Plot] = []
    for path, recorded, rooms in recordings:
        with naming(path):
            days = day_rows(recorded, rooms, zone, every_room)
        printed += [({"file": str(path)} if len(stays) > 1 else {}) | day for day in days]
        if output:
            parts += rhythm_parts(str(path), recorded, rooms, zone, days)
    if output:
        summary = f"Where a watch was, in {zone} time. None of these measures is clinically validated."
        write_atomically(output, render("Hearthwatch: daily rhythm", summary, parts).encode())
        print(f"Wrote {output}.", file=sys.stderr)
    write_rows(sys.stdout, list(printed[0]), (map(_cell, day.values()) for day in printed))


def _cell(value: object) -> object:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return round(value, 3)
        case datetime():
            return value.isoformat(timespec="seconds")
    return value
