"""From one care watch's reports to the entries and alarms that the rest of Hearthwatch knows."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from hearthwatch.clock import MINUTE, SECOND, to_datetime
from hearthwatch.domain.access_points import OUTDOORS_DBM, OUTDOORS_KEY, access_point_name
from hearthwatch.domain.alarms import BUTTON_CODES, FALL_CODES, Alarm, Codes
from hearthwatch.domain.positions import Fix, Position
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.protocols.messages import Scan

ON_TIME = 30 * SECOND  # a report takes no longer to arrive, unless it was held up
RESENT_WITHIN = 10 * MINUTE  # an unanswered alarm is sent once more, perhaps after reconnecting
ASKED_BURST = 4 * MINUTE  # for so long after an alarm or a request, a watch reports even if it lies still
SAME_PLACE_METRES = 100  # a fix through a window wanders less

OUTDOORS = {access_point_name(OUTDOORS_KEY): OUTDOORS_DBM}


class Reading(NamedTuple):
    entry: Scan
    alarm: Alarm | None
    fix: Fix | None


class WatchClock:
    """How far a watch's clock is behind ours. Some keep local time, and some start in 2020."""

    __slots__ = ("_shown", "_suspected", "behind")

    def __init__(self) -> None:
        self.behind: int | None = None
        self._shown = 0  # its time at the last comparison: if that comes again, the clock stands
        self._suspected: tuple[int, int] | None = None  # a greater lag, and when it was first seen

    def compare(self, watch_time: int, now: int) -> None:
        """A report that seems old may only have been held up. It is the clock if later ones do too."""
        lag = now - watch_time
        stands, self._shown = watch_time == self._shown, watch_time
        if self.behind is None or stands or lag < self.behind - ON_TIME:
            self.behind, self._suspected = (0 if abs(lag) <= ON_TIME else lag), None
        elif lag <= self.behind + ON_TIME:
            self._suspected = None
        elif self._suspected is None or lag < self._suspected[0] - ON_TIME // 2:  # a backlog catches up
            self._suspected = lag, now
        elif now - self._suspected[1] >= ON_TIME:
            self.behind, self._suspected = lag, None


class ReportReader:
    """It remembers what a watch says only once: how its clock runs, and that it was taken off."""

    __slots__ = ("_asked_at", "_clock", "_codes", "_last", "_near_wifi", "_steps", "_watch_id", "_worn")

    def __init__(self, watch_id: int) -> None:
        self._watch_id = watch_id
        self._clock = WatchClock()
        self._last = (0, "")  # the newest entry's time, and its report's identity if it had a time
        self._codes: Codes = frozenset()
        self._near_wifi: Position | None = None  # the last fix that came with networks
        self._steps: int | None = None
        self._worn = True
        self._asked_at = 0

    def read(self, reports: Sequence[DeviceReport], now: int) -> list[Reading]:
        """`reports` are those that arrived together, in their order."""
        if times := [r.time for r in reports if r.time and r.rssi is not None and not (r.stored or r.alarm)]:
            self._clock.compare(max(times), now)
        return [self._read(report, now) for report in reports]

    def expect_burst(self, now: int) -> None:
        """It was asked to report, so its next reports do not show that it is being moved."""
        self._asked_at = now

    def set_worn(self, worn: bool, now: int) -> list[Scan]:
        """Take an alarm's word for it. If that is news, give the entry that says so."""
        if worn == self._worn:
            return []
        self._worn = worn
        self._last = max(now, self._last[0] + 1), ""
        return [Scan(to_datetime(self._last[0]), worn=worn)]

    def _read(self, report: DeviceReport, now: int) -> Reading:
        identity = _identity(report) if report.time or report.alarm else ""
        time = self._time_of(report, identity, now)
        alarm = self._alarm(report, identity, time, now)
        if not report.stored:
            self._follow_wearing(report, now)
        entry = Scan(
            to_datetime(time),
            self._heard(report),
            report.battery,
            worn=None if self._worn or report.stored else False,
            steps=report.steps,
        )
        return Reading(entry, alarm, Fix(time, report.position) if report.position else None)

    def _time_of(self, report: DeviceReport, identity: str, now: int) -> int:
        """By our clock. An entry is known by its time, so only a repeat shares that of the one before."""
        last_time, last_identity = self._last
        behind = self._clock.behind
        if report.time and report.stored:
            return report.time + (behind or 0)
        if identity and identity == last_identity and now - last_time < RESENT_WITHIN:
            return last_time
        is_dated = report.rssi is not None or report.alarm
        time = min(report.time + behind, now) if report.time and is_dated and behind is not None else now
        if abs(time - last_time) <= ON_TIME:
            time = max(time, last_time + 1)
        if time > last_time or last_time > now + ON_TIME:
            self._last = time, identity
        return time

    def _alarm(self, report: DeviceReport, identity: str, time: int, now: int) -> Alarm | None:
        """An ordinary report is one too if it newly shows a call, as one that was stored offline may."""
        newly_set = report.codes - self._codes
        if report.alarm or report.rssi is not None:
            self._codes = report.codes
        if not (report.alarm or newly_set & (BUTTON_CODES | FALL_CODES)):
            return None
        self.expect_burst(now)
        within = RESENT_WITHIN if report.time else ON_TIME
        return Alarm(
            self._watch_id,
            now,
            min(time, now),
            identity,
            within,
            report.codes,
            report.battery,
            report.position,
        )

    def _follow_wearing(self, report: DeviceReport, now: int) -> None:
        """No watch says that it is on again. But it counts steps, and reports unasked, only if moved."""
        stepped = self._steps is not None and report.steps not in (None, 0, self._steps)
        self._worn |= stepped or (report.rssi is not None and now - self._asked_at > ASKED_BURST)
        self._steps = self._steps if report.steps is None else report.steps

    def _heard(self, report: DeviceReport) -> dict[str, int | float] | None:
        """None is a sign of life, which leaves the resident where they were."""
        if report.rssi:
            self._near_wifi = report.position or self._near_wifi
            return dict(report.rssi)
        if report.position is not None:  # some watches skip Wi-Fi once they have a fix, even indoors
            near = self._near_wifi and report.position.metres_from(self._near_wifi) < SAME_PLACE_METRES
            return None if near else dict(OUTDOORS)
        return None if report.alarm or report.rssi is None else {}


def _identity(report: DeviceReport) -> str:
    """All that it says: a watch whose clock stands still sends different alarms under one time."""
    said = (
        report.time,
        sorted(report.codes),
        sorted((report.rssi or {}).items()),
        report.battery,
        report.steps,
    )
    return hashlib.blake2b(repr(said).encode(), digest_size=12).hexdigest()
