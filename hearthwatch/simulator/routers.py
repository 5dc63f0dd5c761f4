"""Writes a change of routers into any recording."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearthwatch.domain.scans import NOT_HEARD, STRONGEST_DBM, Scans

_FAINTEST_DBM = -99


def switched_off(scans: Scans, keys: NDArray[np.int64], during: NDArray[np.bool_]) -> Scans:
    """The scans without those access points, in the (n,) scans `during`."""
    silent = during[:, None] & np.isin(scans.access_points, keys)
    return Scans(
        scans.times, scans.access_points, np.where(silent, np.int8(NOT_HEARD), scans.rssi), scans.off_wrist
    )


def switched_on(
    scans: Scans, rssi: NDArray[np.int8], during: NDArray[np.bool_], gains_db: ArrayLike = 0
) -> Scans:
    """The scans with c new access points, which read as (n, c) `rssi` plus their gains `during` some."""
    louder = (rssi + np.asarray(gains_db, np.int16)).clip(_FAINTEST_DBM, STRONGEST_DBM)
    added = np.where(during[:, None] & (rssi != NOT_HEARD), louder, NOT_HEARD).astype(np.int8)
    keys = scans.access_points[-1] + 1 + np.arange(added.shape[1])
    return Scans(
        scans.times, np.r_[scans.access_points, keys], np.hstack([scans.rssi, added]), scans.off_wrist
    )


def with_new_routers(
    scans: Scans, keys: NDArray[np.int64], gains_db: ArrayLike, off_at: int, on_at: int
) -> Scans:
    """Those access points go off for good, and as many new ones come on in their places."""
    old = scans.rssi[:, np.searchsorted(scans.access_points, keys)]
    return switched_on(switched_off(scans, keys, scans.times >= off_at), old, scans.times >= on_at, gains_db)
