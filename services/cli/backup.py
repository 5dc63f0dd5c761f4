"""`hearthwatch backup` and `hearthwatch restore`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from hearthwatch.actions.backup import read_manifest, restore_backup, write_backup
from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.settings import read_settings
from hearthwatch.store.connection import connect

from ..runtime.database import has_database, running_database
from ..runtime.fetching import progress
from ..runtime.folders import new_private_file


def backup(file: Annotated[Path, typer.Argument(help="The ZIP file to make. It must be new.")]) -> None:
    """Write the whole database to one file, which only you can read. Hearthwatch may go on running."""
    settings = read_settings()
    if not has_database(settings):
        raise InputError(
            f"there is no database in {settings.data_folder}; HEARTHWATCH_HOME names the data folder"
        )
    with (
        running_database(settings, migrated=False) as url,  # a backup before an upgrade must not upgrade
        connect(url) as db,
        new_private_file(file) as output,
        progress.status("Backing up"),
    ):
        write_backup(db, output, wall_clock())
    progress.print(f"Wrote {file} ({decimal(file.stat().st_size)}). It is not encrypted.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Made by `hearthwatch backup`.")],
    timescale: Annotated[
        bool, typer.Option("--timescale", help="Give a new data folder TimescaleDB, as `up --kafka` does.")
    ] = False,
) -> None:
    """Read a backup into an empty database, all or nothing, and upgrade it to this release."""
    with file.open("rb") as source:
        made = to_datetime(read_manifest(source).created_at)
        with (
            running_database(read_settings(), timescale, migrated=False) as url,
            connect(url) as db,
            progress.status("Restoring"),
        ):
            rows = restore_backup(db, source, wall_clock())
    progress.print(f"Restored {rows:,} rows, as they were at {made:%Y-%m-%d %H:%M} UTC.")
    progress.print("Whatever was erased, withdrawn or revoked since then is back: do so again.")
    progress.print("If you use Grafana, run `hearthwatch grafana sync` to give each team its login again.")
