"""Beliefs to answers: look ahead if asked, then pick a place and say how sure it is."""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.presence import AWAY, OFF_WRIST, UNKNOWN
from hearthwatch.domain.records import Record
from hearthwatch.localization.method import SETTLING_BLOCK
from hearthwatch.localization.tracker import away_and_drift, room_filter
from hearthwatch.localization.tracker.room_filter import MOVING, STILL
from hearthwatch.localization.tracker.state import Floats, light_step, step

SWITCH_ODDS = 1.33  # by which another place must lead before the answer changes
STILL_SWITCH_ODDS = 2.0  # more, for a watch that is surely at rest
# The filter takes scans as more independent than they are. These bring its odds to the measured ones.
SOFTENING, DOUBT = 0.6, 0.03
CHANGED_DOUBT = 0.5  # while the radio has changed
LOST_PROBABILITY, GONE_PROBABILITY = 0.5, 0.95  # nominal: these answers come from rules


@step
def smooth(
    doors: Floats,
    times: NDArray[np.int64],
    chances: Floats,
    likelihoods: Floats,
    beliefs: Floats,
    where: NDArray[np.int8],
) -> None:
    """Give each scan what the rest of its block and the next one show, and date outings from their start."""
    future, arrived = np.empty((2, len(doors)), np.float32), np.empty(len(doors), np.float32)
    first = 0
    while first < len(times):
        block, end = times[first] // SETTLING_BLOCK, first
        while end < len(times) and times[end] // SETTLING_BLOCK <= block + 1:
            end += 1
        future.fill(1)
        leaving, following = False, first
        for scan in range(end - 1, first - 1, -1):
            leaving = where[scan] == away_and_drift.GONE or (leaving and where[scan] != away_and_drift.HOME)
            if times[scan] // SETTLING_BLOCK <= block:
                following = max(following, scan + 1)
                where[scan] = away_and_drift.GONE if leaving else where[scan]
                for place in range(len(doors)):
                    beliefs[scan, STILL, place] *= future[STILL, place]
                    beliefs[scan, MOVING, place] *= future[MOVING, place]
            if chances[scan, room_filter.RISE] > 0:
                room_filter.backward(future, doors, chances[scan], likelihoods[scan], arrived)
        first = following


@light_step
def answer(
    memory: Record,
    belief: Floats,
    where: int,
    off_wrist: bool,
    radio_changed: bool,
    odds: Floats,
    scores: Floats,
) -> tuple[int, float]:
    """A scan's presence and its probability. Writes each room's to `scores`; `odds` is (r + 1,) space."""
    rooms = len(scores)
    leader, total, needed = 0, 0.0, SWITCH_ODDS
    for place in range(rooms + 1):
        odds[place] = belief[STILL, place] + belief[MOVING, place]
        total += odds[place]
        leader = place if odds[place] > odds[leader] else leader
    for place in range(rooms + 1):
        needed += STILL_SWITCH_ODDS * belief[STILL, place] / total
    if odds[leader] > needed * odds[memory.shown] or memory.shown < 0:
        memory.shown = leader
    total = 0.0
    for place in range(rooms + 1):
        odds[place] **= np.float32(SOFTENING)
        total += odds[place]
    doubt = CHANGED_DOUBT if radio_changed else DOUBT
    for place in range(rooms + 1):
        odds[place] = (1 - doubt) * odds[place] / total + doubt / (rooms + 1)

    presence, probability = (memory.shown if memory.shown < rooms else UNKNOWN), odds[memory.shown]
    overridden = off_wrist or where >= away_and_drift.LOST
    if off_wrist:
        presence, probability = OFF_WRIST, 1.0
    elif overridden:
        presence, probability = (
            (AWAY, GONE_PROBABILITY) if where == away_and_drift.GONE else (UNKNOWN, LOST_PROBABILITY)
        )
    for room in range(rooms):
        scores[room] = odds[room] * (1 - probability) if overridden else odds[room]
    return presence, probability
