"""`hearthwatch export` and `hearthwatch erase`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.actions.export import export_resident
from hearthwatch.actions.privacy import erase_resident
from hearthwatch.store.people import households

from ..runtime.folders import new_private_file
from .database import at_the_terminal, database

ResidentId = Annotated[int, typer.Argument(help="The resident's number, from `hearthwatch resident list`.")]


def export(
    resident: ResidentId,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ZIP file to make. It must be new.")],
) -> None:
    """Write all that is stored about a resident to one file, which only you can read."""
    with (
        database() as db,
        new_private_file(output) as file,
        closing(export_resident(db, at_the_terminal(), resident)) as pieces,
    ):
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
        erase_resident(db, at_the_terminal(), resident, found.name)
    print(f"Erased resident {resident}. Earlier backups and exports still hold their data.", file=sys.stderr)
