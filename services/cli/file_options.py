"""The options with which a user says what a file does not show."""

from collections.abc import Sequence
from typing import Annotated

import typer

from hearthwatch.domain import parse
from hearthwatch.files.columns import MEANINGS
from hearthwatch.files.hints import DATE_ORDERS, ROWS_ARE, Hints
from hearthwatch.files.room_words import KINDS

from .pairs import pairs


def _option(name: str, metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        name, metavar=metavar, help=help, rich_help_panel="Where a file is ambiguous"
    )
    return option


Columns = Annotated[
    list[str] | None, _option("--column", "MEANING=HEADING", "Such as room=Ort or signal=Pegel. Repeat it.")
]
Order = Annotated[str | None, _option("--date-order", "|".join(DATE_ORDERS), "Of dates such as 01/02/27.")]
Kinds = Annotated[
    list[str] | None, _option("--kind", "ROOM=KIND", f"Where a name misleads: {', '.join(KINDS)}. Repeat it.")
]
Rows = Annotated[str | None, _option("--rows", "|".join(ROWS_ARE), "What rows without an end are.")]
Entity = Annotated[
    str | None, _option("--entity", "NAME", "Whose rows to read, of several people or sensors.")
]


def hints_of(
    columns: Sequence[str] | None,
    date_order: str | None,
    kinds: Sequence[str] | None = None,
    rows: str | None = None,
    entity: str | None = None,
) -> Hints:
    headings = pairs(columns, "--column", "room=Ort")
    return Hints(
        columns={
            parse.choice(meaning, "--column", MEANINGS): heading for meaning, heading in headings.items()
        },
        date_order=None if date_order is None else parse.choice(date_order, "--date-order", DATE_ORDERS),
        kinds=pairs(kinds, "--kind", "snug=living"),
        rows=None if rows is None else parse.choice(rows, "--rows", ROWS_ARE),
        entity=entity,
    )
