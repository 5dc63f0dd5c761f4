"""Scans to estimates in one compiled call: filter each scan, smooth if asked, then answer."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.compiling import kernel
from hearthwatch.domain.presence import AWAY, OFF_WRIST, UNKNOWN
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.method import SETTLING_BLOCK
from hearthwatch.localization.tracker import away_and_drift, network, recent_readings, room_filter, spots
from hearthwatch.localization.tracker.room_filter import MOVING, STILL
from hearthwatch.localization.tracker.state import Floats, Record, Records, open_state, step

NETWORK_WEIGHT, SPOTS_WEIGHT = 0.6, 0.45  # two opinions of one scan, so together about one
UNKNOWN_MARGIN = 0.4  # of misfit above the usual, at which `unknown` equals the best room
UNKNOWN_SLOPE = 4.0  # its log-odds for each unit of misfit
LEAST_USUAL, MOST_USUAL = 0.3, 0.5  # limits of the usual misfit; a year's drift brings about 0.4
USUAL_SCANS = 200.0  # over which it is averaged
OFFSET_CHANGE = 1.0  # a scan that changed this much counts in full towards the offset
GROSS_MISFIT = 1.5  # one such scan is `unknown`, whatever came before
LONGEST_WALK_SECONDS = 60  # that one scan stands for
NOISY_SCANS, NOISY_MARGIN = 200, 1.5  # a watch's usual change, over this many scans, is not movement
MOST_LOST_SIGNAL = 0.6  # with more of a spot's signal dead or moved than this, the survey is out of date

SWITCH_ODDS = 1.25  # by which another place must lead before the answer changes
STILL_SWITCH_ODDS = 4.0  # more, for a watch that is surely at rest
# The filter takes scans as more independent than they are. These bring its odds to the measured ones.
SOFTENING, DOUBT = 0.6, 0.03
CHANGED_DOUBT = 0.5  # while the radio has changed
LOST_PROBABILITY, GONE_PROBABILITY = 0.5, 0.95  # nominal: these answers come from rules


class RadioMap(NamedTuple):
    """What a survey taught of a home's m access points and r rooms."""

    spots: NDArray[np.int8]  # (m, COLUMNS, r × spots a room)
    spot_weights: Floats  # (r, spots a room)
    hidden: Floats  # (FEATURES × m + 1, units)
    output: Floats  # (units + 1, r)
    doors: Floats  # (r + 1, r + 1)
    usually_heard: float  # access points in a scan of the survey
    has_neighbours: bool  # some of those are not the home's own


class ReadingArrays(NamedTuple):
    """`Readings`, in a form that numba takes."""

    times: NDArray[np.int64]
    series: NDArray[np.int8]  # the earlier scans of the window, and then these
    strangers: NDArray[np.int16]
    off_wrist: NDArray[np.bool_]


class EstimateArrays(NamedTuple):
    """`Estimates`, likewise."""

    presence: NDArray[np.int16]
    probability: Floats
    scores: Floats
    radio_changed: NDArray[np.bool_]


@step
def _filter(
    radio: RadioMap,
    memory: Record,
    recent: Records,
    belief: Floats,
    time: int,
    window: NDArray[np.int8],
    chances: Floats,
    likelihood: Floats,
) -> None:
    """Take a window's last scan into the state, and write the transition and likelihood that it had."""
    table, rooms = radio.spots, len(radio.spot_weights)
    trusted = np.empty(window.shape[1], np.int8)
    raw_change, compared = recent_readings.follow(recent, window, trusted)
    change = raw_change / max(1.0, NOISY_MARGIN * memory.usual_change)
    memory.usual_change += (raw_change - memory.usual_change) / NOISY_SCANS

    evidence, opinion = np.empty(rooms + 1, np.float32), np.empty(rooms + 1, np.float32)
    spot = spots.score_spots(table, radio.spot_weights, trusted, memory.offset, memory.home_known, evidence)
    network.score_network(radio.hidden, radio.output, trusted, memory.offset, opinion)
    best = -math.inf
    for room in range(rooms):
        evidence[room] = SPOTS_WEIGHT * evidence[room] + NETWORK_WEIGHT * opinion[room]
        best = max(best, evidence[room])
    memory.misfit = spots.misfit(recent, table, spot, memory.offset)
    strangeness = UNKNOWN_SLOPE * (memory.misfit - memory.usual_misfit - UNKNOWN_MARGIN)
    for room in range(rooms):
        evidence[room] -= best + max(strangeness, 0.0)
    evidence[rooms] = min(strangeness, 0.0)

    seconds = max(time - memory.filtered_at, SECOND // 10) / SECOND
    memory.filtered_at = time
    weight = room_filter.novelty(seconds)
    room_filter.plan(seconds, change, chances)
    room_filter.weigh(evidence, weight, change, compared, likelihood)
    room_filter.forward(belief, radio.doors, chances, likelihood)

    # Only walking teaches anything about the watch or the home: one spot's own error would pass for it.
    unknown = belief[STILL, rooms] + belief[MOVING, rooms]
    pace = room_filter.pace(change)
    spots.learn_offset(
        memory, table, spot, trusted, weight * min(change / OFFSET_CHANGE, 1.0) ** 2 * (1 - unknown)
    )
    usual = memory.usual_misfit + (memory.misfit - memory.usual_misfit) * pace * (1 - unknown) / USUAL_SCANS
    memory.usual_misfit = min(max(usual, LEAST_USUAL), MOST_USUAL)
    lost = spots.learn_losses(recent, table, spot, memory.offset, pace * min(seconds, LONGEST_WALK_SECONDS))
    memory.poor_fit = 1.0 if lost > MOST_LOST_SIGNAL else unknown


@step
def _smooth(
    doors: Floats,
    times: NDArray[np.int64],
    chances: Floats,
    likelihoods: Floats,
    beliefs: Floats,
    where: NDArray[np.int8],
) -> None:
    """Give each scan what the rest of its block and the next one show, and date outings from their start."""
    future = np.empty((2, len(doors)), np.float32)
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
                room_filter.backward(future, doors, chances[scan], likelihoods[scan])
        first = following


@step
def _answer(
    memory: Record, belief: Floats, where: int, off_wrist: bool, radio_changed: bool, scores: Floats
) -> tuple[int, float]:
    """A scan's presence and its probability. Writes each room's probability to `scores`."""
    rooms = len(scores)
    odds = np.empty(rooms + 1, np.float64)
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
        odds[place] **= SOFTENING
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


@kernel(nogil=True, error_model="numpy")
def estimate(
    radio: RadioMap,
    window: int,
    state: NDArray[np.uint8],
    readings: ReadingArrays,
    smooth: bool,
    final: int,
    estimates: EstimateArrays,
) -> None:
    """Fill `estimates`, and leave `state` as it is after the first `final` scans."""
    times, series, strangers, off_wrist = readings
    earlier = len(series) - len(times)
    rssi = series[earlier:]
    presence, probability, scores, radio_changed = estimates
    n, m, places = len(times), rssi.shape[1], len(radio.doors)
    beliefs, likelihoods = np.empty((n, 2, places), np.float32), np.empty((n, 2, places), np.float32)
    chances, where = np.empty((n, room_filter.CHANCES), np.float32), np.empty(n, np.int8)

    kept, belief, recent = open_state(state, places)
    current = kept
    for scan in range(n):
        if scan == final:
            current, belief, recent = open_state(state.copy(), places)
        memory, time, known = current[0], times[scan], 0
        if not memory.started:
            memory.started, memory.shown, memory.home_known = True, -1, radio.usually_heard
            memory.scanned_at, memory.filtered_at = time, time - away_and_drift.TROUBLE_TIME
            memory.usual_misfit = LEAST_USUAL
            recent_readings.start(recent)
            room_filter.start(belief)
        for i in range(m):
            known += rssi[scan, i] != NOT_HEARD
        where[scan] = away_and_drift.whereabouts(memory, time, known, strangers[scan], radio.has_neighbours)
        chances[scan, room_filter.RISE] = 0  # no transition: a scan repeated from a cache is no evidence
        if where[scan] == away_and_drift.HOME and not recent_readings.repeats(recent, rssi[scan]):
            last_scans = series[max(earlier + scan + 1 - window, 0) : earlier + scan + 1]
            _filter(radio, memory, recent, belief, time, last_scans, chances[scan], likelihoods[scan])
        if where[scan] == away_and_drift.HOME and memory.misfit > GROSS_MISFIT:
            where[scan] = away_and_drift.LOST
        away_and_drift.check_radio(memory, time, where[scan], off_wrist[scan])
        radio_changed[scan] = memory.radio_changed
        for place in range(places):
            beliefs[scan, STILL, place] = belief[STILL, place]
            beliefs[scan, MOVING, place] = belief[MOVING, place]

    if smooth:
        _smooth(radio.doors, times, chances, likelihoods, beliefs, where)
    for scan in range(n):
        if scan == final and scan > 0:
            current[0].shown = kept[0].shown
        memory = kept[0] if scan < final else current[0]
        presence[scan], probability[scan] = _answer(
            memory, beliefs[scan], where[scan], off_wrist[scan], radio_changed[scan], scores[scan]
        )
