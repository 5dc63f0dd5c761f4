"""`hearthwatch backtest`: files of stays, to the alerts that they would have raised."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.domain.timezones import time_zone
from hearthwatch.errors import InputError
from hearthwatch.files.stays import read_stays
from hearthwatch.files.writing import write_rows
from hearthwatch.rules.backtest import alerts_of

from .file_options import Columns, Entity, Kinds, Order, Rows, hints_of
from .progress import progress_bars
from .rhythm import Timezone, local_time, read_kinds


def backtest(
    stays: Annotated[list[Path], typer.Argument(help="CSVs of start,end,room, one for each resident.")],
    timezone: Timezone = "UTC",
    kind: Kinds = None,
    column: Columns = None,
    date_order: Order = None,
    rows_are: Rows = None,
    entity: Entity = None,
) -> None:
    """Print file,time,kind,urgency,message for each alert, raised from the past alone."""
    zone, hints = time_zone(timezone), hints_of(column, date_order, kind, rows_are, entity)
    with progress_bars() as bars:
        homes = {path: read_stays(path, zone, hints) for path in bars.track(stays, description="Reading")}
    kinds = read_kinds(sorted({room for _, rooms in homes.values() for room in rooms}), hints.kinds)
    rows = []
    with progress_bars() as bars:
        for path, (recorded, rooms) in bars.track(homes.items(), description="Checking"):
            try:
                alerts = alerts_of(recorded, {room: kinds[room] for room in rooms}, zone)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            rows += [
                (str(path), local_time(time, zone), found, "urgent" if urgent else "digest", message)
                for time, found, urgent, message in alerts
            ]
    write_rows(sys.stdout, ("file", "time", "kind", "urgency", "message"), rows)
