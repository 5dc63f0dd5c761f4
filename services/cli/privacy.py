"""`hearthwatch export` and `hearthwatch erase`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.actions.export import export_resident
from hearthwatch.clock import wall_clock
from hearthwatch.store.people import audit, households
from hearthwatch.store.people.privacy import erase_resident

from ..runtime.folders import new_private_file
from .database import database

ResidentId = Annotated[int, typer.Argument(help="The resident's number, from `hearthwatch resident list`.")]


def export(
    resident: ResidentId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ZIP file to make. It must be new.")],
) -> None:
    """Write all that is stored about a resident to one file, which only you can read."""
    with database() as db:
        team_id = households.resident(db, resident).team_id
        with new_private_file(output) as file, closing(export_resident(db, resident)) as pieces:
            audit.record(db, team_id, audit.COMMAND_LINE, "exported everything", resident, wall_clock())
            file.writelines(pieces)
    print(f"Wrote {output}.", file=sys.stderr)


def erase(
    resident: ResidentId,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove a resident for good, with their home unless someone else lives there."""
    with database() as db:
        found = households.resident(db, resident)
        if not yes:
            typer.confirm(f"Erase {found.name} and all their history, for good?", abort=True, err=True)
        with db.transaction():
            erase_resident(db, resident)
            audit.record(
                db, found.team_id, audit.COMMAND_LINE, f"erased resident {resident}", None, wall_clock()
            )
    print(f"Erased resident {resident}. Earlier backups and exports still hold their data.", file=sys.stderr)
