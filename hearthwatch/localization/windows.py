"""What both papers' methods do alike: score each scan's window of recent scans, and pick the best room."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.domain.presence import OFF_WRIST, UNKNOWN
from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.errors import InputError
from hearthwatch.localization.method import Estimates, Readings

LONGEST_WINDOW = 200  # scans; it bounds a resident's state, and is twice the longest that either paper tries
LONGEST_GAP = 30 * SECOND  # time enough to change rooms; it parts bursts of scans that are a minute apart

_COUNT_BYTES = 2


@dataclass(frozen=True, slots=True, eq=False)
class WindowedModel(ABC):
    """A `Model` whose state is the scans that the next window needs, then whatever the method adapts."""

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
        earlier_times, earlier_rssi, adapted = self._unpack(state)
        times = np.concatenate([earlier_times, readings.times])
        rssi = np.concatenate([earlier_rssi, readings.rssi])
        lengths = window_lengths(times, self.window)[len(earlier_times) :]
        log_scores, adapted = self.log_scores(adapted, rssi, lengths)
        kept = slice(max(0, len(times) - self.window + 1), None)
        count = len(times[kept]).to_bytes(_COUNT_BYTES)
        estimates = _estimates(log_scores, _hear_nothing(rssi, lengths), readings.off_wrist)
        return estimates, b"".join([count, times[kept].tobytes(), rssi[kept].tobytes(), adapted])

    def settled(self, state: bytes, readings: Readings, final: int) -> tuple[Estimates, bytes]:
        """The same as live estimates: neither paper looks ahead."""
        return self.live(state, readings)[0], self.live(state, readings[:final])[1]

    def _unpack(self, state: bytes) -> tuple[NDArray[np.int64], NDArray[np.int8], bytes]:
        count, columns = int.from_bytes(state[:_COUNT_BYTES]), len(self.access_points)
        rest = state[_COUNT_BYTES:]
        times = np.frombuffer(rest, np.int64, count)
        rssi = np.frombuffer(rest, np.int8, count * columns, times.nbytes).reshape(count, columns)
        return times, rssi, rest[times.nbytes + rssi.nbytes :]


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {value}")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def run_bounds(times: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each run of scans without a long gap begins, and where the last one ends."""
    return np.append(np.flatnonzero(window_lengths(times, 2) == 1), len(times))


def window_lengths(times: NDArray[np.int64], window: int) -> NDArray[np.int64]:
    """(n,) how many scans are in the window that ends at each: `window`, or those since the last long gap."""
    position = np.arange(len(times))
    run_start = position.copy()
    run_start[1:][np.abs(times[1:] - times[:-1]) <= LONGEST_GAP] = 0
    lengths: NDArray[np.int64] = np.minimum(position - np.maximum.accumulate(run_start) + 1, window)
    return lengths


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
