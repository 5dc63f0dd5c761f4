"""A simulated watch: when it scans, what it says of itself, and how it uploads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, SECOND, to_datetime, to_millis
from hearthwatch.domain.access_points import access_point_name
from hearthwatch.domain.presence import AWAY, OFF_WRIST
from hearthwatch.domain.scans import NOT_HEARD, Scans
from hearthwatch.domain.stays import Stays
from hearthwatch.domain.timezones import time_zone
from hearthwatch.errors import InputError
from hearthwatch.files.writing import iso_times
from hearthwatch.simulator.homes import SPOTS, Home
from hearthwatch.simulator.radio import draw_scans

STEP = 4096  # scans spelled at a time


@dataclass(frozen=True, slots=True)
class Watch:
    """By default the first paper's: five scans a second apart, once a minute."""

    burst: int = 5  # scans
    spacing: int = SECOND  # between the scans of a burst
    period: int = MINUTE  # from one burst to the next
    offset_db: float = 0  # from the watch that made the survey
    charging_hours: tuple[time, time] | None = None  # each day, in the bedroom
    timezone: str = "UTC"  # of those hours
    says_charging: bool = True
    uploads_away: bool = True  # if not, it sends an outing's scans on its return
    battery: float | None = None  # what it reports, from 0 to 1

    def __post_init__(self) -> None:
        if self.burst < 1 or self.spacing < 1 or (self.burst - 1) * self.spacing >= self.period:
            raise InputError("a simulated watch needs a burst of one or more scans that fits in its period")


USUAL_WATCH = Watch()


def simulate_scans(home: Home, stays: Stays, watch: Watch = USUAL_WATCH, seed: int = 0) -> Scans:
    """What the watch hears during any stays whose presences index `home.rooms`. A gap has no scans."""
    first, last = (stays.start[0], stays.end[-1]) if len(stays) else (0, 0)
    bursts = np.arange(first // watch.period * watch.period, last, watch.period, dtype=np.int64)
    times = (bursts[:, None] + watch.spacing * np.arange(watch.burst)).ravel()
    times = times[_during(stays.start, stays.end, times)]
    rng = np.random.default_rng([seed, 4])
    spots = rng.integers(SPOTS, size=len(stays))[_stay_at(stays, times)]
    presence = np.where(_charging(watch, times), np.int16(OFF_WRIST), presence_at(stays, times))
    scans = draw_scans(home, times, presence, spots, rng, watch.offset_db)
    return replace(scans, off_wrist=(presence == OFF_WRIST) & watch.says_charging)


def presence_at(stays: Stays, times: NDArray[np.int64]) -> NDArray[np.int16]:
    """Where the resident was at each time, which must lie within a stay."""
    return stays.presence[_stay_at(stays, times)]


def simulate_uploads(
    scans: Scans, stays: Stays | None = None, watch: Watch = USUAL_WATCH, scans_per_upload: int | None = None
) -> Iterator[tuple[int, bytes]]:
    """When each upload is sent, and its body for `POST /v1/scans`. By default each holds one burst.

    A watch that cannot upload while away needs `stays`. What it holds at their end is never sent.
    """
    if scans_per_upload:
        starts = np.arange(0, len(scans), scans_per_upload)
    else:
        starts = np.flatnonzero(np.diff(scans.times // watch.period, prepend=-np.inf))
    bounds = np.append(starts, len(scans))
    sent = scans.times[bounds[1:] - 1] + SECOND
    if stays is not None and not watch.uploads_away:
        away = _stay_at(stays, sent)
        held = _during(stays.start, stays.end, sent) & (stays.presence[away] == AWAY)
        sent = np.where(held, stays.end[away], sent)[~held | (away < len(stays) - 1)]
    spelled = _spelled(scans, watch)
    for when, (start, end) in zip(sent.tolist(), pairwise(bounds.tolist()), strict=False):
        yield when, f'{{"scans":[{",".join([next(spelled) for _ in range(start, end)])}]}}'.encode()


def _spelled(scans: Scans, watch: Watch) -> Iterator[str]:
    """Each scan as JSON, joined from a table of every reading that it could hold."""
    names = map(access_point_name, scans.access_points.tolist())
    table = np.array(
        [["", *(f',"{name}":{dbm}' for dbm in range(NOT_HEARD + 1, 0))] for name in names], object
    )
    table = table.reshape(-1, -NOT_HEARD)  # each row is indexed from its end, by dBm
    battery = "" if watch.battery is None else f',"battery":{watch.battery}'
    status = (battery + ',"charging":false' * watch.says_charging, battery + ',"charging":true')
    for start in range(0, len(scans), STEP):
        part = scans[start : start + STEP]
        readings = table[np.arange(len(table)), part.rssi].tolist()
        for when, rssi, off in zip(iso_times(part.times), readings, part.off_wrist.tolist(), strict=True):
            yield f'{{"time":"{when}","rssi":{{{"".join(rssi)[1:]}}}{status[off]}}}'


def _stay_at(stays: Stays, times: NDArray[np.int64]) -> NDArray[np.intp]:
    return np.searchsorted(stays.start, times, side="right") - 1


def _during(
    starts: NDArray[np.int64], ends: NDArray[np.int64], times: NDArray[np.int64]
) -> NDArray[np.bool_]:
    return np.asarray(
        np.searchsorted(starts, times, side="right") > np.searchsorted(ends, times, side="right")
    )


def _charging(watch: Watch, times: NDArray[np.int64]) -> NDArray[np.bool_]:
    if watch.charging_hours is None or not len(times):
        return np.zeros(len(times), np.bool_)
    zone, (start, end) = time_zone(watch.timezone), watch.charging_hours
    first, last = to_datetime(times[0]).date(), to_datetime(times[-1]).date()
    days = [first + timedelta(days=day) for day in range(-2, (last - first).days + 2)]  # in any zone
    starts = [to_millis(datetime.combine(day, start, zone)) for day in days]
    ends = [to_millis(datetime.combine(day + timedelta(days=end < start), end, zone)) for day in days]
    return _during(np.array(starts), np.array(ends), times)
