"""The first page of an export, which its resident can read without any program but a browser."""

from collections.abc import Iterator, Mapping
from datetime import date
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from hearthwatch.clock import to_datetime
from hearthwatch.text.quantities import clock_time, duration

_NOT_ROOMS = {"unknown": "elsewhere at home", "away": "out", "off_wrist": "watch not worn"}
_NOT_MEASURED = "\u2013"


def export_page(timezone: str, **values: object) -> Iterator[str]:
    """The page, in pieces. `values` are those that `export.html` names."""

    def moment(millis: int) -> str:
        local = to_datetime(millis).astimezone(ZoneInfo(timezone))
        return f"{_calendar_date(local)}, {local:%H:%M}"

    pages = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.filters.update(moment=moment, calendar_date=_calendar_date, hour=_hour, places=_places)
    return pages.get_template("export.html").generate(values)


def _calendar_date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _hour(hours: float | None) -> str:
    return _NOT_MEASURED if hours is None else clock_time(60 * hours)


def _places(hours_in: Mapping[str, float | None]) -> str:
    """Longest first, without those of under a minute."""
    spent = sorted(((round(60 * (hours or 0)), place) for place, hours in hours_in.items()), reverse=True)
    said = (f"{_NOT_ROOMS.get(place, place)} {duration(minutes)}" for minutes, place in spent if minutes)
    return ", ".join(said) or _NOT_MEASURED
