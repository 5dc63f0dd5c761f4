"""Scans to estimates in one compiled call: filter each scan, smooth if asked, then answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker import answers, away_and_drift, one_scan, recent_readings, room_filter
from hearthwatch.localization.tracker.radio_map import RadioMap
from hearthwatch.localization.tracker.room_filter import MOVING, STILL
from hearthwatch.localization.tracker.state import Floats, State, light_step, open_state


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
    presence, probability, scores, radio_changed = estimates
    n, m, places = len(times), series.shape[1], len(radio.doors)
    beliefs, likelihoods = np.empty((n, 2, places), np.float32), np.empty((n, 2, places), np.float32)
    chances, where = np.empty((n, room_filter.CHANCES), np.float32), np.empty(n, np.int8)
    space = one_scan.make_space(radio)

    kept = current = open_state(state, places)
    for scan in range(n):
        if scan == final:
            current = open_state(state.copy(), places)
        memory, time, end = current.memory[0], times[scan], len(series) - n + scan + 1
        if not memory.started:
            _start(current, radio, time)
        last_scans = series[max(end - window, 0) : end]
        known, weakest = _count(last_scans[-1])
        where[scan] = away_and_drift.whereabouts(
            memory, time, known, strangers[scan], m, radio.has_neighbours
        )
        chances[scan, room_filter.RISE] = 0  # no transition: a scan repeated from a cache is no evidence
        if where[scan] == away_and_drift.HOME:
            if not recent_readings.repeats(current.traces, last_scans[-1]):
                limit = one_scan.list_limit(memory, known + strangers[scan], weakest)
                one_scan.take_in(
                    radio, current, time, last_scans, limit, space, chances[scan], likelihoods[scan]
                )
            if one_scan.fits_nowhere(radio, memory):
                where[scan] = away_and_drift.LOST
        away_and_drift.check_radio(memory, time, where[scan], off_wrist[scan])
        radio_changed[scan] = memory.radio_changed
        for place in range(places):
            beliefs[scan, STILL, place] = current.belief[STILL, place]
            beliefs[scan, MOVING, place] = current.belief[MOVING, place]

    if smooth:
        answers.smooth(radio.doors, times, chances, likelihoods, beliefs, where)
    for scan in range(n):
        if scan == final and scan > 0:
            current.memory[0].shown = kept.memory[0].shown
        memory = kept.memory[0] if scan < final else current.memory[0]
        presence[scan], probability[scan] = answers.answer(
            memory,
            beliefs[scan],
            where[scan],
            off_wrist[scan],
            radio_changed[scan],
            space.evidence,
            scores[scan],
        )


@light_step
def _start(state: State, radio: RadioMap, time: int) -> None:
    memory = state.memory[0]
    memory.started, memory.shown, memory.home_known = True, -1, radio.usually_heard
    memory.scanned_at, memory.filtered_at = time, time - away_and_drift.TROUBLE_TIME
    memory.usual_misfit = one_scan.LEAST_USUAL
    recent_readings.start(state.traces)
    room_filter.start(state.belief)


@light_step
def _count(scan: NDArray[np.int8]) -> tuple[int, int]:
    """How many of the model's access points a scan heard, and the dBm of the weakest."""
    known = weakest = 0
    for i in range(len(scan)):
        known += scan[i] != NOT_HEARD
        weakest = min(weakest, scan[i] * (scan[i] != NOT_HEARD))
    return known, weakest
