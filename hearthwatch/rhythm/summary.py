"""The day summary: all that baselines read of a past day."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from hearthwatch.domain.records import Record, Records
from hearthwatch.rhythm.circadian import Circadian
from hearthwatch.rhythm.places import PLACES

VERSION = 1
HISTORY_DAYS = 60  # eight of each weekday
SLOTS = 48  # half-hours of the local clock
SLOT_MINUTES = 24 * 60 // SLOTS
MEASURES = tuple(field.name for field in fields(Circadian))
MOST_FEATURES = 12  # room for the long-term reference of each

SUMMARY = np.dtype(
    [
        ("version", "u1"),
        ("date", "<i4"),  # its ordinal
        ("usable", "?"),  # for baselines: well enough covered, and not paused
        ("counted", "?"),  # scans were frequent enough to count visits
        ("rest", "<f4", (2,)),  # minutes after midnight at which the night's rest began and ended
        # For each slot: minutes,
        ("covered", "u1", (SLOTS,)),
        ("in_bedroom", "u1", (SLOTS,)),
        ("away", "u1", (SLOTS,)),
        # room changes, and steady stays that began.
        ("changes", "u1", (SLOTS,)),
        ("moves", "u1", (SLOTS,)),
        ("visits", "u1", (SLOTS,)),  # to a bathroom
        ("kitchen_minutes", "<u2"),
        ("lasted", "u1", (PLACES, 24)),  # steps; the most that a stay had lasted in each hour
        ("circadian", "<f4", (len(MEASURES),)),
        # Carried on from day to day.
        ("episodes", "<u2"),  # bits of the kinds of anomaly that are open
        ("alerted", "<i4"),  # the ordinal of the latest date that began one
        ("calm_days", "u1", (5,)),  # for each of those kinds, since it was last seen
        ("reference", "<f4", (MOST_FEATURES,)),  # what drift is measured from
    ]
)


def blank() -> Record:
    summary: Record = np.zeros((), SUMMARY)
    summary["version"] = VERSION
    summary["rest"] = summary["circadian"] = summary["reference"] = np.nan
    return summary


_BLANK = blank().tobytes()


def calendar(history: Sequence[bytes], today: Record, dates: int = HISTORY_DAYS) -> Records:
    """A row for each of the `dates` before today's, then today's. A date without a summary is blank."""
    rows, date = [_BLANK] * dates + [today.tobytes()], int(today["date"])
    for data in history:
        if len(data) == SUMMARY.itemsize and data[0] == VERSION:
            age = date - int.from_bytes(data[1:5], "little")
            if 0 < age <= dates:
                rows[-1 - age] = data
    return np.frombuffer(bytearray().join(rows), SUMMARY)
