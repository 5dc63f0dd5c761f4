"""Finds the access points of a survey that somebody carried, such as a phone's hotspot. They mark no room.

A fixed access point fades from room to room. A carried one is equally loud wherever it is heard at all.
"""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.away_and_drift import SHORT_LIST

BESIDE_DBM = -60  # a phone in the same room is heard at least this strongly
CLOSE_DBM = -50  # a fixed one that is fainter may well be off the end of a short list next door
IN_HAND_DBM = -44  # a router is as loud only from a metre or two, and so not throughout two rooms
LEVEL_DB = 6  # between its means in different rooms, at most
LEAST_SHARE = 0.2  # of a room's scans, for one that was on during part of its survey
SHARED_SHARE = 0.9  # of a room's scans must hear another access point, or nothing would be left to go by


def find_hotspots(rssi: NDArray[np.int8], labels: NDArray[np.int16]) -> NDArray[np.bool_]:
    """(m,) whether each access point of an (n, m) survey was carried, and can be done without."""
    by_room = [rssi[labels == room] for room in np.unique(labels)]
    shares = np.array([(scans != NOT_HEARD).mean(axis=0) for scans in by_room])
    levels = np.array([_mean_heard(scans) for scans in by_room])
    is_heard = shares > 0
    loudest, faintest = levels.max(axis=0), levels.min(axis=0, where=is_heard, initial=0)
    is_level = (shares.max(axis=0) >= LEAST_SHARE) & (loudest - faintest <= LEVEL_DB)

    longest_list = np.count_nonzero(rssi != NOT_HEARD, axis=1).max()
    least_dbm = CLOSE_DBM if longest_list < min(rssi.shape[1], SHORT_LIST) else BESIDE_DBM
    in_one_room = is_level & (faintest >= least_dbm) & (is_heard.sum(axis=0) == 1)
    # Where several rooms have one of their own, they are beacons, or the rooms are far apart.
    is_exception = np.count_nonzero(is_heard[:, in_one_room].any(axis=1)) == 1
    in_hand = is_level & (faintest >= IN_HAND_DBM) & (is_heard.sum(axis=0) > 1)
    carried: NDArray[np.bool_] = (in_one_room & is_exception | in_hand) & (len(by_room) > 1)
    for scans, heard in zip(by_room, is_heard, strict=True):
        if (scans[:, ~carried] != NOT_HEARD).any(axis=1).mean() < SHARED_SHARE:
            carried &= ~heard
    return carried


def _mean_heard(scans: NDArray[np.int8]) -> NDArray[np.float64]:
    """(m,) dBm, or NOT_HEARD."""
    heard = scans != NOT_HEARD
    count = heard.sum(axis=0)
    return np.where(count, scans.sum(axis=0, where=heard) / count.clip(min=1), NOT_HEARD)
