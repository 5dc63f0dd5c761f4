"""Whether the access points that are left can still tell the rooms apart."""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.healing.matching import likely_spots
from hearthwatch.localization.tracker.radio_map import RadioMap
from hearthwatch.localization.tracker.spots import CHANCE, MEAN

SILENT_DBM = -92  # a signal this faint is as good as none
JITTER_DB = 4.5  # of the readings behind one estimate, about their spot's
CLEAR_DBM = -75  # a body or a blanket does not hide a signal this strong
SURE_SCANS = 3  # of a sample, that should more likely than not have heard an access point clearly
MOST_ADDED_CONFUSION = 0.15  # of a room's time


def is_harmful(
    radio: RadioMap, rssi: NDArray[np.int8], vanished: NDArray[np.bool_], missing: NDArray[np.bool_]
) -> bool:
    """Whether rooms are lost with the `missing`: those of the (m,) `vanished` that nothing has replaced.

    Each counts only if the (n, m) sample proves it gone, and not just out of earshot of a favourite chair.
    """
    used = radio.spot_weights.ravel() > 0
    clear = (radio.spots[:, MEAN, used] >= CLEAR_DBM) * radio.spots[:, CHANCE, used] / 100
    missed = (likely_spots(radio, rssi, ~vanished) @ clear.T > 0.5) & (rssi == NOT_HEARD)
    return _added_confusion(radio, missing & (missed.sum(axis=0) >= SURE_SCANS)) > MOST_ADDED_CONFUSION


def _added_confusion(radio: RadioMap, missing: NDArray[np.bool_]) -> float:
    """How much more of a room's time would be given to other rooms without these (m,) access points."""
    rooms, spots_a_room = radio.spot_weights.shape
    used = np.flatnonzero(radio.spot_weights)
    weights, room = radio.spot_weights.ravel()[used], used // spots_a_room
    levels = (
        (radio.spots[:, MEAN, used] - np.float64(SILENT_DBM)).clip(min=0) * radio.spots[:, CHANCE, used] / 100
    )

    def confusion(levels: NDArray[np.float64]) -> float:
        squares = (levels**2).sum(axis=0)
        likeness = weights * np.exp((2 * levels.T @ levels - squares - squares[:, None]) / (2 * JITTER_DB**2))
        return float(
            weights @ ((likeness * (room != room[:, None])).sum(axis=1) / likeness.sum(axis=1)) / rooms
        )

    return confusion(levels[~missing]) - confusion(levels)
