"""`hearthwatch signal`: whether a home's signal is autocorrelated, and how well HMMs copy it."""

import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hearthwatch.domain.access_points import access_point_keys, access_point_name
from hearthwatch.domain.presence import room_name
from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.errors import InputError
from hearthwatch.evaluation.extra import require
from hearthwatch.evaluation.page import render
from hearthwatch.evaluation.signal_report import autocorrelation_table, sources_plot, sources_table
from hearthwatch.files.scans import read_access_point_names, read_survey
from hearthwatch.files.writing import write_atomically
from hearthwatch.localization.hmm.signal import check_autocorrelation, compare_sources

from .file_options import Columns, Order, hints_of
from .reports import check_report_path, print_tables


def signal(
    survey: Annotated[Path, typer.Argument(help="A CSV or workbook of scans with their rooms.")],
    room: Annotated[str | None, typer.Option(help="The room of the series to simulate.")] = None,
    access_point: Annotated[str | None, typer.Option(help="Its access point, as in the file.")] = None,
    readings: Annotated[
        int, typer.Option(help="Take at most this many from its start.", min=1, max=10_000)
    ] = 1000,
    runs: Annotated[int, typer.Option(help="Simulations by each model.")] = 1000,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An HTML report to write, with plots.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For fitting and simulating.", min=0)] = 0,
    timezone: Annotated[str, typer.Option(help="The zone of times that have no offset.")] = "UTC",
    columns: Columns = None,
    date_order: Order = None,
) -> None:
    """Test each room's signal for autocorrelation, and simulate one series: by default, the most heard."""
    if output:
        require("matplotlib")
        check_report_path(output, survey)
    hints = hints_of(columns, date_order)
    labelled = read_survey(survey, timezone, hints)
    label, column = _most_heard(labelled, room, access_point)
    check = autocorrelation_table(labelled.rooms, check_autocorrelation(labelled))
    print_tables([check])

    series = labelled.scans.rssi[labelled.labels == label, column]
    sources = compare_sources(series[series != NOT_HEARD][:readings], runs, seed)
    key = int(labelled.scans.access_points[column])
    names = read_access_point_names(survey, hints) if survey.is_file() else {}  # a pipe is read once
    table = sources_table(f"{names.get(key, access_point_name(key))} in {labelled.rooms[label]}", sources)
    print_tables([table])
    if output:
        summary = f"{len(labelled.scans):,} scans of {survey.name}."
        page = render("Hearthwatch: a survey's signal", summary, [check, table, sources_plot(sources)])
        write_atomically(output, page.encode())
        print(f"Wrote {output}.", file=sys.stderr)


def _most_heard(survey: Survey, room: str | None, access_point: str | None) -> tuple[int, int]:
    """The label and column of the longest series among those asked for."""
    heard = np.zeros((len(survey.rooms), len(survey.scans.access_points)), np.int64)
    np.add.at(heard, survey.labels, survey.scans.rssi != NOT_HEARD)
    if room is not None:
        if room_name(room) not in survey.rooms:
            raise InputError(f"the survey has no room {room!r}; it has {', '.join(survey.rooms)}")
        heard[np.array(survey.rooms) != room_name(room)] = 0
    if access_point is not None:
        heard[:, survey.scans.access_points != access_point_keys([access_point])] = 0
    if not heard.any():
        where = "the survey" if room is None else room_name(room)
        raise InputError(f"{where} has no reading of {access_point or 'any access point'}")
    return divmod(int(heard.argmax()), heard.shape[1])
