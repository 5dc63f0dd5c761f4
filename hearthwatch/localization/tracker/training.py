"""A survey to a tracker. The same survey and options give the same model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.tracker.hotspots import find_hotspots
from hearthwatch.localization.tracker.model import MOST_ACCESS_POINTS, Tracker
from hearthwatch.localization.tracker.radio_map import RadioMap
from hearthwatch.localization.tracker.recent_readings import trusted_readings
from hearthwatch.localization.tracker.room_filter import fit_doors
from hearthwatch.localization.tracker.spots import fit_spots
from hearthwatch.localization.windows import LONGEST_WINDOW, check_range

LEAST_SHARE = 0.05  # an access point is kept if some room hears it in this share of scans
LEAST_HEARINGS = 2  # and more than once
OWN_DBM = -60  # a walk through every room passes each of the home's own routers at least this closely
LEAST_NEIGHBOURS = 2  # in a usual scan

_OPTION_RANGES = {
    "window": (1, LONGEST_WINDOW),
    "spots": (1, 64),
    "seed": (0, 2**63),
}


@dataclass(frozen=True, slots=True)
class Options:
    window: int = 5  # S
    spots: int = 8  # in a room, at most
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (least, most) in _OPTION_RANGES.items():
            check_range(name, getattr(self, name), least, most)


def train(survey: Survey, options: Options) -> Tracker:
    random, labels, rooms = np.random.default_rng(options.seed), survey.labels, len(survey.rooms)
    kept = _useful_access_points(survey)
    kept = kept[~find_hotspots(survey.scans.rssi[:, kept], labels)]
    rssi = survey.scans.rssi[:, kept]
    listed = np.count_nonzero(survey.scans.rssi != NOT_HEARD, axis=1)
    trusted = trusted_readings(rssi, options.window)
    radio = RadioMap(
        *fit_spots(trusted, listed >= round(listed.mean()), labels, options.spots, random),
        fit_doors(survey.scans.times, labels, rooms),
        float(np.count_nonzero(rssi != NOT_HEARD) / len(rssi)),
        _has_neighbours(rssi),
        float(np.median(np.bincount(labels))),
    )
    return Tracker(survey.rooms, survey.scans.access_points[kept], survey.coordinates, radio, options.window)


def _has_neighbours(rssi: NDArray[np.int8]) -> bool:
    distant = np.percentile(rssi, 98, axis=0) < OWN_DBM
    return bool(np.count_nonzero(rssi[:, distant] != NOT_HEARD) >= LEAST_NEIGHBOURS * len(rssi))


def _useful_access_points(survey: Survey) -> NDArray[np.intp]:
    """The columns, ascending, of the access points that some room hears most reliably."""
    best = np.zeros(len(survey.scans.access_points))
    for room in range(len(survey.rooms)):
        rssi = survey.scans.rssi[survey.labels == room]
        hearings = np.count_nonzero(rssi != NOT_HEARD, axis=0)
        best = np.maximum(best, np.where(hearings >= LEAST_HEARINGS, hearings / len(rssi), 0))
    kept = np.argsort(-best, kind="stable")[:MOST_ACCESS_POINTS]
    kept = kept[best[kept] >= LEAST_SHARE]
    if not len(kept):
        raise InputError(
            "no access point was heard regularly in any room: the scanner may be hiding their names"
        )
    return np.sort(kept)
