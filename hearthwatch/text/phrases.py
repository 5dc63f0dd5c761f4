"""The parts from which rules make their sentences."""

from zoneinfo import ZoneInfo

from hearthwatch.clock import DAY, MINUTE, to_datetime
from hearthwatch.text.quantities import duration

STILL_LEARNING = "what is usual is still being learned"

_NOT_ROOMS = {
    "unknown": "in a part of the home that was not surveyed",
    "away": "away from home",
    "off_wrist": "with the watch off the wrist",
    None: "in an unknown place",
}


def where(room: str | None) -> str:
    """A presence's name, as in "last seen in the kitchen"."""
    return _NOT_ROOMS.get(room) or f"in the {room}"


def time_of(moment: int, zone: ZoneInfo, seen_from: int | None = None) -> str:
    """The local time, with its date if it is a day or more before `seen_from`."""
    local = to_datetime(moment).astimezone(zone)
    long_ago = seen_from is not None and seen_from - moment >= DAY
    return f"{local:%H:%M} on {local.day} {local:%B}" if long_ago else f"{local:%H:%M}"


def length(milliseconds: int) -> str:
    return duration(milliseconds / MINUTE)


def usual_length(milliseconds: int | None) -> str:
    if milliseconds is None:
        return STILL_LEARNING
    if milliseconds == 0:
        return "that is rare at this time of day"
    return f"usually at most {length(milliseconds)} at this time of day"


def limit_set(limit: str | None) -> str:
    """A sentence to add where it was a caregiver's own limit that was passed."""
    return f" The limit set for them is {limit}." if limit else ""


def no_response(asked_at: int | None, zone: ZoneInfo) -> str:
    """A sentence to add where the watch showed its question."""
    return (
        ""
        if asked_at is None
        else f" Their watch asked at {time_of(asked_at, zone)}, and they did not respond."
    )


def called_off(title: str, asked_at: int, zone: ZoneInfo, answer: str) -> str:
    asked = f"their watch asked at {time_of(asked_at, zone)} whether they were all right"
    return f"An alert ({title.lower()}) was called off: {asked}, and they {answer}."
