"""The JSON API: presence, days and alerts, under the pages' permissions. See docs/reference/api.md."""

from datetime import date, timedelta
from functools import cache, partial
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from litestar import Litestar
from litestar.openapi import OpenAPIConfig, ResponseSpec
from litestar.openapi.spec import Components, SecurityScheme
from litestar.params import JSONBody, QueryParameter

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
    Answer,
    Day,
    Days,
    Error,
    Event,
    Resident,
    Residents,
    Stay,
    Stays,
    publish,
)
from .formats import local
from .request_context import RequestContext, found
from .routing import Access, Routes

USUAL_DAYS = 30
MOST_DAYS = 366
MOST_DAYS_OF_STAYS = 31
USUAL_ALERTS = 200
MOST_ALERTS = 1000

FAILURES = {
    status: ResponseSpec(Error, description=when, generate_examples=False)
    for status, when in {
        400: "A parameter is wrong or unknown; the error names it.",
        401: "The token is missing, wrong, expired or revoked.",
        404: "There is no such thing, or it is another team's.",
        413: "The body is too large.",
        503: "The database is down, so nothing is known. This never means that all is well.",
    }.items()
}

From = Annotated[date | None, QueryParameter(name="from", description="The first of the home's dates.")]
To = Annotated[date | None, QueryParameter(name="to", description="The last of them; today by default.")]
Unresolved = Annotated[bool, QueryParameter(description="Only those that are not resolved.")]
Limit = Annotated[int, QueryParameter(ge=1, le=MOST_ALERTS)]

routes = Routes(Access.MEMBER, security=[{"account": []}])
get, post = partial(routes.get, responses=FAILURES), partial(routes.post, form_page=None, responses=FAILURES)


@routes.get("/api/v1/openapi.json", access=Access.ANYONE, include_in_schema=False)
def describe(context: RequestContext) -> dict[str, Any]:
    return _description()


@get("/api/v1/residents", record="read the list of residents by the API")
def list_residents(context: RequestContext) -> Residents:
    """The team's residents, in order of need."""
    return Residents([publish(Resident, one) for one in overview.triage(context.db, context.team_id)])


@get("/api/v1/residents/{resident_id:int}", record="read the presence by the API")
def get_resident(context: RequestContext, resident_id: int) -> Resident:
    """A resident's status and presence."""
    return publish(Resident, overview.resident(context.db, resident_id))


@get("/api/v1/residents/{resident_id:int}/stays", record="read the stays by the API")
def list_stays(context: RequestContext, resident_id: int, first: From = None, last: To = None) -> Stays:
    """Stays on at most 31 dates."""
    zone = ZoneInfo(overview.resident(context.db, resident_id).timezone)
    first, last = _dates(first, last or local(context.now, zone.key).date(), 1, MOST_DAYS_OF_STAYS)
    spans = overview.timeline(context.db, resident_id, day_bounds(first, zone)[0], day_bounds(last, zone)[1])
    return Stays([publish(Stay, span) for span in spans])


@get("/api/v1/residents/{resident_id:int}/days", record="read the days by the API")
def list_days(context: RequestContext, resident_id: int, first: From = None, last: To = None) -> Days:
    """At most 366 finished days."""
    today = local(context.now, overview.resident(context.db, resident_id).timezone).date()
    first, last = _dates(first, last or today, USUAL_DAYS, MOST_DAYS)
    return Days([Day(**day) for day in overview.days(context.db, resident_id, first, last)])


@get("/api/v1/residents/{resident_id:int}/alerts", record="read the alerts by the API")
def list_residents_alerts(
    context: RequestContext, resident_id: int, unresolved: Unresolved = False, limit: Limit = USUAL_ALERTS
) -> Alerts:
    """A resident's alerts, newest first."""
    listed = alerts.list_alerts(context.db, context.team_id, resident_id, unresolved, limit)
    return Alerts([publish(Alert, alert) for alert in listed])


@get("/api/v1/alerts", record="read the list of alerts by the API")
def list_alerts(
    context: RequestContext, unresolved: Unresolved = False, limit: Limit = USUAL_ALERTS
) -> Alerts:
    """The team's alerts, newest first."""
    listed = alerts.list_alerts(context.db, context.team_id, None, unresolved, limit)
    return Alerts([publish(Alert, alert) for alert in listed])


@get("/api/v1/alerts/{alert_id:int}", record="read alert {alert_id} by the API")
def get_alert(context: RequestContext, alert_id: int) -> AlertWithEvents:
    """An alert, and all that has happened to it."""
    events = [publish(Event, event) for event in alerts.events_of(context.db, alert_id)]
    return publish(AlertWithEvents, found(alerts.find_alert(context.db, alert_id)), events=events)


@post("/api/v1/alerts/{alert_id:int}/acknowledge")
def acknowledge(
    context: RequestContext, alert_id: int, data: JSONBody[Answer | None] = None
) -> AlertWithEvents:
    """Say that you are on it. A repeat changes nothing."""
    return _answer(context, alert_id, "acknowledge", data or Answer())


@post("/api/v1/alerts/{alert_id:int}/resolve")
def resolve(context: RequestContext, alert_id: int, data: JSONBody[Answer | None] = None) -> AlertWithEvents:
    """End it. A repeat changes nothing."""
    return _answer(context, alert_id, "resolve", data or Answer())


def _answer(context: RequestContext, alert_id: int, answer: str, sent: Answer) -> AlertWithEvents:
    answer_alert(context.db, context.actor, alert_id, answer, sent.note, sent.outcome or "")
    return get_alert(context, alert_id)


def _dates(first: date | None, last: date, usual: int, most: int) -> tuple[date, date]:
    """Both are included. Without the first, they span the `usual` number of days."""
    last = parse.day(str(last), "to")  # refuses a year that no clock can count in
    first = first or last - timedelta(days=usual - 1)
    if not 0 <= (last - first).days < most:
        raise InputError(f"“from” and “to” must be in order, and span at most {most} days")
    return first, last


@cache
def _description() -> dict[str, Any]:
    """Of the API alone, without the pages or the documentation site that Litestar would serve beside it."""
    bearer = Components(security_schemes={"account": SecurityScheme("http", scheme="bearer")})
    config = OpenAPIConfig("Hearthwatch API", "1", components=bearer, use_handler_docstrings=True)
    return Litestar([routes], openapi_config=config, logging_config=None).openapi_schema.to_schema()
