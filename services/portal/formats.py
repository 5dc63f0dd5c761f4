"""How times, spans and numbers are written on a page."""

import re
import unicodedata
from datetime import date, datetime, time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from hearthwatch.clock import DAY, HOUR, MINUTE, to_datetime


def local(moment: int, timezone: str) -> datetime:
    return to_datetime(moment).astimezone(ZoneInfo(timezone))


@cache
def timezone_names() -> list[str]:
    """Those worth suggesting: the ones named for a place."""
    return sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))


def clock_time(moment: int, timezone: str) -> str:
    return f"{local(moment, timezone):%H:%M}"


def hh_mm(time_of_day: time | None) -> str:
    return "" if time_of_day is None else f"{time_of_day:%H:%M}"


def calendar_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def short_date(day: date, in_years: bool = False) -> str:
    return f"{day:%b %Y}" if in_years else f"{day.day} {day:%b}"


def full_date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def when(moment: int, timezone: str, now: int) -> str:
    """A time on that zone's clock, with as much of the date as is needed today."""
    then, today = local(moment, timezone), local(now, timezone).date()
    if then.date() == today:
        return f"{then:%H:%M}"
    if (today - then.date()).days == 1:
        return f"yesterday {then:%H:%M}"
    year = f" {then.year}" if abs(now - moment) > 180 * DAY else ""
    return f"{calendar_day(then)}{year} {then:%H:%M}"


def duration(span: float) -> str:
    hours, minutes = divmod(max(0, round(span / MINUTE)), 60)
    if span >= 2 * DAY:
        return f"{span // DAY:.0f} days"
    if not hours:
        return f"{minutes} min"
    return f"{hours} h {minutes} min" if minutes and span < 10 * HOUR else f"{round(span / HOUR)} h"


def ago(moment: int, now: int) -> str:
    return "just now" if now - moment < MINUTE else f"{duration(now - moment)} ago"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capital(text) + ("" if text.endswith((".", "?", "!", ":")) else ".")


def searchable(text: str) -> str:
    """Without case, accents or punctuation, so that `oneil` and `O'Neil` both find Ó’Neil."""
    return re.sub(r"[^\w\s]", "", unicodedata.normalize("NFKD", text).casefold())


def dialled(phone: str) -> str:
    """What a `tel:` link should dial: the first number written, without the (0) of +44 (0)20."""
    number = re.search(r"\+?[\d(][\d\s().-]*", phone.replace("(0)", "") if "+" in phone else phone)
    return re.sub(r"[^+\d]", "", number[0]) if number else ""
