"""The templates, and what they may call."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from zlib import crc32

import segno
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hearthwatch.text.alert_titles import KIND_TITLES, OUTCOME_TITLES
from hearthwatch.text.circles import how_to_ring, on_duty
from hearthwatch.text.notifications import without_map_link

from . import formats, wording


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def warm_up() -> None:
    """Do now what would otherwise make the first view of each page slow."""
    for name in _environment().list_templates():
        _environment().get_template(name)
    formats.timezone_names()


def pairs(records: Iterable[object], value: str, label: str) -> list[tuple[object, object]]:
    """The options of a choice."""
    return [(getattr(one, value), getattr(one, label) or getattr(one, value)) for one in records]


def qr_code(text: str, title: str) -> Markup:
    code = segno.make(text, error="m", micro=False)
    return Markup(code.svg_inline(omitsize=True, light="#fff", svgclass="qr", title=title))


@cache
def static(name: str) -> str:
    """A static file's address, which changes when the file does."""
    return f"/static/{name}?v={crc32((files(__package__) / 'static' / name).read_bytes()):x}"


_FILTERS = (
    without_map_link,
    formats.ago,
    formats.calendar_day,
    formats.capital,
    formats.clock_time,
    formats.counted,
    formats.dialled,
    formats.duration,
    formats.full_date,
    formats.hh_mm,
    formats.local,
    formats.sentence,
    formats.short_date,
    formats.when,
    how_to_ring,
    on_duty,
    wording.place,
    wording.whereabouts,
    pairs,
    qr_code,
    static,
)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({function.__name__: function for function in _FILTERS})
    environment.globals["statuses"] = wording.STATUSES
    environment.globals.update(kind_titles=KIND_TITLES, outcome_titles=OUTCOME_TITLES)
    return environment
