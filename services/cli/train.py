"""`hearthwatch train`: a survey, to a model file and a verdict on each room."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.room_kinds import kind_of
from hearthwatch.errors import InputError
from hearthwatch.files.scans import read_survey
from hearthwatch.files.writing import write_atomically
from hearthwatch.localization import methods
from hearthwatch.localization.feedback import RoomQuality, assess
from hearthwatch.localization.model_file import dump_model

from .file_options import Columns, Order, hints_of
from .pairs import pairs
from .progress import progress_bars, with_bar


def train(
    survey: Annotated[Path, typer.Argument(help="A CSV or workbook of scans with their rooms.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    method: Annotated[str, typer.Option(help=f"One of {', '.join(methods.METHODS)}.")] = methods.DEFAULT,
    option: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="An option of the method; repeat it. A wrong name lists them."
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same as --option seed=N.", min=0)] = None,
    timezone: Annotated[str, typer.Option(help="The zone of times that have no offset.")] = "UTC",
    feedback: Annotated[
        bool, typer.Option(help="Test each room on held-out stretches of the survey.")
    ] = True,
    column: Columns = None,
    date_order: Order = None,
) -> None:
    """Train a home's model from a survey, and say how well it tells the rooms apart."""
    typed = pairs(option, "--option", "seed=1") | ({} if seed is None else {"seed": str(seed)})
    fit = partial(methods.train, method=method, options=methods.read_options(method, typed))
    if output.resolve() == survey.resolve():
        raise InputError(f"the model would replace the survey {survey}: give --output another name")
    with progress_bars() as bars:
        labelled = read_survey(with_bar(bars, survey), timezone, hints_of(column, date_order))
        bars.add_task("Training", total=None)
        model = fit(labelled)
        write_atomically(output, dump_model(model))
    print(
        f"Wrote {output}: {method}, {len(model.rooms)} rooms, {len(model.access_points)} access points, "
        f"from {len(labelled.scans):,} scans.",
        file=sys.stderr,
    )
    if not feedback:
        return
    try:
        with progress_bars() as bars:
            bars.add_task("Testing", total=None)
            qualities = assess(labelled, fit)
    except InputError as error:
        print(f"The rooms could not be tested on a part of the survey: {error}", file=sys.stderr)
    else:
        kinds = {room: kind_of(room) for room in labelled.rooms}
        print_qualities(qualities, kinds, are_rooms=labelled.coordinates is None)


def print_qualities(
    qualities: Sequence[RoomQuality], kinds: Mapping[str, RoomKind], are_rooms: bool = True
) -> None:
    table = Table(box=None, pad_edge=False)
    table.add_column("Room", overflow="fold")
    table.add_column("Kind")
    table.add_column("Scans", justify="right")
    table.add_column("Right", justify="right")
    table.add_column("Verdict")
    for quality in qualities:
        right = "-" if quality.accuracy is None else f"{quality.accuracy:.0%}"
        table.add_row(quality.room, kinds[quality.room], f"{quality.scans:,}", right, quality.advice)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    console.print('\n"Right" is measured on stretches of the survey that the tested model did not see.')
    console.print("A room's kind is read from its name, unless it has been set.")
    for kind in (RoomKind.BEDROOM, RoomKind.BATHROOM):
        if are_rooms and kind not in kinds.values():
            console.print(
                f"No name reads as a {kind}. Some alerts need one, so put the word in its room's name."
            )
