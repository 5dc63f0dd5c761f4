"""Finds where a survey that nobody ended left its room, from the rest of the home's survey."""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.localization.feedback import ADVISED_SCANS, FEWEST_SCANS

SURE_TIME = MINUTE  # whoever began a room's first survey stayed at least this long
MOST_SCANS = 2 * ADVISED_SCANS  # beyond these, the watch only lies in one spot
COMPARED_PER_ROOM = 200
FAINTEST_DBM = -95  # stands for an access point that was not heard
STRETCH, STRAYS = 10, 7  # the watch has left where so many of a stretch of scans are like another place


def scans_in_room(survey: Survey, run: NDArray[np.intp]) -> int:
    """How many of the `run`, which are one room's rows in order of time, came before the watch left it.

    A scan strays if the sure scan most like it is of another room, or heard mostly other access points.
    """
    run, all_rows = run[:MOST_SCANS], run
    if not len(run):
        return 0
    room, times = survey.labels[run[0]], survey.scans.times
    sure = np.ones(len(times), np.bool_)
    sure[all_rows] = False
    opening = 0
    if np.count_nonzero(survey.labels[sure] == room) < FEWEST_SCANS:
        opening = max(FEWEST_SCANS, int(np.searchsorted(times[run], times[run[0]] + SURE_TIME)))
        sure[run[:opening]] = True
    each_room = (np.flatnonzero(sure & (survey.labels == label)) for label in range(len(survey.rooms)))
    compared = np.concatenate([rows[:: len(rows) // COMPARED_PER_ROOM + 1] for rows in each_room])

    doubted, known = survey.scans.rssi[run[opening:]], survey.scans.rssi[compared]
    nearest = _nearest(doubted, known)
    heard = known[nearest] != NOT_HEARD
    unlike = 2 * (heard & (doubted != NOT_HEARD)).sum(axis=1) < heard.sum(axis=1)
    strays = (survey.labels[compared[nearest]] != room) | unlike
    for first in np.flatnonzero(strays).tolist():
        if strays[first : first + STRETCH].sum() >= STRAYS:
            return opening + int(first)
    return len(run)


def _nearest(scans: NDArray[np.int8], others: NDArray[np.int8]) -> NDArray[np.intp]:
    """For each of (n, m) scans, the row of (k, m) others that is nearest in dBm."""
    ours, theirs = (np.maximum(each, FAINTEST_DBM).astype(np.float64) for each in (scans, others))
    return np.asarray(((theirs**2).sum(axis=1) - 2 * ours @ theirs.T).argmin(axis=1))
