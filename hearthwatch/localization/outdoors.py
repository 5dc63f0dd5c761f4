"""A satellite fix with no Wi-Fi about is `away`, whatever the method. Its scan hears `OUTDOORS_KEY`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.access_points import OUTDOORS_DBM, OUTDOORS_KEY
from hearthwatch.domain.presence import AWAY
from hearthwatch.localization.method import Estimates, Readings

_STRANGER = OUTDOORS_KEY << 8 | -OUTDOORS_DBM  # as `Readings.stranger_pool` holds it
_STRANGER_BYTES = np.int64(_STRANGER).tobytes()


def set_outdoors_aside(readings: Readings) -> tuple[Readings, NDArray[np.bool_] | None]:
    """Which scans are outdoors, if any may be. They are given on as off the wrist, from which none learns."""
    if _STRANGER_BYTES not in readings.stranger_pool.tobytes():  # several times as fast as NumPy's search
        return readings, None
    firsts = readings.stranger_pool.take(readings.first_stranger, mode="clip")
    outdoors = (readings.strangers == 1) & (firsts == _STRANGER) & ~readings.off_wrist
    return replace(readings, off_wrist=readings.off_wrist | outdoors), outdoors


def away_where(outdoors: NDArray[np.bool_] | None, estimates: Estimates) -> Estimates:
    if outdoors is None:
        return estimates
    return replace(
        estimates,
        presence=np.where(outdoors, np.int16(AWAY), estimates.presence),
        probability=np.where(outdoors, np.float32(1), estimates.probability),
    )
