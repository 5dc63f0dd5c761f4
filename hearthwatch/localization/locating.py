"""A model's estimates for a whole recording: the answers that the stream and the settling job would store."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import Scans
from hearthwatch.errors import InputError
from hearthwatch.localization.healing.stage import MendedSpan, mended
from hearthwatch.localization.method import (
    FRESH_STATE,
    Estimates,
    Model,
    Readings,
    align,
    join,
    settled_until,
)
from hearthwatch.localization.stages import StageStates, estimate_live, estimate_settled

STEP = 8192  # scans given to the model at a time, which bounds its working memory


def locate(
    model: Model,
    chunks: Iterable[Scans],
    settled: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
    on_mended: Callable[[MendedSpan], object] = lambda mended: None,
) -> tuple[NDArray[np.int64], Estimates]:
    """The time and estimate of each scan, in the order given. The model sees the scans in order of time.

    `on_mended` is called at the end if new access points are standing in for the model's.
    """
    readings = _aligned(model, chunks)
    count = len(readings)
    order = np.argsort(readings.times, kind="stable")
    whole = Estimates(
        np.empty(count, np.int16),
        np.empty(count, np.float32),
        np.empty((count, len(model.rooms)), np.float32),
        np.empty(count, np.bool_),
    )
    done, healing = 0, FRESH_STATE
    for rows, part, states in (_settled if settled else _live)(model, readings, order):
        whole.presence[rows] = part.presence[: len(rows)]
        whole.probability[rows] = part.probability[: len(rows)]
        whole.scores[rows] = part.scores[: len(rows)]
        whole.radio_changed[rows] = part.radio_changed[: len(rows)]
        done, healing = done + len(rows), states.healing
        progress(done, count)
    if found := mended(healing):
        on_mended(found)
    return readings.times, whole


def _aligned(model: Model, chunks: Iterable[Scans]) -> Readings:
    parts = [align(chunk, model.access_points) for chunk in chunks]
    if not parts:
        raise InputError("there are no scans to locate")
    return join(parts)


def _live(
    model: Model, readings: Readings, order: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], Estimates, StageStates]]:
    states = StageStates()
    for start in range(0, len(order), STEP):
        rows = order[start : start + STEP]
        estimates, states = estimate_live(model, states, readings[rows])
        yield rows, estimates, states


def _settled(
    model: Model, readings: Readings, order: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], Estimates, StageStates]]:
    """Rows whose answers can no longer change, with estimates that start with theirs."""
    states, start = StageStates(), 0
    for end in range(STEP, len(order) + STEP, STEP):
        rows = order[start:end]
        times = readings.times[rows]
        final = int(np.searchsorted(times, settled_until(int(times[-1]))))
        is_last = end >= len(order)
        if final or is_last:
            estimates, states = estimate_settled(model, states, readings[rows], final)
            yield rows if is_last else rows[:final], estimates, states
            start += final
