"""A room as a mixture of spots, each with a mean signal and a chance of being heard for every access point.

A scan is a spot's means, plus a shade common to all its readings (an arm or a body in the way), plus noise.
An access point that it does not list is not absent, but weaker than the limit of what it could have listed.
"""

import math

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.recent_readings import FLOOR_DBM, IGNORED
from hearthwatch.localization.tracker.state import Floats, light_step

# A table of spots is (m, COLUMNS, r × spots a room) bytes, with dBm and per cent along its second axis.
MEAN, CHANCE = range(COLUMNS := 2)

NOISE_DB = 8.0  # of a reading about its spot's mean, on another day and in another posture
SHADE_DB = 6.0  # of a whole scan
FAR_DB = 15.0  # beyond this a reading's cost grows only in proportion, and a miss's not at all
HEARING_LOG_ODDS = 0.5  # for hearing what a spot always hears, and against missing it
INDEPENDENT_READINGS, CROWDING = 9, 0.75  # more than so many share masts and walls: the power of the discount

BELOW_LIST_DB = 8  # how far under the weakest of a full list a survey's unlisted access point is taken to be
UNHEARD_DBM, UNHEARD_SCANS = -95, 0.3  # a room's mean starts from this much of a faint reading
MOST_SCANS = 1500  # of a room; more do not move the spots
PRIOR_SCANS = 2  # a spot's chances lean on its room's by this many scans
CLUSTERING_ROUNDS = 12

_SQUARES_A_PERCENT = 2 * NOISE_DB**2 * HEARING_LOG_ODDS / 100
_TAIL = 16  # see `_fade`


def fit_spots(
    scans: NDArray[np.int8],
    is_full: NDArray[np.bool_],
    labels: NDArray[np.int16],
    spots_a_room: int,
    random: np.random.Generator,
) -> tuple[NDArray[np.int8], Floats]:
    """The table of spots and their (r, spots a room) weights, from (n, m) trusted readings.

    `is_full` marks the scans that listed as many access points as usual, so may have had no room for more.
    """
    tables, weights = [], []
    for room in range(int(labels.max()) + 1):
        rows = np.flatnonzero(labels == room)
        rows = rows[:: len(rows) // MOST_SCANS + 1]
        dbm, listed = _fill_in(scans[rows], is_full[rows]), scans[rows] != NOT_HEARD
        members = np.eye(spots_a_room)[:, _cluster(dbm, spots_a_room, random)]
        size = members.sum(axis=1, keepdims=True)
        means = np.where(size, members @ dbm / size.clip(min=1), dbm.mean(axis=0))
        chances = (members @ listed + PRIOR_SCANS * listed.mean(axis=0)) / (size + PRIOR_SCANS)
        tables.append([means, 100 * chances])
        weights.append(np.sqrt(size[:, 0]) / np.sqrt(size).sum())  # where a surveyor lingered means little
    table = np.rint(np.concatenate(tables, axis=1)).astype(np.int8)
    return np.ascontiguousarray(table.transpose(2, 0, 1)), np.array(weights, float32)


def _fill_in(scans: NDArray[np.int8], is_full: NDArray[np.bool_]) -> NDArray[np.float64]:
    """One room's dBm with no gaps. The more often the room hears an access point, the less a miss says."""
    heard = (scans != NOT_HEARD) & (scans != IGNORED)
    dbm, count = np.where(heard, scans, 0.0), heard.sum(axis=0)
    usual = (dbm.sum(axis=0) + UNHEARD_SCANS * UNHEARD_DBM) / (count + UNHEARD_SCANS)
    limit = np.where(is_full & heard.any(axis=1), dbm.min(axis=1) - BELOW_LIST_DB, FLOOR_DBM)
    unlisted = np.minimum(limit[:, None], usual).clip(min=FLOOR_DBM)
    chance = np.where(scans == IGNORED, 1, (scans != NOT_HEARD).mean(axis=0))
    return np.where(heard, dbm, chance * usual + (1 - chance) * unlisted)


def _cluster(points: NDArray[np.float64], most: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Each point's cluster, by k-means++."""
    seeds = [points[random.integers(len(points))]]
    distances = ((points - seeds[0]) ** 2).sum(axis=1)
    while len(seeds) < most and distances.any():
        seeds.append(random.choice(points, p=distances / distances.sum()))
        distances = np.minimum(distances, ((points - seeds[-1]) ** 2).sum(axis=1))
    centres = np.array(seeds)
    for _ in range(CLUSTERING_ROUNDS):
        nearest: NDArray[np.intp] = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        members = np.eye(len(centres))[:, nearest]
        centres = members @ points / members.sum(axis=1, keepdims=True).clip(min=1)
    return nearest


@light_step
def measure_spots(
    table: NDArray[np.int8], scan: NDArray[np.int8], offset: float, limit: float, sums: Floats
) -> None:
    """Write each spot's cost: minus the log-likelihood of a trusted scan whose list ends at `limit` dBm.

    With the shade integrated out, k differences d cost (Σd² - (Σd)² / (k + noise² / shade²)) / 2 noise².
    `sums` is (3, spots) space, whose first row ends as the costs.
    """
    squares, total, count = sums[0], sums[1], sums[2]
    sums.fill(0)
    far, per_percent, heard = float32(FAR_DB), float32(_SQUARES_A_PERCENT), 0
    for i in range(len(scan)):
        if scan[i] == NOT_HEARD:
            dbm = float32(limit)
            for spot in range(len(total)):
                excess = max(min(dbm - float32(table[i, MEAN, spot]), float32(0)), -far)
                expected = float32(excess < 0)
                squares[spot] += excess * excess + expected * per_percent * float32(table[i, CHANCE, spot])
                total[spot] += excess
                count[spot] += expected
        elif scan[i] != IGNORED:
            dbm, heard = float32(scan[i] - offset), heard + 1
            for spot in range(len(total)):
                difference = dbm - float32(table[i, MEAN, spot])
                near = max(min(difference, far), -far)
                huber = near * (difference + difference - near)
                squares[spot] += huber - per_percent * float32(table[i, CHANCE, spot])
                total[spot] += near
    for spot in range(len(total)):
        shade = total[spot] * total[spot] / (count[spot] + float32(heard + (NOISE_DB / SHADE_DB) ** 2))
        squares[spot] = (squares[spot] - shade) / float32(2 * NOISE_DB**2)


@light_step
def score_rooms(costs: Floats, weights: Floats, usually_heard: float, evidence: Floats) -> int:
    """Write each room's log-likelihood, up to a constant, and spoil `costs`. Returns the likeliest spot."""
    discount, least = float32(min(INDEPENDENT_READINGS / usually_heard, 1.0) ** CROWDING), costs[0]
    for spot in range(len(costs)):
        least = min(least, costs[spot])
    for spot in range(len(costs)):
        costs[spot] = _fade(discount * (costs[spot] - least))
    best, most = 0, float32(0)
    for room in range(len(weights)):
        total = float32(1e-30)
        for place in range(weights.shape[1]):
            spot = room * weights.shape[1] + place
            likelihood = weights[room, place] * costs[spot]
            total += likelihood
            if likelihood > most:
                best, most = spot, likelihood
        evidence[room] = math.log(total)
    return best


@light_step
def _fade(cost: float32) -> float32:
    """About exp(-cost), with a heavier tail, and several times as quick."""
    return float32(float32(_TAIL) / (float32(_TAIL) + min(cost, float32(1000)))) ** _TAIL
