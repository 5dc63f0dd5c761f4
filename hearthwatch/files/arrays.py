"""Scans and surveys from plain arrays, under the same rules as files."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearthwatch.clock import SECOND
from hearthwatch.domain.access_points import access_point_keys
from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey, tabulate
from hearthwatch.errors import InputError
from hearthwatch.files.cells import surveyed_room
from hearthwatch.files.readings import report_impossible
from hearthwatch.files.scans import place_name, survey_of

_Scalar = TypeVar("_Scalar", bound=np.generic)


def scans_from_arrays(
    rssi: ArrayLike,
    times: ArrayLike | None = None,
    access_points: Sequence[str] | None = None,
    off_wrist: ArrayLike | None = None,
) -> Scans:
    """n scans from (n, m) dBm, in which NaN, -100, 100 and NOT_HEARD mean not heard.

    `times` are datetime64 or whole milliseconds since 1970, and by default a second apart. `access_points`
    name the columns, by default ap1, ap2 and so on. A column that is never heard is left out.
    """
    dbm = _numbers("rssi", rssi)
    if dbm.ndim != 2 or not dbm.size:
        raise InputError(
            f"rssi needs a row for each scan and a column for each access point, not {dbm.shape}"
        )
    count, columns = dbm.shape
    names = [f"ap{column + 1}" for column in range(columns)] if access_points is None else access_points
    keys = _shaped("access_points", access_point_keys(names), columns)
    heard = ~np.isnan(dbm) & (dbm != NOT_HEARD)
    known, table, impossible = tabulate(heard.sum(axis=1), keys[heard.nonzero()[1]], dbm[heard])
    if impossible and not len(known):
        raise InputError("rssi holds no reading in dBm, such as -61")
    report_impossible("rssi", impossible)
    off = np.zeros(count, np.bool_) if off_wrist is None else np.array(off_wrist, np.bool_)
    when = np.arange(count) * SECOND if times is None else _millis(np.asarray(times))
    return Scans(_shaped("times", when, count), known, table, _shaped("off_wrist", off, count))


def survey_from_arrays(
    scans: Scans,
    rooms: Sequence[object] | NDArray[np.generic] | None = None,
    positions: ArrayLike | None = None,
) -> Survey:
    """A survey from each scan's room, its (n, 2) position in metres, or both."""
    points = None
    if positions is not None:
        metres = _shaped("positions", _numbers("positions", positions), len(scans), 2)
        if not np.isfinite(metres).all():
            raise InputError("every position must be two finite numbers")
        points = [(x, y) for x, y in metres.tolist()]
    if rooms is not None:
        typed = _shaped("rooms", np.asarray(rooms, np.str_), len(scans)).tolist()
        try:
            places = [surveyed_room(room) for room in typed]
        except ValueError as error:
            raise InputError(f"rooms: {error}") from None
    elif points:
        places = [place_name(point) for point in points]
    else:
        raise InputError("a survey needs rooms or positions")
    return survey_of(scans, places, points)


def _numbers(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None


def _millis(times: NDArray[np.generic]) -> NDArray[np.int64]:
    if times.dtype.kind == "M" and not np.isnat(times).any():
        return times.astype("datetime64[ms]").astype(np.int64)
    if times.dtype.kind not in "iu":
        raise InputError("times must be datetime64 with no NaT, or whole milliseconds since 1970")
    return times.astype(np.int64)


def _shaped(name: str, array: NDArray[_Scalar], *shape: int) -> NDArray[_Scalar]:
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    return array
