"""The filter. Its hidden state is a place, and whether the wearer is still or moving. Only movers hop.

The r + 1 places are the rooms and then `unknown`. A belief is (2, r + 1), still and then moving.

How readily a mover hops is each resident's own. It is learnt by online expectation-maximisation (Cappé 2011):
the expected number of hops is carried forward beside the belief, so one that later scans refute is uncounted.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.localization.tracker.state import Floats, State, light_step

STILL, MOVING = 0, 1
RISE, REST, HOP, ROAM = range(CHANCES := 4)  # the chances that make up one transition

STILL_SECONDS = 550.0  # the mean time until someone still gets up
MOVING_SECONDS = 270.0  # and until someone moving settles
HOP_SECONDS = 15.0  # for a walker to reach the next room
ROAM_SECONDS = 20.0  # and any room
DOORWAY_SECONDS = 15  # two labels this close in a survey show that their rooms adjoin
UNKNOWN_ODDS = 0.01  # of walking into an unsurveyed place, against any one room

# A new resident is taken to have hopped at this share of so many openings.
FIRST_SHARE, FIRST_OPENINGS = 0.2, 2.0
RECENT_OPENINGS = 150.0  # over which that share is averaged
# Noise passes for hops, most of all where real ones are rare, so a low share is believed to be lower still.
RESTLESS_SHARE, SHARE_POWER = 0.6, 1.6  # from this share up, every opening is taken
LEAST_READINESS = 0.015  # however long someone has stayed put

PACE_LOW, PACE_HIGH = 0.4, 1.0  # the changes of a watch surely at rest, and surely being carried about
WALKING_CHANGE = 0.9  # a scan's change (see `recent_readings.follow`) from which it is wholly a new view
LEAST_CHANGE = 0.1  # two rooms may by chance sound alike
MOVING_CHANGE = 0.5  # the change at which still and moving are equally likely
MOVING_SLOPE = 1.3  # log-odds of moving for each unit of change beyond that
MOVING_MOST = 6.0  # and their limit
ECHO_SECONDS = 0.7  # scans closer than this largely repeat one another's noise
FADING_SECONDS, FADING_BONUS = 30.0, 0.5  # scans further apart than this share no fading, and count for more
STILL_WEIGHT = 0.22  # of a scan that has not changed, which repeats its spot's own error
LEAST_LIKELIHOOD = 1e-5  # so that no one scan can rule out a place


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


@light_step
def start(belief: Floats) -> None:
    for place in range(belief.shape[1]):
        belief[STILL, place] = belief[MOVING, place] = _anywhere(place, belief.shape[1]) / 2


@light_step
def novelty(seconds: float) -> float:
    """How much of a whole observation a scan is, this long after the one before."""
    return (1 - math.exp(-seconds / ECHO_SECONDS)) * (
        1 + FADING_BONUS * (1 - math.exp(-seconds / FADING_SECONDS))
    )


@light_step
def pace(change: float) -> float:
    """From 0 for a watch at rest to 1 for one that is surely being carried about."""
    return min(max((change - PACE_LOW) / (PACE_HIGH - PACE_LOW), 0.0), 1.0)


@light_step
def plan(state: State, seconds: float, change: float, chances: Floats) -> float:
    """Write the chances of a transition that takes this long and changes the signal this much.

    Returns its opening: the chance of a hop by the most restless of movers.
    """
    rate = 1 / STILL_SECONDS + 1 / MOVING_SECONDS
    mixed = (1 - math.exp(-seconds * rate)) / rate
    opening = (1 - math.exp(-seconds / HOP_SECONDS)) * min((change + LEAST_CHANGE) / WALKING_CHANGE, 1.0)
    share = (_sum(state.moves) + FIRST_SHARE * FIRST_OPENINGS) / (state.memory[0].openings + FIRST_OPENINGS)
    chances[RISE] = mixed / STILL_SECONDS
    chances[REST] = mixed / MOVING_SECONDS
    chances[HOP] = opening * min(LEAST_READINESS + (share / RESTLESS_SHARE) ** SHARE_POWER, 1.0)
    chances[ROAM] = 1 - math.exp(-seconds / ROAM_SECONDS)
    return opening


@light_step
def weigh(evidence: Floats, weight: float, change: float, compared: int, likelihood: Floats) -> None:
    """Write a scan's (2, r + 1) likelihood, from each place's log evidence, of which the greatest is 0."""
    log_odds = MOVING_SLOPE * (change - MOVING_CHANGE) * math.sqrt(compared)
    moving = math.exp(min(max(log_odds, -MOVING_MOST), MOVING_MOST))
    weight *= STILL_WEIGHT + (1 - STILL_WEIGHT) * min(change / WALKING_CHANGE, 1.0) ** 2
    for place in range(len(evidence)):
        likelihood[STILL, place] = math.exp(np.float32(weight * evidence[place])) + LEAST_LIKELIHOOD
        likelihood[MOVING, place] = likelihood[STILL, place] * moving


@light_step
def forward(
    state: State, doors: Floats, opening: float, chances: Floats, likelihood: Floats, movers: Floats
) -> None:
    """Carry the belief and the moves through one transition and one scan. `movers` is (2, r + 1) space."""
    belief, moves, memory, places = state.belief, state.moves, state.memory[0], len(doors)
    rise, rest, hop, roam = chances[RISE], chances[REST], chances[HOP], chances[ROAM]
    for place in range(places):
        movers[0, place] = belief[MOVING, place] + belief[STILL, place] * rise
        movers[1, place] = moves[MOVING, place] + moves[STILL, place] * rise
    moved = 0.0
    for place in range(places):
        hopped = hopped_moves = 0.0
        for source in range(places):
            chance = _hop(doors[source, place], hop, roam, place, places)
            hopped += movers[0, source] * chance
            hopped_moves += movers[1, source] * chance
        arrived = movers[0, place] * (1 - hop) + hopped
        arrived_moves = movers[1, place] * (1 - hop) + hopped_moves + hopped  # each hop adds one
        still, moving = likelihood[STILL, place], likelihood[MOVING, place]
        belief[STILL, place] = (belief[STILL, place] * (1 - rise) + arrived * rest) * still
        moves[STILL, place] = (moves[STILL, place] * (1 - rise) + arrived_moves * rest) * still
        belief[MOVING, place] = arrived * (1 - rest) * moving
        moves[MOVING, place] = arrived_moves * (1 - rest) * moving
        moved += arrived * (rest * still + (1 - rest) * moving)

    total = _sum(belief)
    kept = 1 - opening * moved / total / RECENT_OPENINGS
    memory.openings = kept * (memory.openings + opening * moved / total)
    _scale(belief, 1 / total)
    _scale(moves, kept / total)


@light_step
def backward(future: Floats, doors: Floats, chances: Floats, likelihood: Floats, arrived: Floats) -> None:
    """The transpose of `forward`: carry later likelihoods back one scan. `arrived` is (r + 1,) space."""
    places = len(doors)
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
    _scale(future, 1 / _sum(future))


@light_step
def _sum(belief: Floats) -> float:
    total = 0.0
    for place in range(belief.shape[1]):
        total += belief[STILL, place] + belief[MOVING, place]
    return total


@light_step
def _scale(belief: Floats, factor: float) -> None:
    """Nothing reaches 0, from which it could not return."""
    for place in range(belief.shape[1]):
        belief[STILL, place] = max(belief[STILL, place] * factor, 1e-15)
        belief[MOVING, place] = max(belief[MOVING, place] * factor, 1e-15)


@light_step
def _hop(door: float, hop: float, roam: float, place: int, places: int) -> float:
    return hop * ((1 - roam) * door + roam * _anywhere(place, places))


@light_step
def _anywhere(place: int, places: int) -> float:
    return (1.0 if place < places - 1 else UNKNOWN_ODDS) / (places - 1 + UNKNOWN_ODDS)
