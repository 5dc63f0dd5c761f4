"""A simulated care watch: from a resident's stays to what it would send, and when. It does no I/O.

It lists only the strongest networks, reports each minute only while it is moved, sends bare heartbeats
otherwise, and stores its reports while the mobile network is lost. How often people move in each room is our
own guess.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import DAY, MINUTE, SECOND, to_datetime
from hearthwatch.domain.access_points import access_point_name
from hearthwatch.domain.positions import Position
from hearthwatch.domain.presence import AWAY, OFF_WRIST, RoomKind
from hearthwatch.domain.scans import NOT_HEARD, Scans
from hearthwatch.domain.stays import Stays
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.protocols.messages import Scan
from hearthwatch.protocols.report_reader import ReportReader
from hearthwatch.simulator.homes import Home
from hearthwatch.simulator.radio import draw_scans
from hearthwatch.simulator.watches import Watch, presence_at, simulate_scans

# The chance of moving in any minute, beyond the first two of a stay.
RESTLESSNESS = {
    RoomKind.BEDROOM: 0.02,
    RoomKind.LIVING: 0.1,
    RoomKind.BATHROOM: 0.4,
    RoomKind.KITCHEN: 0.6,
    RoomKind.OTHER: 0.3,
}
RESTLESSNESS_OUTSIDE = 0.7
ARRIVING = 2 * MINUTE
STEPS_A_WALK = 25  # from one room to the next, or in a minute outside; fidgeting counts none
BATTERY_A_MINUTE = (-0.0005, 0.01)  # of full: worn, and on the charger
OFFLINE_MINUTES = (2, 20)
PARK = Position(51.50731, -0.16569)  # where every simulated resident goes out to


@dataclass(frozen=True, slots=True)
class CareWatch:
    networks: int = 5
    heartbeat: int = 3 * MINUTE
    offline_spells_a_day: float = 1
    charging_hours: tuple[time, time] | None = None  # each day; without them it never runs down
    timezone: str = "UTC"  # of those hours


USUAL_CARE_WATCH = CareWatch()


class Sent(NamedTuple):
    at: int
    report: DeviceReport


@dataclass(frozen=True, slots=True, eq=False)
class CareWatchLife:
    """What one watch goes through, for each of n minutes. A gap in the stays has none."""

    watch: CareWatch
    home: Home
    scans: Scans
    presence: NDArray[np.int16]  # (n,) off the wrist while it charges
    moving: NDArray[np.bool_]  # (n,)
    online: NDArray[np.bool_]  # (n,)
    steps: NDArray[np.int64]  # (n,) since midnight, UTC
    battery: NDArray[np.float64]  # (n,)

    def is_online(self, now: int) -> bool:
        minute = self._minute(now)
        return minute >= 0 and now - self.scans.times.item(minute) < MINUTE and bool(self.online[minute])

    def unasked(self, start: int, end: int) -> list[Sent]:
        """All that it sends by itself from `start` until `end`, in order."""
        times, sent = self.scans.times, []
        for minute in range(*np.searchsorted(times, [start, end]).tolist()):
            if not self.online[minute]:
                continue
            at, first_stored = times.item(minute), minute
            while first_stored and not self.online[first_stored - 1]:
                first_stored -= 1
            if first_stored < minute or at % self.watch.heartbeat < MINUTE:
                sent.append(Sent(at, self.heartbeat(at)))
            for each in range(first_stored, minute + 1):
                if self.moving[each]:
                    report = self._report(each, times.item(each), self.scans[each : each + 1])
                    sent.append(Sent(at, replace(report, stored=each < minute)))
        return sent

    def heartbeat(self, now: int) -> DeviceReport:
        minute = self._minute(now)
        return DeviceReport(battery=round(self.battery.item(minute), 2), steps=self.steps.item(minute))

    def asked(self, now: int) -> DeviceReport:
        """The report that it makes when asked for one, or with an alarm."""
        minute, rng = self._minute(now), np.random.default_rng(now)
        scan = draw_scans(
            self.home, np.array([now]), self.presence[minute : minute + 1], np.zeros(1, np.int64), rng
        )
        return self._report(minute, now // SECOND * SECOND, scan)

    def _minute(self, now: int) -> int:
        return int(np.searchsorted(self.scans.times, now, side="right")) - 1

    def _report(self, minute: int, time: int, scan: Scans) -> DeviceReport:
        levels = strongest_only(scan, self.watch.networks).rssi[0].tolist()
        heard = zip(scan.access_points.tolist(), levels, strict=True)
        rssi = {access_point_name(key): dbm for key, dbm in heard if dbm != NOT_HEARD}
        position = PARK if self.presence[minute] == AWAY else None
        return replace(self.heartbeat(self.scans.times.item(minute)), time=time, rssi=rssi, position=position)


def simulate_care_watch(
    home: Home,
    stays: Stays,
    watch: CareWatch = USUAL_CARE_WATCH,
    motionless: Iterable[tuple[int, int]] = (),
    seed: int = 0,
) -> CareWatchLife:
    """`motionless` are the starts and ends of times in which the resident cannot move, as after a fall."""
    rng = np.random.default_rng([seed, 5])
    each_minute = Watch(burst=1, charging_hours=watch.charging_hours, timezone=watch.timezone)
    scans = simulate_scans(home, stays, each_minute, seed)
    times = scans.times
    presence = np.where(scans.off_wrist, np.int16(OFF_WRIST), presence_at(stays, times))
    stay_began = stays.start[np.searchsorted(stays.start, times, side="right") - 1]
    put_on = np.append(False, (presence[:-1] == OFF_WRIST) & (presence[1:] != OFF_WRIST))
    arriving = (times - stay_began < ARRIVING) | put_on

    chances = np.array([*(RESTLESSNESS[kind] for kind in home.kinds), 0, 0, 0])
    chances[AWAY] = RESTLESSNESS_OUTSIDE
    moving = (arriving | (rng.random(len(times)) < chances[presence])) & (presence != OFF_WRIST)
    for start, end in motionless:
        moving &= (times < start + ARRIVING) | (times >= end)
    walked = np.cumsum(STEPS_A_WALK * (moving & (arriving | (presence == AWAY))))
    steps = walked - np.append(0, walked)[np.searchsorted(times, times // DAY * DAY)]

    online = np.ones(len(times), np.bool_)
    for lost in np.flatnonzero(rng.random(len(times)) < watch.offline_spells_a_day * MINUTE / DAY):
        online[lost : lost + rng.integers(*OFFLINE_MINUTES)] = False
    battery = _battery(presence == OFF_WRIST) if watch.charging_hours else np.full(len(times), 0.8)
    return CareWatchLife(watch, home, scans, presence, moving, online, steps, battery)


def strongest_only(scans: Scans, networks: int) -> Scans:
    """The scans as a watch that lists only so many networks gives them."""
    rank = np.argsort(np.argsort(-scans.rssi.astype(np.int16), axis=1, kind="stable"), axis=1)
    return replace(scans, rssi=np.where(rank < networks, scans.rssi, np.int8(NOT_HEARD)))


def as_received(sent: Iterable[Sent], reader: ReportReader | None = None) -> list[Scan]:
    """The entries that a gateway makes of these."""
    reader = reader or ReportReader(watch_id=0)
    return [reading.entry for at, report in sent for reading in reader.read([report], at)]


def frame_content(report: DeviceReport) -> bytes:
    """The report as a watch spells it."""
    battery, steps = round(100 * (report.battery or 0)), report.steps or 0
    if report.time is None:
        return b"LK,%d,0,%d" % (steps, battery)
    word = "AL_LTE" if report.alarm else "UD2" if report.stored else "UD_LTE"
    status = sum(1 << int(code) for code in report.codes)
    networks = [
        f"Simulated [{number}],{name},{dbm}" for number, (name, dbm) in enumerate((report.rssi or {}).items())
    ]
    fields: Sequence[object] = (
        *(word, f"{to_datetime(report.time):%d%m%y,%H%M%S}", _place(report.position), "0.00,0.0,0.0,0,80"),
        *(battery, steps, 0, f"{status:08X}", "1,1,001,01,100,1000,130", len(networks), *networks, "0.0"),
    )
    return ",".join(map(str, fields)).encode()


def _place(position: Position | None) -> str:
    if position is None:
        return "V,0.0,N,0.0,E"
    north, east = position
    return f"A,{abs(north):.6f},{'NS'[north < 0]},{abs(east):.6f},{'EW'[east < 0]}"


def _battery(charging: NDArray[np.bool_]) -> NDArray[np.float64]:
    levels, level = np.empty(len(charging)), 0.8
    for minute, is_charging in enumerate(charging.tolist()):
        levels[minute] = level = min(1, max(0.01, level + BATTERY_A_MINUTE[is_charging]))
    return levels
