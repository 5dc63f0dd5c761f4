"""What one new scan of the home does to a resident's state: it is judged, filtered, and learnt from."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.domain.records import Record
from hearthwatch.localization.tracker import likeliest_spot, recent_readings, room_filter, spots
from hearthwatch.localization.tracker.likeliest_spot import Spot
from hearthwatch.localization.tracker.radio_map import RadioMap
from hearthwatch.localization.tracker.room_filter import MOVING, STILL
from hearthwatch.localization.tracker.state import Floats, State, light_step, step

FAINTEST_DBM = -93  # a list with room to spare holds all that is stronger
LIST_MARGIN_DB = 5  # an access point this near the end of a list may well drop off it
NOISY_SCANS, NOISY_MARGIN = 200, 2.0  # a watch's usual change, over this many scans, is not movement

# A home whose scans lie close to its survey is believed sooner than one where they scatter.
EVIDENCE_WEIGHT, PLAIN_NOISE, NOISE_POWER = 1.25, 0.4, 1.25  # the weight at this noise, and how it falls
LEAST_NOISE = 0.1  # added, so that no home is believed without limit
NOISE_PRIOR_SCANS, NOISE_SCANS = 10, 200  # the noise starts as plain, and is averaged over so many

SPARSE_MISFIT = 16.0  # divided by a room's scans, is forgiven: a short survey saw little of each room
LEAST_USUAL, MOST_USUAL = 0.3, 0.5  # limits of the usual misfit; a year's drift brings about 0.4
USUAL_SCANS = 200.0  # over which it is averaged
UNKNOWN_MARGIN = 0.4  # of misfit above the usual, at which `unknown` equals the best room
UNKNOWN_SLOPE = 4.0  # its log-odds for each unit of misfit
GROSS_MISFIT = 1.5  # one such scan is `unknown`, whatever came before

OFFSET_CHANGE = 1.0  # a scan that changed this much counts in full towards the offset
LONGEST_WALK_SECONDS = 60  # that one scan stands for
MOST_LOST_SIGNAL = 0.6  # with more of a spot's signal dead or moved than this, the survey is out of date


class Space(NamedTuple):
    """Arrays that each scan writes afresh, allocated once a call."""

    trusted: NDArray[np.int8]  # (m,) see `recent_readings.follow`
    spot: Spot  # the likeliest
    evidence: Floats  # (r + 1,) each place's log evidence, of which the greatest is 0
    by_access_point: Floats  # (2, m)
    by_spot: Floats  # (3, spots)
    by_place: Floats  # (2, r + 1)


@step
def make_space(radio: RadioMap) -> Space:
    m, places = len(radio.spots), len(radio.doors)
    return Space(
        np.empty(m, np.int8),
        Spot(np.empty(m, np.float32), np.empty(m, np.float32)),
        np.empty(places, np.float32),
        np.empty((2, m), np.float32),
        np.empty((3, radio.spot_weights.size), np.float32),
        np.empty((2, places), np.float32),
    )


@light_step
def list_limit(memory: Record, listed: int, weakest: int) -> float:
    """The dBm, as the survey would have read them, below which a scan says nothing."""
    is_full = listed >= round(memory.home_known + memory.home_strangers)
    return float(weakest - memory.offset if is_full else FAINTEST_DBM)


@light_step
def take_in(
    radio: RadioMap,
    state: State,
    time: int,
    window: NDArray[np.int8],
    limit: float,
    space: Space,
    chances: Floats,
    likelihood: Floats,
) -> None:
    """Take a window's last scan into the state, and write the transition and likelihood that it had."""
    memory = state.memory[0]
    seconds = max(time - memory.filtered_at, SECOND // 10) / SECOND
    memory.filtered_at = time
    raw_change, compared = recent_readings.follow(state.traces, window, space.trusted, space.by_access_point)
    change = raw_change / max(1.0, NOISY_MARGIN * memory.usual_change)
    memory.usual_change += (raw_change - memory.usual_change) / NOISY_SCANS

    _judge(radio, state, limit, space)
    novelty = room_filter.novelty(seconds)
    room_filter.weigh(space.evidence, novelty * _clarity(memory), change, compared, likelihood)
    opening = room_filter.plan(state, seconds, change, chances)
    room_filter.forward(state, radio.doors, opening, chances, likelihood, space.by_place)

    # Only walking teaches anything about the watch or the home: one spot's own error would pass for it.
    spot, pace, unknown = (
        space.spot,
        room_filter.pace(change),
        state.belief[STILL, -1] + state.belief[MOVING, -1],
    )
    walked = pace * min(seconds, LONGEST_WALK_SECONDS)
    recent_readings.count_misses(state.traces, spot.means, spot.chances, limit + LIST_MARGIN_DB)
    recent_readings.count_strays(state.traces, spot.means, memory.offset, walked)
    new_view = novelty * min(change / OFFSET_CHANGE, 1.0) ** 2
    likeliest_spot.learn_offset(memory, spot, space.trusted, new_view * (1 - unknown))
    surprise = _unforgiven(radio, memory) - memory.usual_misfit
    usual = memory.usual_misfit + surprise * pace * (1 - unknown) / USUAL_SCANS
    memory.usual_misfit = min(max(usual, LEAST_USUAL), MOST_USUAL)
    memory.poor_fit = 1.0 if likeliest_spot.lost_share(state.traces, spot) > MOST_LOST_SIGNAL else unknown


@light_step
def fits_nowhere(radio: RadioMap, memory: Record) -> bool:
    """Whether the last scan that was taken in is far from every spot."""
    return _unforgiven(radio, memory) > GROSS_MISFIT


@light_step
def _judge(radio: RadioMap, state: State, limit: float, space: Space) -> None:
    """Write the trusted scan's evidence, its likeliest spot, and its misfit to that."""
    memory, evidence, rooms = state.memory[0], space.evidence, len(radio.spot_weights)
    spots.measure_spots(radio.spots, space.trusted, memory.offset, limit, space.by_spot)
    likeliest = spots.score_rooms(space.by_spot[0], radio.spot_weights, memory.home_known, evidence)
    likeliest_spot.read_spot(radio.spots, likeliest, space.spot)
    memory.misfit = likeliest_spot.misfit(state.traces, space.spot, memory.offset)
    strangeness = UNKNOWN_SLOPE * (_unforgiven(radio, memory) - memory.usual_misfit - UNKNOWN_MARGIN)
    best = -math.inf
    for room in range(rooms):
        best = max(best, evidence[room])
    for room in range(rooms):
        evidence[room] = EVIDENCE_WEIGHT * (evidence[room] - best) - max(strangeness, 0.0)
    evidence[rooms] = min(strangeness, 0.0)


@light_step
def _clarity(memory: Record) -> float:
    """The weight of evidence in this home, from the noise before the last scan, which is then added to it."""
    noise = memory.noise if memory.noise_scans else PLAIN_NOISE
    memory.noise_scans = min(memory.noise_scans + 1, NOISE_SCANS)
    memory.noise = noise + (memory.misfit - noise) / (memory.noise_scans + NOISE_PRIOR_SCANS)
    return float(((PLAIN_NOISE + LEAST_NOISE) / (noise + LEAST_NOISE)) ** NOISE_POWER)


@light_step
def _unforgiven(radio: RadioMap, memory: Record) -> float:
    return float(memory.misfit - SPARSE_MISFIT / radio.scans_a_room)
