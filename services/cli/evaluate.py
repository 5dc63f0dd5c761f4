"""`hearthwatch evaluate`: every method beside the usual classifiers, on a labelled recording."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.evaluation import comparison
from hearthwatch.evaluation.extra import require
from hearthwatch.evaluation.report import every_table, html_report, tables
from hearthwatch.files.scans import read_survey
from hearthwatch.files.writing import write_atomically

from .file_options import Columns, Order, hints_of
from .progress import progress_bars, with_bar
from .reports import check_report_path, make_folder, print_tables, write_tables


def evaluate(
    survey: Annotated[Path, typer.Argument(help="Labelled scans to train on.")],
    test: Annotated[Path, typer.Argument(help="Labelled scans from another time, to measure on.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML report to write.")] = Path(
        "evaluation.html"
    ),
    csv: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write each table there.")] = None,
    window: Annotated[int, typer.Option(help="S for the tables that show only one.")] = 5,
    rank_table: Annotated[bool, typer.Option(help="With x and y, train hmm-dmd for each κ and p.")] = True,
    seed: Annotated[int, typer.Option(help="For every method.")] = 0,
    timezone: Annotated[str, typer.Option(help="The zone of times that have no offset.")] = "UTC",
    column: Columns = None,
    date_order: Order = None,
) -> None:
    """Compare every method with KNN, weighted KNN, random forest, naive Bayes and MLP."""
    require("sklearn", "matplotlib")
    check_report_path(output, survey, test)
    if csv:
        make_folder(csv)
    hints = hints_of(column, date_order)
    with progress_bars() as bars:
        training, testing = (read_survey(with_bar(bars, path), timezone, hints) for path in (survey, test))
        task = bars.add_task("Preparing", total=None)

        def show(doing: str) -> None:
            bars.update(task, description=doing)

        evaluation = comparison.evaluate(training, testing, window=window, seed=seed, progress=show)
        ranks = None
        if rank_table and comparison.have_positions(training, testing):
            ranks = comparison.rank_table(training, testing, seed=seed, progress=show)
    print_tables(tables(evaluation, ranks))
    if csv:
        write_tables(csv, every_table(evaluation, ranks))
    write_atomically(output, html_report(evaluation, ranks).encode())
    print(f"Wrote {output}, with the plots and confusion matrices.", file=sys.stderr)
