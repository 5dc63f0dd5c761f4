"""The window: a resident's last S scans, which make an S-length sequence for each access point.

It is a stage ahead of every method, so no method keeps scans of its own, and it does not matter how the
stream was cut into uploads.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.errors import InputError
from hearthwatch.localization.method import EarlierScans, Model, Readings

USUAL_WINDOW = 5  # scans, for a model that has no `window` of its own
LONGEST_WINDOW = 200  # scans; it bounds a resident's state, and is twice the longest that either paper tries
LONGEST_GAP = 30 * SECOND  # time enough to change rooms; it parts bursts of scans that are a minute apart

_TIME_BYTES = 8


def slide_window(model: Model, state: bytes, readings: Readings, final: int) -> tuple[Readings, bytes]:
    """The readings with the S - 1 scans that came before them, and the state after the first `final`.

    A state is those scans' times and then their readings. A fresh one is empty.
    """
    columns = readings.rssi.shape[1]
    held = len(state) // (_TIME_BYTES + columns)
    earlier = EarlierScans(state[: held * _TIME_BYTES], state[held * _TIME_BYTES :])
    kept = min(held + final, getattr(model, "window", USUAL_WINDOW) - 1)
    rows = slice(held + final - kept, held + final)
    times, rssi = earlier.times + readings.times.tobytes(), earlier.rssi + readings.rssi.tobytes()
    return (
        Readings(
            readings.times,
            readings.rssi,
            readings.strangers,
            readings.off_wrist,
            readings.first_stranger,
            readings.stranger_pool,
            earlier,
        ),
        times[rows.start * _TIME_BYTES : rows.stop * _TIME_BYTES]
        + rssi[rows.start * columns : rows.stop * columns],
    )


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
