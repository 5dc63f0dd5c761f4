"""A room as a mixture of spots. At each, an access point has a chance of being heard and a Student-t signal.

Unlike the network, spots can say that a scan fits no room at all, and by how much a watch reads high.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.recent_readings import (
    FLOOR_DBM,
    IGNORED,
    count_miss,
    count_stray,
    has_moved,
    is_dead,
    is_stale,
)
from hearthwatch.localization.tracker.state import Floats, Record, Records, step

# A table of spots is (m, COLUMNS, r × spots a room) bytes, with these along its second axis.
MEAN, SHARPNESS, HEARD, MISSED, CHANCE = range(COLUMNS := 5)
_SHARPNESS_UNIT = np.float32(1 / 1024)  # of 1 / (spread × √freedom)
_LOG_UNIT = 1 / 16  # of HEARD and MISSED
_CHANCE_UNIT = 1 / 100
_TINY = 1e-37  # a product that starts here has the whole range of a float32 to grow in

FREEDOM = 5
DRIFT_DB = 5.0  # added to every spread: another day, posture or watch moves signal more than a survey shows
HEARING_WEIGHT = 0.7  # misses come in runs, so each is less than a whole observation
CHANCE_LIMITS = (0.01, 0.9)
INDEPENDENT_READINGS = 5  # beyond this many in a scan, access points share masts and walls
SCANS_A_SPOT = 15
MOST_SCANS = 1500  # of a room; more do not move the spots
PRIOR_SCANS = 2  # each spot leans on its room by this many scans
CLUSTERING_ROUNDS = 12

MISFIT_DB = 6.0
FAINT_DBM, CLEAR_DBM = -95, -75  # a signal's say in the misfit rises between these
MOVED_HARM = 2.5  # against a dead access point's, since others that moved less go unnoticed
OUTLIER_DB = 8.0
OFFSET_PRIOR_SCANS, OFFSET_MOST_SCANS = 20.0, 60.0  # of walking
MOST_OFFSET_DB = 12.0  # watches differ by less; a larger shift is another place


def fit_spots(
    rooms: list[NDArray[np.int8]], spots_a_room: int, random: np.random.Generator
) -> tuple[NDArray[np.int8], Floats]:
    """The table of spots and their (r, spots a room) weights, from each room's (n, m) trusted readings."""
    tables, weights = zip(*(_fit_room(scans, spots_a_room, random) for scans in rooms), strict=True)
    table = np.rint(np.concatenate(tables, axis=1)).clip(-127, 127).astype(np.int8)
    return np.ascontiguousarray(table.transpose(2, 0, 1)), np.array(weights, np.float32)


def _fit_room(
    scans: NDArray[np.int8], spots: int, random: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    scans = scans[:: len(scans) // MOST_SCANS + 1]
    heard = (scans != NOT_HEARD) & (scans != IGNORED)
    dbm = np.where(heard, scans, 0.0)
    # One part-scan, faint and vague, stands in for an access point that the room never heard.
    room_chance = ((scans != NOT_HEARD).sum(axis=0) + 0.5) / (len(scans) + 1)
    room_mean = (dbm.sum(axis=0) + 0.3 * FAINT_DBM) / (heard.sum(axis=0) + 0.3)
    room_variance = (((dbm - room_mean) ** 2 * heard).sum(axis=0) + DRIFT_DB**2) / (heard.sum(axis=0) + 1)

    filled = np.where(heard, dbm, FLOOR_DBM + room_chance * (room_mean - FLOOR_DBM))
    nearest = _cluster(filled, min(spots, max(len(scans) // SCANS_A_SPOT, 1)), random)
    members = np.eye(spots)[:, nearest]
    size, count = members.sum(axis=1), members @ heard
    mean = (members @ dbm + room_mean) / (count + 1)
    squares = members @ ((dbm - mean[nearest]) ** 2 * heard)
    spread = np.sqrt((squares + PRIOR_SCANS * room_variance) / (count + PRIOR_SCANS) + DRIFT_DB**2)
    chance = (members @ (scans != NOT_HEARD) + PRIOR_SCANS * room_chance) / (size[:, None] + PRIOR_SCANS)
    limited = chance.clip(*CHANCE_LIMITS)
    table = [
        mean,
        1 / (spread * math.sqrt(FREEDOM)) / _SHARPNESS_UNIT,
        (HEARING_WEIGHT * np.log(limited) - np.log(spread / DRIFT_DB)) / _LOG_UNIT,
        HEARING_WEIGHT * np.log1p(-limited) / _LOG_UNIT,
        chance / _CHANCE_UNIT,
    ]
    return np.array(table), np.sqrt(size) / np.sqrt(size).sum()  # where a surveyor lingered means little


def _cluster(points: NDArray[np.float64], clusters: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Each point's cluster, by k-means."""
    centres = points[random.choice(len(points), clusters, replace=False)]
    for _ in range(CLUSTERING_ROUNDS):
        nearest: NDArray[np.intp] = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = np.eye(clusters)[:, nearest]
        centres = members @ points / members.sum(axis=1, keepdims=True).clip(min=1)
    return nearest


@step
def score_spots(
    table: NDArray[np.int8], weights: Floats, scan: NDArray[np.int8], offset: float, known: float, out: Floats
) -> int:
    """Write each room's log-likelihood, up to a constant, to `out`. Returns the likeliest spot."""
    spots = table.shape[2]
    tails, hearing = np.empty(spots, np.float32), np.empty(spots, np.int32)
    for spot in range(spots):
        tails[spot], hearing[spot] = _TINY, 0
    for i in range(len(scan)):
        if scan[i] == NOT_HEARD:
            for spot in range(spots):
                hearing[spot] += table[i, MISSED, spot]
        elif scan[i] != IGNORED:
            dbm = np.float32(scan[i] - offset)
            for spot in range(spots):
                sharpness = np.float32(table[i, SHARPNESS, spot]) * _SHARPNESS_UNIT
                distance = (dbm - np.float32(table[i, MEAN, spot])) * sharpness
                tails[spot] *= np.float32(1) + distance * distance  # a product, so one logarithm a spot
                hearing[spot] += table[i, HEARD, spot]

    temper = min(1.0, math.sqrt(INDEPENDENT_READINGS / known))
    best, most = 0, -1.0
    for room in range(len(weights)):
        total = 1e-300
        for place in range(weights.shape[1]):
            spot = room * weights.shape[1] + place
            fit = hearing[spot] * _LOG_UNIT - (FREEDOM + 1) / 2 * (math.log(tails[spot]) - math.log(_TINY))
            likelihood = weights[room, place] * math.exp(temper * fit)
            total += likelihood
            if likelihood > most:
                best, most = spot, likelihood
        out[room] = math.log(total)
    return best


@step
def misfit(traces: Records, table: NDArray[np.int8], spot: int, offset: float) -> float:
    """How far the last scan lies from a spot, as a mean of log(1 + (difference / MISFIT_DB)²).

    Misses are left out: a router that restarts must not move a sleeper out of the bedroom. Moved access
    points count, or a home in which all had moved would fit well.
    """
    total, weight = 0.0, 1.0
    for i in range(len(traces)):
        if traces[i].last != NOT_HEARD and not is_stale(traces[i]):
            dbm, mean = traces[i].last - offset, float(table[i, MEAN, spot])
            say = _say(max(dbm, mean))
            total += say * math.log(np.float32(1 + (dbm - mean) ** 2 * MISFIT_DB**-2))
            weight += say
    return total / weight


@step
def learn_offset(
    memory: Record, table: NDArray[np.int8], spot: int, scan: NDArray[np.int8], evidence: float
) -> None:
    """Move the watch's offset toward the scan's robust mean difference from a spot."""
    total, weight = 0.0, 0.5
    for i in range(len(scan)):
        if scan[i] != NOT_HEARD and scan[i] != IGNORED:
            difference = scan[i] - memory.offset - table[i, MEAN, spot]
            say = (table[i, CHANCE, spot] * _CHANCE_UNIT) ** 2 / (1 + (difference / OUTLIER_DB) ** 2)
            total += say * difference
            weight += say
    memory.offset_scans = min(memory.offset_scans + evidence, OFFSET_MOST_SCANS)
    offset = memory.offset + evidence * total / weight / (memory.offset_scans + OFFSET_PRIOR_SCANS)
    memory.offset = min(max(offset, -MOST_OFFSET_DB), MOST_OFFSET_DB)


@step
def learn_losses(traces: Records, table: NDArray[np.int8], spot: int, offset: float, walked: float) -> float:
    """Count the last scan's misses and strays. Returns the share of a spot's signal that is dead or moved."""
    lost, whole = 0.0, 1e-9
    for i in range(len(traces)):
        chance = table[i, CHANCE, spot] * _CHANCE_UNIT
        if traces[i].last == NOT_HEARD:
            count_miss(traces[i], chance)
        elif walked:
            count_stray(traces[i], traces[i].last - offset - table[i, MEAN, spot], walked)
        signal = chance * _say(float(table[i, MEAN, spot]))
        whole += signal
        lost += signal * (MOVED_HARM if has_moved(traces[i]) else is_dead(traces[i]))
    return lost / whole


@step
def _say(dbm: float) -> float:
    return min(max((dbm - FAINT_DBM) / (CLEAR_DBM - FAINT_DBM), 0.1), 1.0)
