"""`hearthwatch backtest`: files of stays, to the alerts that they would have raised."""

import sys
from typing import Annotated

import typer

from hearthwatch.clock import to_datetime
from hearthwatch.domain.timezones import time_zone
from hearthwatch.files.writing import write_rows
from hearthwatch.rules.backtest import alerts_of
from hearthwatch.rules.tuning import Tuning
from hearthwatch.rules.typed_limits import with_limits

from .file_options import Columns, Entity, Kinds, Order, Rows, hints_of
from .pairs import typed_limits
from .progress import progress_bars
from .stay_files import StayFiles, Timezone, naming, read_recordings


def backtest(
    stays: StayFiles,
    timezone: Timezone = "UTC",
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="As `alert tune` takes, such as up_by=09:30. Repeat it."),
    ] = None,
    kind: Kinds = None,
    column: Columns = None,
    date_order: Order = None,
    rows: Rows = None,
    entity: Entity = None,
) -> None:
    """Print file,time,kind,urgency,message for each alert, raised from the past alone."""
    zone, tuning = time_zone(timezone), with_limits(Tuning(), typed_limits(limit))
    recordings = read_recordings(stays, zone, hints_of(column, date_order, kind, rows, entity))
    printed = []
    with progress_bars() as bars:
        for path, recorded, rooms in bars.track(recordings, description="Checking"):
            with naming(path):
                alerts = alerts_of(recorded, rooms, zone, tuning=tuning)
            for alert in alerts:
                time = to_datetime(alert.time).astimezone(zone).isoformat(timespec="seconds")
                printed.append(
                    (str(path), time, alert.kind, "urgent" if alert.urgent else "digest", alert.message)
                )
    write_rows(sys.stdout, ("file", "time", "kind", "urgency", "message"), printed)
