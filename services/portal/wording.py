"""A resident's state, in a caregiver's words."""

from typing import NamedTuple

from hearthwatch.clock import MINUTE
from hearthwatch.store.reports.overview import ResidentNow

from .formats import capital, when

RECENTLY_ACTIVE = 30 * MINUTE  # sitting for longer is ordinary, but is no evidence of being up and about


class Status(NamedTuple):
    label: str
    heading: str  # of its group in the list
    tone: str
    icon: str


STATUSES = {
    "urgent": Status("Urgent", "Needs someone now", "danger", "alert"),
    "in_hand": Status("In hand", "Urgent, and someone is on it", "warn", "person"),
    "monitoring_down": Status("Not monitored", "Monitoring has stopped", "danger", "unprotected"),
    "not_protected": Status("Not protected", "Not protected", "warn", "unprotected"),
    "no_data": Status("No data", "No recent news", "warn", "clock"),
    "to_review": Status("To review", "Worth a call today", "warn", "notice"),
    "off_wrist": Status("Not worn", "Watch not worn", "plain", "battery"),
    "paused": Status("Paused", "Paused", "plain", "pause"),
    "learning": Status("Still learning", "Still learning the routine", "plain", "dot"),
    "calm": Status("No alerts", "Nothing unusual seen", "good", "check"),
}

_NOT_ROOMS = {
    "unknown": ("Elsewhere at home", "at home, in no surveyed room"),
    "away": ("Out", "out of the home"),
    "off_wrist": ("Not worn", "not wearing the watch"),
    "no_data": ("No data", ""),
}


def place(presence: str, kind: str) -> str:
    return _NOT_ROOMS[kind][0] if kind in _NOT_ROOMS else capital(presence)


def whereabouts(resident: ResidentNow, now: int) -> str:
    """One sentence. It says no more than the newest scan does, and nothing of now if that scan is old."""
    if resident.last_scan_at is None:
        return "No scan has arrived yet."
    if resident.last_presence is None or resident.last_kind is None:
        return "The room is not known yet."
    where = _NOT_ROOMS[resident.last_kind][1] if resident.last_kind in _NOT_ROOMS else None
    where = where or f"in the {resident.last_presence}"
    if resident.since is None:
        return f"No news since {when(resident.last_scan_at, resident.timezone, now)}; last {where}."
    since = when(resident.since, resident.timezone, now)
    if not resident.sure:
        return f"Probably {where}, since {since}."
    about = resident.kind in ("kitchen", "living", "other") and now - resident.since < RECENTLY_ACTIVE
    if about and resident.status in ("calm", "learning", "to_review"):
        return f"Up and about: {where} since {since}."
    return f"{capital(where)} since {since}."
