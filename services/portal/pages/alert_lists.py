"""Lists of alerts: all of them, those that pass a filter, and a shift's worth for handover."""

from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from hearthwatch.clock import HOUR
from hearthwatch.domain import parse
from hearthwatch.domain.alerts import Alert, Outcome
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.store.alerts.alert_search import AlertFilter, search_alerts
from hearthwatch.store.people import households
from hearthwatch.store.people.resident_notes import notes_between
from hearthwatch.store.reports import overview
from hearthwatch.text.alert_titles import KIND_TITLES

from ..health import health
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes
from .people import MOST_OFFERED

UNRESOLVED_SHOWN = 1000
RESOLVED_SHOWN = 50
FOUND_SHOWN = 300  # resolved alerts that were asked for, and a shift's notes
SHIFT_HOURS = ("8", "12", "24", "72")
FILTERS = ("resident", "kind", "urgency", "outcome", "from", "to")
UNWATCHED = ("monitoring_down", "not_protected", "no_data", "off_wrist", "paused")  # statuses

routes = Routes(Access.MEMBER)


@routes.get("/alerts", record="viewed the list of alerts")
def alerts_page(context: RequestContext) -> Reply:
    chosen = {name: typed for name in FILTERS if (typed := context.form.optional(name))}
    residents = sorted(households.residents(context.db, context.team_id), key=lambda one: one.name)
    wanted, most = _filter(context, chosen), FOUND_SHOWN if chosen else RESOLVED_SHOWN
    return context.show(
        "alerts.html",
        unresolved=_unresolved(context, wanted),
        resolved=search_alerts(context.db, context.team_id, wanted._replace(resolved=True), most),
        most_unresolved=UNRESOLVED_SHOWN,
        most_resolved=most,
        chosen=chosen,
        residents=[
            one for place, one in enumerate(residents) if place < MOST_OFFERED or one.id == wanted.resident_id
        ],
        health=health(context.db, context.team_id, context.now),
        address=f"/alerts?{urlencode(chosen)}",
    )


@routes.get("/alerts/handover", record="viewed the handover")
def handover_page(context: RequestContext) -> Reply:
    db, team_id = context.db, context.team_id
    hours = parse.choice(context.form["hours"] or "12", "hours", SHIFT_HOURS)
    start = context.now - int(hours) * HOUR
    return context.show(
        "handover.html",
        hours=hours,
        hour_choices=SHIFT_HOURS,
        start=start,
        unresolved=_unresolved(context, AlertFilter()),
        resolved=search_alerts(db, team_id, AlertFilter(resolved=True, touched_after=start), FOUND_SHOWN),
        notes=notes_between(db, team_id, start, context.now, FOUND_SHOWN),
        unwatched=[one for one in overview.triage(db, team_id) if one.status in UNWATCHED],
        most_unresolved=UNRESOLVED_SHOWN,
        most=FOUND_SHOWN,
        health=health(db, team_id, context.now),
        address=f"/alerts/handover?hours={hours}",
    )


def _unresolved(context: RequestContext, wanted: AlertFilter) -> list[Alert]:
    """The most pressing first."""
    found = search_alerts(context.db, context.team_id, wanted._replace(resolved=False), UNRESOLVED_SHOWN)
    return sorted(found, key=lambda alert: (alert.urgency != "urgent", alert.state != "open"))


def _filter(context: RequestContext, chosen: dict[str, str]) -> AlertFilter:
    """Its dates are the team's."""
    form, zone = context.form, ZoneInfo(context.account.timezone)
    return AlertFilter(
        resident_id=form.integer("resident") if "resident" in chosen else None,
        kind=parse.choice(chosen["kind"], "kind", KIND_TITLES) if "kind" in chosen else None,
        urgency=parse.choice(chosen["urgency"], "urgency", ("urgent", "digest"))
        if "urgency" in chosen
        else None,
        outcome=parse.choice(chosen["outcome"], "outcome", Outcome) if "outcome" in chosen else None,
        raised_after=day_bounds(form.day("from"), zone)[0] if "from" in chosen else None,
        raised_by=day_bounds(form.day("to"), zone)[1] if "to" in chosen else None,
    )
