"""Time zones as people and browsers name them, and hours of the day."""

from datetime import time, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, available_timezones

from hearthwatch.errors import InputError


def time_zone(name: str | tzinfo) -> ZoneInfo:
    """The IANA zone of this name, in any letter case."""
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        return ZoneInfo(_spelled(str(name)))


def timezone_name(typed: str) -> str:
    """The name to store for a zone: one that PostgreSQL reads as Python does."""
    name = _spelled(typed)
    if name == "UTC":
        return name
    if "/" not in name:  # PostgreSQL reads a bare name such as CET as a fixed offset, without summer time
        raise _not_a_zone(typed)
    return _renamed().get(name, name)


def within_hours(clock: time, start: time, end: time) -> bool:
    """The hours may wrap over midnight. If they end when they start, they last all day."""
    return start <= clock < end if start < end else not end <= clock < start


def _spelled(typed: str) -> str:
    name = _by_lower_case().get("_".join(typed.lower().split()))
    if name is None:
        raise _not_a_zone(typed)
    return name


def _not_a_zone(typed: str) -> InputError:
    return InputError(f"{typed[:40]!r} is not a time zone; give a name such as Europe/London")


@cache
def _by_lower_case() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


@cache
def _renamed() -> dict[str, str]:
    """Today's name for each old one. Browsers still say Asia/Calcutta, which Debian's PostgreSQL lacks."""
    folder = files("tzdata.zoneinfo")
    current = set((folder / "zone.tab").read_text("utf-8").split())
    lines = (folder / "tzdata.zi").read_text("utf-8").splitlines()
    links = (line.split() for line in lines if line.startswith("L "))
    return {old: new for _, new, old in links if old not in current}
