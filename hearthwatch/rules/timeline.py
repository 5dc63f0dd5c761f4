"""A timeline is the best account of a resident's last day or two, and a situation one moment of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.clock import DAY, SECOND
from hearthwatch.domain.presence import RoomKind, presence_names
from hearthwatch.domain.stays import Stays
from hearthwatch.rhythm.places import places_of
from hearthwatch.rhythm.stay_clocks import Clocks, SteadyStay, Track, read_clocks, steady_stays
from hearthwatch.rules.findings import Finding, Ruling
from hearthwatch.rules.limits import Limits, next_at
from hearthwatch.rules.questions import Question

TIMELINE_SPAN = DAY  # of stays before the first moment that is judged: longer than any limit


class WatchStatus(NamedTuple):
    """What the watch's latest upload showed. It is known of the present only."""

    cadence: int | None = None  # from one burst of scans to the next
    battery: float | None = None  # 0 to 1
    charging: bool | None = None
    behind: int = 0  # the age of the newest scan when it was received,
    behind_for: int = 0  # and for how long scans have come late without catching up
    sending_unusable: bool = False  # it was heard well after its newest scan that could be used
    radio_changed: bool = False
    located: bool = True  # the newest scan was given a presence
    question: Question | None = None


class Excuses(NamedTuple):
    """Times at which a silence was not the watch's doing."""

    outages: Sequence[tuple[int, int]] = ()  # ours, in order
    until: int = 0  # the end of the latest pause or guided survey
    mass_silence: tuple[int, int, int] | None = None  # many fell silent between two times, until the third


@dataclass(frozen=True, slots=True)
class Timeline:
    """All times are by the watch's clock, so that a slow one neither makes a silence nor shortens one."""

    track: Track  # settled stays, then the live ones. Time between two of them is no data
    newest: int  # the latest time that the watch has reported on
    names: Sequence[str]  # of each presence
    zone: ZoneInfo
    watch: WatchStatus = field(default_factory=WatchStatus)
    excuses: Excuses = field(default_factory=Excuses)

    def stays_begun(self, now: int) -> int:
        return len(self.track.start) if now >= self.newest else int(self.track.start.searchsorted(now))

    def clocks(self, now: int) -> Clocks:
        return read_clocks(self.track, self.stays_begun(now), min(now, self.newest))

    def steady_stays(self, since: int, now: int) -> list[SteadyStay]:
        return steady_stays(self.track, self.stays_begun(now), min(now, self.newest), since)

    def utc_offset(self, now: int) -> int:
        offset = datetime.fromtimestamp(now // SECOND, self.zone).utcoffset()
        return round(offset.total_seconds()) * SECOND if offset else 0

    def after(self, start: int) -> "Timeline":
        """As if nothing were known before `start`, but for where the resident was last seen."""
        first = min(int(self.track.end.searchsorted(start, "right")), len(self.track.end) - 1)
        if first < 0 or self.track.start[0] >= start:
            return self
        track = Track(*(column[first:] for column in self.track))
        return replace(self, track=track._replace(start=np.maximum(track.start, min(start, self.newest))))


def track_of(stays: Stays, rooms: Mapping[str, RoomKind]) -> tuple[Track, Sequence[str]]:
    """The stays with their places, and the name of each presence. `rooms` is in order of number."""
    presence = stays.presence.astype(np.int64)
    track = Track(stays.start, stays.end, presence, places_of(rooms.values())[presence])
    return track, presence_names(list(rooms))


@dataclass(slots=True)
class Situation:
    """All that a rule may look at. Only `seen` shows how far the data go: no data starts or ends nothing."""

    timeline: Timeline
    limits: Limits
    now: int
    standing: Mapping[str, Finding]  # by kind, what held at the last look
    clocks: Clocks = field(init=False)
    seen: int = field(init=False)  # the latest time up to `now` that the watch has reported on
    utc_offset: int = field(init=False)

    def __post_init__(self) -> None:
        self.clocks = self.timeline.clocks(self.now)
        self.seen = self.timeline.newest if self.is_present else self.clocks.seen or self.now
        self.utc_offset = self.timeline.utc_offset(self.now)

    @property
    def is_present(self) -> bool:
        """False while a backlog is gone through, when the watch's status is of a later time."""
        return self.now >= self.timeline.newest

    def is_night(self, time: int) -> bool:
        return self.limits.is_night(time + self.utc_offset)

    def next_at(self, minute_of_day: int, after: int) -> int:
        return next_at(minute_of_day, after, self.utc_offset)

    def stay_due(self, place: int, start: int) -> int:
        return self.limits.stay_due(place, start, self.utc_offset)

    def is_told(self, kinds: Collection[str]) -> bool:
        """Whether an alert of any of these kinds already stands."""
        return any(kind in kinds and kind not in self.limits.own.muted for kind in self.standing)

    def found(self, kind: str) -> Ruling:
        """The ruling for a condition that holds, and has no facts but when it was first found."""
        since = self.standing[kind].since if kind in self.standing else self.seen
        return Ruling(Finding(kind=kind, since=since, until=self.seen))
