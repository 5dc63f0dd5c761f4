"""The arrays of a trained tracker."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.localization.tracker.state import Floats


class RadioMap(NamedTuple):
    """What a survey taught of a home's m access points and r rooms."""

    spots: NDArray[np.int8]  # (m, COLUMNS, r × spots a room)
    spot_weights: Floats  # (r, spots a room)
    doors: Floats  # (r + 1, r + 1)
    usually_heard: float  # access points in a scan of the survey
    has_neighbours: bool  # some of those are not the home's own
    scans_a_room: float  # in the survey, the median
