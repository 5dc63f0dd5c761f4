"""`hearthwatch locate`: a model and a file of scans, to one estimate a scan."""

import logging
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from hearthwatch.domain.access_points import access_point_name
from hearthwatch.domain.presence import presence_names
from hearthwatch.domain.scans import NOT_HEARD, Scans
from hearthwatch.errors import InputError
from hearthwatch.files.scans import read_scans
from hearthwatch.files.writing import iso_times, write_estimates
from hearthwatch.localization import locating
from hearthwatch.localization.healing.stage import MendedSpan
from hearthwatch.localization.method import Model, align, permille
from hearthwatch.localization.methods import with_window
from hearthwatch.localization.model_file import load_model

from .file_options import Columns, Order, hints_of
from .progress import progress_bars, with_bar

log = logging.getLogger(__name__)


def locate(
    model: Annotated[Path, typer.Argument(help="A file that `hearthwatch train` wrote.")],
    scans: Annotated[Path, typer.Argument(help="A CSV or workbook of scans, or uploads one a line.")],
    settled: Annotated[
        bool, typer.Option("--settled", help="Also use up to ten minutes of later scans.")
    ] = False,
    timezone: Annotated[str, typer.Option(help="The zone of times that have no offset.")] = "UTC",
    window: Annotated[int | None, typer.Option(help="Scans in a window, if not as trained.", min=1)] = None,
    column: Columns = None,
    date_order: Order = None,
) -> None:
    """Print time,room,probability for each scan, in the file's order."""
    home = _read_model(model)
    if window is not None:
        home = with_window(home, window)
    with progress_bars() as bars:
        chunks = _of_this_home(
            scans, read_scans(with_bar(bars, scans), timezone, hints_of(column, date_order)), home
        )
        mendings: list[MendedSpan] = []
        task = bars.add_task("Locating", total=None)
        times, estimates = locating.locate(
            home,
            chunks,
            settled,
            lambda done, total: bars.update(task, completed=done, total=total),
            mendings.append,
        )
    names = presence_names(home.rooms)
    write_estimates(
        sys.stdout, times, names, estimates.presence, permille(estimates.probability), home.coordinates
    )
    for since_ms, replacements in mendings:
        pairs = ", ".join(
            f"{access_point_name(key)} for {access_point_name(home.access_points.item(old))} ({gain:+} dB)"
            for old, key, gain in replacements
        )
        print(
            f"new router: since {iso_times(np.array([since_ms]))[0]}, locating uses {pairs}.", file=sys.stderr
        )
    if estimates.radio_changed.any():
        (since,) = iso_times(times[estimates.radio_changed].min(keepdims=True))
        print(
            f"recalibrate: the model stopped fitting these scans at {since}. Access points have probably "
            "moved or been replaced: survey the home again.",
            file=sys.stderr,
        )


def _of_this_home(path: Path, chunks: Iterable[Scans], model: Model) -> Iterator[Scans]:
    """The chunks as they are, then a notice if they could as well be another home's as an outing's."""
    recognised = False
    for chunk in chunks:
        recognised = recognised or bool((align(chunk, model.access_points).rssi != NOT_HEARD).any())
        yield chunk
    if not recognised:
        log.warning(
            f"{path}: no scan hears any of the model's access points. "
            "Is it the same home, with columns headed as in the survey?"
        )


def _read_model(path: Path) -> Model:
    try:
        return load_model(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
