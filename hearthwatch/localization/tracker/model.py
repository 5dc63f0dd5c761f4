"""The tracker as a `Model`: a few arrays, and one kernel call for any number of scans."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearthwatch.errors import InputError
from hearthwatch.localization.method import Estimates, Readings
from hearthwatch.localization.model_file import checked
from hearthwatch.localization.tracker.first_release import upgrade_parameters, upgrade_state
from hearthwatch.localization.tracker.kernel import EstimateArrays, ReadingArrays, estimate
from hearthwatch.localization.tracker.radio_map import RadioMap
from hearthwatch.localization.tracker.spots import COLUMNS
from hearthwatch.localization.tracker.state import state_size
from hearthwatch.localization.windows import LONGEST_WINDOW, check_range

MOST_ACCESS_POINTS = 80  # bounds the model and the state, and keeps products over a scan within a float


@dataclass(frozen=True, slots=True)
class Tracker:
    rooms: tuple[str, ...]
    access_points: NDArray[np.int64]
    coordinates: NDArray[np.float64] | None
    radio: RadioMap
    window: int  # S: the scans with which a new one is compared

    @property
    def method(self) -> str:
        return "tracker"

    def parameters(self) -> Mapping[str, NDArray[Any]]:
        values = self.radio._asdict() | {"window": self.window}
        return {name: np.asarray(value) for name, value in values.items()}

    def with_window(self, window: int) -> "Tracker":
        check_range("window", window, 1, LONGEST_WINDOW)
        return replace(self, window=window)

    def live(self, state: bytes, readings: Readings) -> tuple[Estimates, bytes]:
        return self._estimate(state, readings, False, len(readings.times))

    def settled(self, state: bytes, readings: Readings, final: int) -> tuple[Estimates, bytes]:
        return self._estimate(state, readings, True, final)

    def _estimate(
        self, state: bytes, readings: Readings, smooth: bool, final: int
    ) -> tuple[Estimates, bytes]:
        n, m, r = len(readings.times), len(self.access_points), len(self.rooms)
        size = state_size(m, r)
        after = bytearray(state or size)  # a fresh state is all zeros
        if len(after) != size:
            after = upgrade_state(state, m, r)
        if readings.rssi.shape != (n, m):  # the kernel checks no bounds
            raise ValueError("the readings belong to another model")
        given = ReadingArrays(
            _plain(readings.times),
            readings.series(),
            _plain(readings.strangers),
            _plain(readings.off_wrist),
        )
        found = EstimateArrays(
            np.empty(n, np.int16),
            np.empty(n, np.float32),
            np.empty((n, r), np.float32),
            np.empty(n, np.bool_),
        )
        estimate(self.radio, self.window, np.frombuffer(after, np.uint8), given, smooth, final, found)
        return Estimates(*found), bytes(after) if final and n else state


def restore(
    rooms: tuple[str, ...],
    access_points: NDArray[np.int64],
    coordinates: NDArray[np.float64] | None,
    parameters: Mapping[str, NDArray[Any]],
) -> Tracker:
    m, r = len(access_points), len(rooms)
    parameters = upgrade_parameters(parameters)
    weights = checked(parameters, "spot_weights", np.float32, r, None)
    usually_heard = float(checked(parameters, "usually_heard", np.float64))
    window = int(checked(parameters, "window", np.int64))
    check_range("window", window, 1, LONGEST_WINDOW)
    if not weights.size or m > MOST_ACCESS_POINTS:
        raise InputError("it has no spots, or too many access points")
    radio = RadioMap(
        checked(parameters, "spots", np.int8, m, COLUMNS, weights.size),
        weights,
        checked(parameters, "doors", np.float32, r + 1, r + 1),
        usually_heard,
        bool(checked(parameters, "has_neighbours", np.bool_)),
        float(checked(parameters, "scans_a_room", np.float64)),
    )
    return Tracker(rooms, access_points, coordinates, radio, window)


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    """Contiguous and writable: numba would compile the whole kernel again for any other kind of array."""
    return array if array.flags.carray else array.copy()
