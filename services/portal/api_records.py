"""What the API answers. A field added to one of the store's records is not published until it is here."""

import datetime as dt
from functools import cache
from typing import Literal, TypeVar, get_args

from msgspec import Struct, structs

from hearthwatch.clock import to_datetime
from hearthwatch.domain.alerts import Outcome

Published = TypeVar("Published", bound=Struct)


class Resident(Struct):
    """`presence` is `no_data` when the next scan is overdue. Show the age of `last_scan_at` beside it."""

    id: int
    name: str
    home: str
    timezone: str
    status: str
    reason: str | None
    presence: str
    kind: str
    since: dt.datetime | None
    last_scan_at: dt.datetime | None
    last_presence: str | None
    battery: float | None
    charging: bool | None
    open_alerts: int
    alert_id: int | None
    handled_by: str | None
    paused_until: dt.datetime | None
    learning: bool
    monitoring_down: bool
    unprotected: list[str]
    consent: Literal["given", "withdrawn", "not_recorded", "not_needed"]


class Stay(Struct):
    """A gap is a stay of `no_data`. One that is not `settled` may still change."""

    start: dt.datetime
    end: dt.datetime
    presence: str
    kind: str
    settled: bool


class Day(Struct):
    """A finished local date. Null means not measured, and never zero."""

    date: dt.date
    hours: float
    flagged: bool
    reason: str
    paused: bool
    learning: bool
    hours_in: dict[str, float | None]
    measures: dict[str, float | None]


class Alert(Struct):
    """A test alert has no resident."""

    id: int
    resident_id: int | None
    resident_name: str | None
    kind: str
    urgency: Literal["urgent", "digest"]
    message: str
    state: Literal["open", "acknowledged", "resolved"]
    began_at: dt.datetime
    raised_at: dt.datetime
    ended_at: dt.datetime | None
    found_late: bool
    acknowledged_at: dt.datetime | None
    acknowledged_by: str | None
    resolved_at: dt.datetime | None
    resolved_by: str | None
    note: str
    outcome: Outcome | None


class Event(Struct):
    at: dt.datetime
    what: str
    who: str
    note: str


class AlertWithEvents(Alert):
    events: list[Event]


class Residents(Struct):
    residents: list[Resident]


class Stays(Struct):
    stays: list[Stay]


class Days(Struct):
    days: list[Day]


class Alerts(Struct):
    alerts: list[Alert]


class Answer(Struct, forbid_unknown_fields=True):
    """What may be sent with an answer to an alert."""

    note: str = ""
    outcome: Outcome | None = None


class Error(Struct):
    error: str


def publish(kind: type[Published], record: object, **given: object) -> Published:
    """The record's fields of the same names, with milliseconds turned into times."""
    for name, is_time in _fields(kind).items():
        if name not in given:
            value = getattr(record, name)
            given[name] = to_datetime(value) if is_time and value is not None else value
    return kind(**given)


@cache
def _fields(kind: type[Struct]) -> dict[str, bool]:
    return {field.name: dt.datetime in (field.type, *get_args(field.type)) for field in structs.fields(kind)}
