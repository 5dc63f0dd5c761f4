"""The filter. Its hidden state is a place, and whether the wearer is still or moving. Only movers hop.

The r + 1 places are the rooms and then `unknown`. A belief is (2, r + 1), still and then moving.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.localization.tracker.state import Floats, step

STILL, MOVING = 0, 1
RISE, REST, HOP, ROAM = range(CHANCES := 4)  # the chances that make up one transition

STILL_SECONDS = 400.0  # the mean time until someone still gets up
MOVING_SECONDS = 150.0  # and until someone moving settles
HOP_SECONDS = 8.0  # for a walker to reach the next room
ROAM_SECONDS = 20.0  # and any room
DOORWAY_SECONDS = 15  # two labels this close in a survey show that their rooms adjoin
UNKNOWN_ODDS = 0.01  # of walking into an unsurveyed place, against any one room

PACE_LOW, PACE_HIGH = 0.4, 1.0  # the changes of a watch surely at rest, and surely being carried about
WALKING_CHANGE = 1.5  # a scan's change (see `traces.follow`) from which a new room is fully plausible
MOVING_CHANGE = 0.8  # the change at which still and moving are equally likely
MOVING_SLOPE = 1.5  # log-odds of moving for each unit of change beyond that
MOVING_MOST = 4.0  # and their limit
ECHO_SECONDS = 1.0  # scans closer than this largely repeat one another's noise
FADING_SECONDS, FADING_BONUS = 30.0, 0.5  # scans further apart than this share no fading, and count for more
STILL_WEIGHT = 0.7  # a still watch repeats its spot's own error
LEAST_LIKELIHOOD = 1e-4  # so that no one scan can rule out a place


def fit_doors(times: NDArray[np.int64], labels: NDArray[np.int16], rooms: int) -> Floats:
    """(r + 1, r + 1) chances of the next place: any, but most of all those that the survey walked between."""
    walked = np.diff(times) < DOORWAY_SECONDS * SECOND
    doors = np.zeros((rooms + 1, rooms + 1))
    np.add.at(doors, (labels[:-1][walked], labels[1:][walked]), 1)
    doors = doors + doors.T + 1 / rooms
    np.fill_diagonal(doors, 0)
    doors[:rooms, rooms] = UNKNOWN_ODDS / rooms * doors[:rooms].sum(axis=1)
    doors[np.arange(rooms), np.arange(rooms)] = 1e-9  # keeps the row of a one-room home a distribution
    return np.asarray(doors / doors.sum(axis=1, keepdims=True), np.float32)


@step
def start(belief: Floats) -> None:
    for place in range(belief.shape[1]):
        belief[STILL, place] = belief[MOVING, place] = _anywhere(place, belief.shape[1]) / 2


@step
def novelty(seconds: float) -> float:
    """How much of a whole observation a scan is, this long after the one before."""
    return (1 - math.exp(-seconds / ECHO_SECONDS)) * (
        1 + FADING_BONUS * (1 - math.exp(-seconds / FADING_SECONDS))
    )


@step
def pace(change: float) -> float:
    """From 0 for a watch at rest to 1 for one that is surely being carried about."""
    return min(max((change - PACE_LOW) / (PACE_HIGH - PACE_LOW), 0.0), 1.0)


@step
def plan(seconds: float, change: float, chances: Floats) -> None:
    """Write the chances of a transition that takes this long and changes the signal this much."""
    rate = 1 / STILL_SECONDS + 1 / MOVING_SECONDS
    mixed = (1 - math.exp(-seconds * rate)) / rate
    chances[RISE] = mixed / STILL_SECONDS
    chances[REST] = mixed / MOVING_SECONDS
    chances[HOP] = (1 - math.exp(-seconds / HOP_SECONDS)) * min((change + 0.05) / WALKING_CHANGE, 1.0) ** 2
    chances[ROAM] = 1 - math.exp(-seconds / ROAM_SECONDS)


@step
def weigh(evidence: Floats, weight: float, change: float, compared: int, likelihood: Floats) -> None:
    """Write a scan's (2, r + 1) likelihood, from each place's log evidence, of which the greatest is 0."""
    log_odds = MOVING_SLOPE * (change - MOVING_CHANGE) * math.sqrt(compared)
    moving = math.exp(min(max(log_odds, -MOVING_MOST), MOVING_MOST))
    for place in range(len(evidence)):
        likelihood[STILL, place] = math.exp(STILL_WEIGHT * weight * evidence[place]) + LEAST_LIKELIHOOD
        likelihood[MOVING, place] = (math.exp(weight * evidence[place]) + LEAST_LIKELIHOOD) * moving


@step
def forward(belief: Floats, doors: Floats, chances: Floats, likelihood: Floats) -> None:
    """Carry a belief through one transition (rise, hop, rest) and one scan."""
    places = len(doors)
    movers = np.empty(places, np.float32)
    for place in range(places):
        movers[place] = belief[MOVING, place] + belief[STILL, place] * chances[RISE]
    for place in range(places):
        arrived = movers[place] * (1.0 - chances[HOP])
        for source in range(places):
            arrived += movers[source] * _hop(doors[source, place], chances[HOP], chances[ROAM], place, places)
        still = belief[STILL, place] * (1 - chances[RISE]) + arrived * chances[REST]
        belief[STILL, place] = still * likelihood[STILL, place]
        belief[MOVING, place] = arrived * (1 - chances[REST]) * likelihood[MOVING, place]
    normalise(belief)


@step
def backward(future: Floats, doors: Floats, chances: Floats, likelihood: Floats) -> None:
    """The transpose of `forward`: carry later scans' likelihood back through one scan and transition."""
    places = len(doors)
    arrived = np.empty(places, np.float32)
    for place in range(places):
        future[STILL, place] *= likelihood[STILL, place]
        moving = future[MOVING, place] * likelihood[MOVING, place]
        arrived[place] = future[STILL, place] * chances[REST] + moving * (1 - chances[REST])
    for source in range(places):
        mover = arrived[source] * (1.0 - chances[HOP])
        for place in range(places):
            mover += arrived[place] * _hop(doors[source, place], chances[HOP], chances[ROAM], place, places)
        future[STILL, source] = future[STILL, source] * (1 - chances[RISE]) + mover * chances[RISE]
        future[MOVING, source] = mover
    normalise(future)


@step
def normalise(belief: Floats) -> None:
    """Scale to a sum of 1. Nothing reaches 0, from which it could not return."""
    total = 0.0
    for place in range(belief.shape[1]):
        total += belief[STILL, place] + belief[MOVING, place]
    for place in range(belief.shape[1]):
        belief[STILL, place] = max(belief[STILL, place] / total, 1e-15)
        belief[MOVING, place] = max(belief[MOVING, place] / total, 1e-15)


@step
def _hop(door: float, hop: float, roam: float, place: int, places: int) -> float:
    return hop * ((1 - roam) * door + roam * _anywhere(place, places))


@step
def _anywhere(place: int, places: int) -> float:
    return (1.0 if place < places - 1 else UNKNOWN_ODDS) / (places - 1 + UNKNOWN_ODDS)
