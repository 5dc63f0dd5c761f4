"""The JSON API: presence, days and alerts, under the same permissions as the pages. See docs/api.md."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

from hearthwatch.actions.answering import answer_alert
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.store.alerts import alerts
from hearthwatch.store.reports import overview

from .api_records import (
    Alert,
    Alerts,
    AlertWithEvents,
    Day,
    Days,
    Event,
    Resident,
    Residents,
    Stay,
    Stays,
    publish,
)
from .formats import local
from .request_context import Reply, RequestContext, found, json_reply
from .routing import Access, Routes

MOST_DAYS = 366
MOST_DAYS_OF_STAYS = 31
USUAL_ALERTS = 200
MOST_ALERTS = 1000

routes = Routes(Access.MEMBER)


@routes.get("/api/v1/residents", record="read the list of residents by the API")
def list_residents(context: RequestContext) -> Reply:
    return json_reply(
        Residents([publish(Resident, one) for one in overview.triage(context.db, context.team_id)])
    )


@routes.get("/api/v1/residents/{resident_id:int}", record="read the presence by the API")
def get_resident(context: RequestContext, resident_id: int) -> Reply:
    return json_reply(publish(Resident, overview.resident(context.db, resident_id)))


@routes.get("/api/v1/residents/{resident_id:int}/stays", record="read the stays by the API")
def list_stays(context: RequestContext, resident_id: int) -> Reply:
    timezone = overview.resident(context.db, resident_id).timezone
    first, last = _dates(context, timezone, 1, MOST_DAYS_OF_STAYS)
    start, end = day_bounds(first, ZoneInfo(timezone))[0], day_bounds(last, ZoneInfo(timezone))[1]
    spans = overview.timeline(context.db, resident_id, start, end)
    return json_reply(Stays([publish(Stay, span) for span in spans]))


@routes.get("/api/v1/residents/{resident_id:int}/days", record="read the days by the API")
def list_days(context: RequestContext, resident_id: int) -> Reply:
    first, last = _dates(context, overview.resident(context.db, resident_id).timezone, 30, MOST_DAYS)
    return json_reply(Days([Day(**day) for day in overview.days(context.db, resident_id, first, last)]))


@routes.get("/api/v1/residents/{resident_id:int}/alerts", record="read the alerts by the API")
@routes.get("/api/v1/alerts", record="read the list of alerts by the API")
def list_alerts(context: RequestContext, resident_id: int | None = None) -> Reply:
    form = context.form
    form.refuse_others("unresolved", "limit")
    limit = form.integer("limit") if "limit" in form.values else USUAL_ALERTS
    if not 1 <= limit <= MOST_ALERTS:
        raise InputError(f"“Limit” must be from 1 to {MOST_ALERTS}")
    unresolved = (
        "unresolved" in form.values
        and parse.choice(form["unresolved"], "unresolved", ("true", "false")) == "true"
    )
    listed = alerts.list_alerts(context.db, context.team_id, resident_id, unresolved, limit)
    return json_reply(Alerts([publish(Alert, alert) for alert in listed]))


@routes.get("/api/v1/alerts/{alert_id:int}", record="read alert {alert_id} by the API")
def get_alert(context: RequestContext, alert_id: int) -> Reply:
    events = [publish(Event, event) for event in alerts.events_of(context.db, alert_id)]
    return json_reply(publish(AlertWithEvents, found(alerts.find_alert(context.db, alert_id)), events=events))


@routes.post("/api/v1/alerts/{alert_id:int}/acknowledge", None)
def acknowledge(context: RequestContext, alert_id: int) -> Reply:
    return _answer(context, alert_id, "acknowledge")


@routes.post("/api/v1/alerts/{alert_id:int}/resolve", None)
def resolve(context: RequestContext, alert_id: int) -> Reply:
    return _answer(context, alert_id, "resolve")


def _answer(context: RequestContext, alert_id: int, answer: str) -> Reply:
    context.form.refuse_others("note", "csrf")
    answer_alert(context.db, context.actor, alert_id, answer, context.form["note"])
    return get_alert(context, alert_id)


def _dates(context: RequestContext, timezone: str, usual: int, most: int) -> tuple[date, date]:
    """The home's dates `from` and `to`, both included."""
    form = context.form
    form.refuse_others("from", "to")
    last = form.day("to") if "to" in form.values else local(context.now, timezone).date()
    first = form.day("from") if "from" in form.values else last - timedelta(days=usual - 1)
    if not 0 <= (last - first).days < most:
        raise InputError(f"“From” and “To” must be in order, and span at most {most} days")
    return first, last
