"""All that a study needs, on numpy arrays and with no database. See docs/contributors/python.md."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import to_datetime
from hearthwatch.domain.presence import presence_names
from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey
from hearthwatch.domain.segmenting import segment
from hearthwatch.domain.stays import Stays
from hearthwatch.domain.timezones import time_zone
from hearthwatch.errors import InputError
from hearthwatch.evaluation.comparison import Evaluation, Result, evaluate, rank_table
from hearthwatch.evaluation.contenders import (
    Contender,
    Locator,
    from_classifier,
    from_method,
    from_model,
    window_sums,
)
from hearthwatch.evaluation.day_table import day_rows
from hearthwatch.evaluation.report import html_report
from hearthwatch.files import scans as scan_files
from hearthwatch.files.arrays import scans_from_arrays, survey_from_arrays
from hearthwatch.files.hints import NO_HINTS, Hints
from hearthwatch.files.lines import Source
from hearthwatch.files.room_words import room_kinds
from hearthwatch.files.scans import read_survey
from hearthwatch.files.stays import read_stays
from hearthwatch.localization import hmm, hmm_dmd, locating, tracker
from hearthwatch.localization.feedback import assess
from hearthwatch.localization.hmm.signal import check_autocorrelation, compare_sources
from hearthwatch.localization.method import Estimates, Model, align
from hearthwatch.localization.methods import train, with_window
from hearthwatch.localization.model_file import dump_model, load_model
from hearthwatch.rules.backtest import alerts_of
from hearthwatch.rules.tuning import Tuning
from hearthwatch.rules.typed_limits import with_limits
from hearthwatch.simulator import (
    Watch,
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
)

__all__ = [
    "NOT_HEARD",
    "Contender",
    "Estimates",
    "Evaluation",
    "Hints",
    "InputError",
    "Locator",
    "Model",
    "Result",
    "Scans",
    "Stays",
    "Survey",
    "Watch",
    "align",
    "assess",
    "backtest",
    "check_autocorrelation",
    "compare_sources",
    "days",
    "dump_model",
    "evaluate",
    "from_classifier",
    "from_method",
    "from_model",
    "hmm",
    "hmm_dmd",
    "html_report",
    "load_model",
    "locate",
    "positions",
    "presence_at",
    "rank_table",
    "read_scans",
    "read_stays",
    "read_survey",
    "room_names",
    "scans_from_arrays",
    "simulate_home",
    "simulate_routine",
    "simulate_scans",
    "simulate_survey",
    "stays_of",
    "survey_from_arrays",
    "tracker",
    "train",
    "window_sums",
    "with_window",
]


def read_scans(source: Source, timezone: str | tzinfo = "UTC", hints: Hints = NO_HINTS) -> Scans:
    """A whole file of scans, in its own order."""
    return scan_files.join_scans(scan_files.read_scans(source, timezone, hints))


def locate(model: Model, scans: Scans, settled: bool = False) -> Estimates:
    """An estimate for each scan, in the order given."""
    return locating.locate(model, [scans], settled)[1]


def room_names(model: Model, estimates: Estimates) -> NDArray[np.str_]:
    """(n,) each estimate's room, or `unknown`, `away` or `off_wrist`."""
    return np.array(presence_names(model.rooms))[estimates.presence]


def positions(model: Model, estimates: Estimates) -> NDArray[np.float64]:
    """(n, 2) metres: where each estimate's place is, or NaN where it names none."""
    if model.coordinates is None:
        raise InputError("the model's survey had no positions")
    in_a_place = estimates.presence[:, None] >= 0
    return np.where(in_a_place, model.coordinates[np.maximum(estimates.presence, 0)], np.nan)


def stays_of(scans: Scans, estimates: Estimates) -> Stays:
    """The stays that the estimates of these scans make. A gap in the scans is no data."""
    order = np.argsort(scans.times, kind="stable")
    return segment(scans.times[order], estimates.presence[order]).stays


def days(
    stays: Stays, rooms: Sequence[str], timezone: str | tzinfo = "UTC", kinds: Mapping[str, str] | None = None
) -> list[dict[str, Any]]:
    """A row for each local date, with the columns of `hearthwatch rhythm`."""
    return day_rows(stays, room_kinds(rooms, kinds or {}), time_zone(timezone))


def backtest(
    stays: Stays,
    rooms: Sequence[str],
    timezone: str | tzinfo = "UTC",
    kinds: Mapping[str, str] | None = None,
    limits: Mapping[str, object] | None = None,
) -> list[dict[str, Any]]:
    """The `time`, `kind`, `urgent` and `message` of each alert that the stays would have raised."""
    zone = time_zone(timezone)
    tuning = with_limits(Tuning(), {name: str(value) for name, value in (limits or {}).items()})
    return [
        {
            "time": to_datetime(alert.time).astimezone(zone),
            "kind": str(alert.kind),
            "urgent": alert.urgent,
            "message": alert.message,
        }
        for alert in alerts_of(stays, room_kinds(rooms, kinds or {}), zone, tuning=tuning)
    ]
