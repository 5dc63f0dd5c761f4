"""What a scan's likeliest spot shows: how badly the scan fits, how high the watch reads, and what is lost."""

from typing import NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from hearthwatch.domain.records import Record
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.recent_readings import IGNORED, MOST_MISSED, MOST_STRAYED, MOST_STUCK
from hearthwatch.localization.tracker.spots import CHANCE, MEAN
from hearthwatch.localization.tracker.state import Floats, Traces, light_step

MISFIT_DB = 6.0
FAINT_DBM, CLEAR_DBM = -95, -75  # a signal's say in the misfit rises between these
LEAST_SAY = 0.1
MOVED_HARM = 2.5  # against a dead access point's, since others that moved less go unnoticed
OUTLIER_DB = 8.0  # a reading this far from its spot's has half a say in the offset
OFFSET_PRIOR_SCANS, OFFSET_MOST_SCANS = 20.0, 40.0  # of walking
MOST_OFFSET_DB = 12.0  # watches differ by less; a larger shift is another place

_MISFITS = np.log1p((np.arange(512) / MISFIT_DB) ** 2, dtype=float32)  # by whole dB of difference


class Spot(NamedTuple):
    means: Floats  # (m,) dBm
    chances: Floats  # (m,) of being heard


@light_step
def read_spot(table: NDArray[np.int8], number: int, spot: Spot) -> None:
    for i in range(len(table)):
        spot.means[i] = table[i, MEAN, number]
        spot.chances[i] = float32(table[i, CHANCE, number]) / float32(100)


@light_step
def misfit(traces: Traces, spot: Spot, offset: float) -> float:
    """How far the last scan lies from a spot, as a mean of log(1 + (difference / MISFIT_DB)²).

    Misses are left out: a router that restarts must not move a sleeper out of the bedroom. Moved access
    points count, or a home in which all had moved would fit well.
    """
    total, weight = float32(0), float32(1)
    for i in range(len(spot.means)):
        dbm = float32(traces.last[i]) - float32(offset)
        say = _say(max(dbm, spot.means[i])) * float32(
            (traces.last[i] != NOT_HEARD) & (traces.stuck[i] <= MOST_STUCK)
        )
        total += say * _MISFITS[np.uint32(abs(dbm - spot.means[i]) + float32(0.5))]
        weight += say
    return float(total / weight)


@light_step
def learn_offset(memory: Record, spot: Spot, scan: NDArray[np.int8], evidence: float) -> None:
    """Move the watch's offset toward a trusted scan's robust mean difference from a spot."""
    total, weight, offset = float32(0), float32(0.5), memory.offset
    for i in range(len(scan)):
        difference = float32(scan[i]) - offset - spot.means[i]
        say = spot.chances[i] ** 2 / (float32(1) + (difference / float32(OUTLIER_DB)) ** 2)
        say *= float32((scan[i] != NOT_HEARD) & (scan[i] != IGNORED))
        total += say * difference
        weight += say
    memory.offset_scans = min(memory.offset_scans + evidence, OFFSET_MOST_SCANS)
    offset += evidence * total / weight / (memory.offset_scans + OFFSET_PRIOR_SCANS)
    memory.offset = min(max(offset, -MOST_OFFSET_DB), MOST_OFFSET_DB)


@light_step
def lost_share(traces: Traces, spot: Spot) -> float:
    """Of a spot's signal, the share that is dead or moved."""
    lost, whole = float32(0), float32(1e-9)
    for i in range(len(spot.means)):
        signal = spot.chances[i] * _say(spot.means[i])
        is_dead, has_moved = (
            float32(traces.missed[i] > MOST_MISSED),
            float32(traces.strayed[i] > MOST_STRAYED),
        )
        whole += signal
        lost += signal * max(float32(MOVED_HARM) * has_moved, is_dead)
    return float(lost / whole)


@light_step
def _say(dbm: float32) -> float32:
    share = (dbm - float32(FAINT_DBM)) / float32(CLEAR_DBM - FAINT_DBM)
    return min(max(share, float32(LEAST_SAY)), float32(1))
