"""The list of residents in order of need, and each resident's own page."""

from collections import Counter
from datetime import date, timedelta
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from hearthwatch.alerting import pauses
from hearthwatch.alerting.tuning import read_tuning
from hearthwatch.errors import InputError
from hearthwatch.rhythm.days import day_bounds
from hearthwatch.store import alerts, devices, overview, people

from .. import charts
from ..formats import local, searchable
from ..health import health
from ..routing import Access, Routes
from ..shortfalls import shortfalls
from ..visit import Reply, Visit
from ..wording import ALERT_NAMES

MOST_LISTED = 500
ACTOGRAM_DAYS = 28
TREND_DAYS = (30, 90, 365)
RECENT_ALERTS = 3

routes = Routes(Access.MEMBER)


@routes.get("/", record="viewed the list of residents")
def triage_page(visit: Visit) -> Reply:
    everyone = overview.triage(visit.db, visit.team_id)
    search = visit.form.optional("find")
    matching = everyone
    for word in set(searchable(search).split()):
        matching = [one for one in matching if word in searchable(f"{one.name} {one.home}")]
    return visit.show(
        "triage.html",
        residents=matching[:MOST_LISTED],
        left_out=len(matching[MOST_LISTED:]),
        counts=Counter(one.status for one in everyone),
        search=search,
        health=health(visit.db, visit.team_id, visit.now),
        address="/?" + urlencode({"find": search}),
    )


@routes.get("/residents/{resident_id:int}", record="viewed the resident")
def resident_page(visit: Visit, resident_id: int) -> Reply:
    db = visit.db
    state, resident = overview.resident(db, resident_id), people.resident(db, resident_id)
    today = local(visit.now, state.timezone).date()
    view = {name: visit.form.optional(name) for name in ("date", "days") if visit.form.optional(name)}
    day = min(visit.form.day("date"), today) if "date" in view else today
    trend_days = visit.form.integer("days") if "days" in view else TREND_DAYS[0]
    if trend_days not in TREND_DAYS:
        raise InputError(f"trends cover one of {TREND_DAYS} days")
    start, end = day_bounds(day, ZoneInfo(state.timezone))
    spans = overview.timeline(db, resident_id, start, end)
    conduct = devices.conduct(db, resident_id, visit.now)
    return visit.show(
        "resident.html",
        state=state,
        resident=resident,
        home=people.home(db, resident.home_id),
        unresolved=alerts.list_alerts(db, resident_id=resident_id, unresolved=True),
        recent=alerts.list_alerts(db, resident_id=resident_id, limit=RECENT_ALERTS),
        today=today,
        day=day,
        one_day=timedelta(days=1),
        spans=spans,
        lanes=charts.lanes(spans, start, end),
        marks=charts.hour_marks(day, state.timezone, start, end),
        actogram=charts.actogram(overview.actogram(db, resident_id, today - timedelta(days=ACTOGRAM_DAYS))),
        trends=_trends(visit, resident_id, today - timedelta(days=trend_days), today - timedelta(days=1)),
        trend_days=trend_days,
        trend_choices=TREND_DAYS,
        shortfalls=list(shortfalls(state, conduct, resident.charging_room is not None)),
        muted=sorted(ALERT_NAMES[kind] for kind in read_tuning(db, resident_id).muted),
        health=health(db, visit.team_id, visit.now),
        view=view,
        address=f"/residents/{resident_id}?{urlencode(view)}",
    )


@routes.post("/residents/{resident_id:int}/pause", resident_page, record="paused the alerts")
def pause(visit: Visit, resident_id: int) -> Reply:
    form = visit.form
    pauses.pause(
        visit.db, resident_id, form.day("until"), visit.account.name, visit.now, form.optional("reason")
    )
    return visit.done(f"/residents/{resident_id}", "Paused. The contacts are being told.")


@routes.post("/residents/{resident_id:int}/resume", resident_page, record="ended a pause")
def resume(visit: Visit, resident_id: int) -> Reply:
    pauses.resume(visit.db, resident_id, visit.account.name, visit.now)
    return visit.done(f"/residents/{resident_id}", "Alerts are on again.")


def _trends(visit: Visit, resident_id: int, first: date, last: date) -> list[charts.Trend]:
    series = overview.trends(visit.db, resident_id, first, charts.MEASURES)
    drawn = (charts.trend(measure, series[name], first, last) for name, measure in charts.MEASURES.items())
    return [trend for trend in drawn if trend]
