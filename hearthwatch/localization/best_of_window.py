"""What both papers' methods do alike: score each scan's window alone, and pick the best room."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.presence import OFF_WRIST, UNKNOWN
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.method import Estimates, Readings
from hearthwatch.localization.windows import window_lengths


@dataclass(frozen=True, slots=True, eq=False)
class WindowedModel(ABC):
    """A `Model` that knows nothing of the past but the window, and whatever its method adapts."""

    rooms: tuple[str, ...]
    access_points: NDArray[np.int64]
    coordinates: NDArray[np.float64] | None

    @property
    @abstractmethod
    def window(self) -> int:
        """The most scans behind one estimate."""

    @abstractmethod
    def log_scores(
        self, adapted: bytes, rssi: NDArray[np.int8], lengths: NDArray[np.int64]
    ) -> tuple[NDArray[np.float32], bytes]:
        """(n, r) scores of the windows of (n,) `lengths` that end at the last n scans, and what adapted."""

    def live(self, state: bytes, readings: Readings) -> tuple[Estimates, bytes]:
        times, rssi = readings.series_times(), readings.series()
        lengths = window_lengths(times, self.window)[len(times) - len(readings) :]
        log_scores, state = self.log_scores(state, rssi, lengths)
        return _estimates(log_scores, _hear_nothing(rssi, lengths), readings.off_wrist), state

    def settled(self, state: bytes, readings: Readings, final: int) -> tuple[Estimates, bytes]:
        """The same as live estimates: neither paper looks ahead."""
        before_cut = replace(readings[:final], earlier=readings.earlier)
        return self.live(state, readings)[0], self.live(state, before_cut)[1]


def _hear_nothing(rssi: NDArray[np.int8], lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    position = np.arange(len(rssi))
    last_heard = np.maximum.accumulate(np.where(rssi.max(axis=1) > NOT_HEARD, position, -1))
    return (position - last_heard)[len(rssi) - len(lengths) :] >= lengths


def _estimates(
    log_scores: NDArray[np.float32], silent: NDArray[np.bool_], off_wrist: NDArray[np.bool_]
) -> Estimates:
    rows, best = np.arange(len(log_scores)), log_scores.argmax(axis=1)
    scores = np.exp(log_scores - log_scores[rows, best, None])
    scores /= scores.sum(axis=1, keepdims=True)
    presence, probability = best.astype(np.int16), scores[rows, best]
    presence[silent] = UNKNOWN
    presence[off_wrist] = OFF_WRIST
    probability[presence < 0] = 1
    return Estimates(presence, probability, scores, np.zeros(len(scores), np.bool_))
