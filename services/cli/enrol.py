"""`hearthwatch enrol`: a spreadsheet's CSV, to residents with paired watches."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.actions import enrolling
from hearthwatch.store.connection import allow_slow_transaction

from .database import at_the_terminal, database, team_to_add_to


def enrol(
    file: Annotated[
        Path,
        typer.Argument(
            help="A CSV or workbook: name, timezone, and any of home, address, phone, rooms, device_id."
        ),
    ],
    team: Annotated[str | None, typer.Option(help="The team's name or id, if there are several.")] = None,
) -> None:
    """Add every row's resident, or none, and print each one's watch token. Tokens are shown only once."""
    with database() as db, db.transaction():
        allow_slow_transaction(db)
        enrolled = enrolling.enrol(db, at_the_terminal(), team_to_add_to(db, team), file)
        enrolling.write_tokens(sys.stdout, enrolled)
        sys.stdout.flush()  # before the commit, so that nobody is enrolled with a token that was lost
    print(
        f"Enrolled {len(enrolled):,}. Keep the tokens private: they cannot be shown again.", file=sys.stderr
    )
