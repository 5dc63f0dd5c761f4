"""What a live alert says: what was usual, and what was seen."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from hearthwatch.clock import DAY, MINUTE, to_datetime
from hearthwatch.domain import presence
from hearthwatch.domain.alert_kinds import AlertKind
from hearthwatch.rhythm.records import MOSTLY, OFF_WRIST, UNKNOWN
from hearthwatch.rules.events import NOT_LEARNED, NOWHERE, UP_AT_NIGHT, Change, limit_of
from hearthwatch.rules.tuning import Tuning
from hearthwatch.text.quantities import clock_time, count, duration

_NOT_ROOMS = {
    presence.UNKNOWN: "in a part of the home that was not surveyed",
    presence.AWAY: "away from home",
    presence.OFF_WRIST: "with the watch off the wrist",
    NOWHERE: "in an unknown place",
}
_STILL_LEARNING = "what is usual is still being learned"


def describe(change: Change, rooms: Sequence[str], zone: ZoneInfo, tuning: Tuning | None = None) -> str:
    """The words for a condition that began."""
    limit = tuning and _set_limit(change, tuning)
    sentence = _sentence(change, rooms, zone)
    return f"{sentence} The limit set for them is {limit}." if limit else sentence


def _sentence(change: Change, rooms: Sequence[str], zone: ZoneInfo) -> str:
    pattern = "%H:%M" if change.time - change.since < DAY else "%H:%M on %d %B"
    since = to_datetime(change.since).astimezone(zone).strftime(pattern)
    now = to_datetime(change.time).astimezone(zone).strftime("%H:%M")
    lasted = duration(change.observed / MINUTE)
    match change.kind:
        case AlertKind.LONG_STAY:
            where = _where(change, rooms)
            return f"{where[0].upper()}{where[1:]} for {lasted}, since {since}; {_usual_duration(change)}."
        case AlertKind.NOT_UP:
            off_wrist = change.presence == presence.OFF_WRIST
            seen = "the watch has not been put on" if off_wrist else f"still {_where(change, rooms)}"
            if change.usual == NOT_LEARNED:
                return f"Not up: {seen} at {now} (since {since}); the usual time is still being learned."
            return f"Usually up by {clock_time(change.usual)}; {seen} at {now} (since {since})."
        case AlertKind.NIGHT_MOVEMENT:
            seen = f"at least {count(change.observed, 'room change')} between {since} and {now}"
            return f"Moving about at night: {seen}, now {_where(change, rooms)}; {_usual_count(change)}."
        case AlertKind.NIGHT_EXIT:
            return f"Left home at {since}, when usually in bed, and still out at {now}."
        case AlertKind.SILENCE if change.usual == UP_AT_NIGHT:
            seen = f"up at night, {_where(change, rooms)} at {since}"
            return f"Lost contact; may have gone out. Last seen {seen}, when usually in bed."
        case AlertKind.SILENCE:
            seen = f"last seen {_where(change, rooms)} at {since}"
            return f"Nothing from the watch for {lasted}, {seen}; {_usual_duration(change)}."
        case AlertKind.OFF_WRIST:
            return f"The watch has been off the wrist for {lasted}, since {since}; {_usual_duration(change)}."
        case AlertKind.CLOCK:
            return (
                f"The watch's scans arrive {lasted} after their time. Either its clock is slow and the times "
                "shown are wrong, or it cannot keep up and alerts come that late. Check the watch."
            )
        case AlertKind.BATTERY:
            return f"The watch's battery was at {change.observed}% at {now}, and not charging."
        case AlertKind.RECALIBRATE:
            return "The home's Wi-Fi no longer matches its survey, so rooms may be wrong. Survey it again."
    raise ValueError(f"{change.kind} is not a live alert")


def _where(change: Change, rooms: Sequence[str]) -> str:
    if change.presence in _NOT_ROOMS:
        return _NOT_ROOMS[change.presence]
    room = f"in the {rooms[change.presence]}"
    if change.place == UNKNOWN:
        return f"{room} or a spot that was not surveyed, such as its floor,"
    return f"mostly {room}" if MOSTLY <= change.place < OFF_WRIST else room


def _set_limit(change: Change, tuning: Tuning) -> str | None:
    """The caregiver's own limit, if the change has reached one."""
    match change.kind:
        case AlertKind.LONG_STAY | AlertKind.SILENCE:
            minutes = tuning.limit(limit_of(change.place, change.presence))
            return duration(minutes) if minutes and change.observed >= minutes * MINUTE else None
        case AlertKind.NOT_UP if tuning.up_by is not None:
            return f"{tuning.up_by:%H:%M}"
        case AlertKind.NIGHT_MOVEMENT if tuning.night_moves is not None:
            return count(tuning.night_moves, "room change")
    return None


def _usual_duration(change: Change) -> str:
    if change.usual == NOT_LEARNED:
        return _STILL_LEARNING
    if change.usual == 0:
        return "that is rare at this time of day"
    return f"usually at most {duration(change.usual / MINUTE)} at this time of day"


def _usual_count(change: Change) -> str:
    if change.usual == NOT_LEARNED:
        return _STILL_LEARNING
    return f"usually {change.usual or 'none'} in a night"
