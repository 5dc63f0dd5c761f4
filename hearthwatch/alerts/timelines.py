"""A resident's stored rows, as the timeline that the rules read."""

from hearthwatch.domain.presence import RoomKind
from hearthwatch.protocols.messages import CLOCK_TOLERANCE
from hearthwatch.rules.questions import Question
from hearthwatch.rules.timeline import Excuses, Timeline, WatchStatus, track_of
from hearthwatch.store.alerts.checks import Stored
from hearthwatch.store.scans.heartbeats import Lane


def timeline_of(
    stored: Stored, lane: Lane, mass_silence: tuple[int, int, int] | None, question: Question | None
) -> Timeline:
    """Our own times are moved onto the watch's clock. A recording has that clock alone, and no outages."""
    track, names = track_of(
        stored.stays, dict(zip(stored.room_names, map(RoomKind, stored.room_kinds), strict=True))
    )
    behind = 0 if stored.recorded else stored.behind_ms
    received = stored.last_entry_at + behind
    watch = WatchStatus(
        cadence=stored.cadence_ms,
        battery=stored.battery,
        charging=stored.charging,
        behind=behind,
        behind_for=received - (stored.behind_since or received),
        sending_unusable=(stored.heard_at or 0) > received + CLOCK_TOLERANCE,
        radio_changed=stored.radio_changed,
        located=stored.located,
        question=question,
    )
    excuses = Excuses(until=max((stored.resumed_at or 0) - behind, stored.surveyed_until or 0))
    if not stored.recorded:
        excuses = excuses._replace(outages=[(start - behind, end - behind) for start, end in lane.outages])
    if mass_silence and not stored.recorded:
        first, last, until = mass_silence
        excuses = excuses._replace(mass_silence=(first - behind, last - behind, until - behind))
    return Timeline(track, stored.newest_at, names, stored.zone, watch, excuses)
