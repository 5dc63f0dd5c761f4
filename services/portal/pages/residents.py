"""The list of residents in order of need, and each resident's own page."""

from collections import Counter
from datetime import timedelta
from urllib.parse import urlencode

from hearthwatch.actions import notes, pausing
from hearthwatch.domain import parse
from hearthwatch.pipeline.radio_changes import radio_change
from hearthwatch.rules.registry import TITLES
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.tunings import read_tuning
from hearthwatch.store.people import care_watches, households
from hearthwatch.store.people.resident_notes import notes_between
from hearthwatch.store.reports import devices, overview
from hearthwatch.store.reports.watch_troubles import watch_troubles
from hearthwatch.text.watch_troubles import describe_trouble

from .. import charts, resident_sections
from ..formats import local, searchable
from ..health import health
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes
from ..shortfalls import shortfalls

MOST_LISTED = 500
ACTOGRAM_DAYS = 28
TREND_DAYS = ("30", "90", "365")
RECENT_ALERTS = 3
MOST_NOTES_SHOWN = 30  # an older one is shown with its day

routes = Routes(Access.MEMBER)


@routes.get("/", record="viewed the list of residents")
def triage_page(context: RequestContext) -> Reply:
    everyone = overview.triage(context.db, context.team_id)
    search = context.form.optional("find")
    matching = everyone
    for word in set(searchable(search).split()):
        matching = [one for one in matching if word in searchable(f"{one.name} {one.home}")]
    return context.show(
        "triage.html",
        residents=matching[:MOST_LISTED],
        left_out=len(matching[MOST_LISTED:]),
        counts=Counter(one.status for one in everyone),
        search=search,
        health=health(context.db, context.team_id, context.now),
        address="/?" + urlencode({"find": search}),
    )


@routes.get("/residents/{resident_id:int}", record="viewed the resident")
def resident_page(context: RequestContext, resident_id: int) -> Reply:
    db = context.db
    state, resident = overview.resident(db, resident_id), households.resident(db, resident_id)
    today = local(context.now, state.timezone).date()
    view = {name: context.form.optional(name) for name in ("date", "days") if context.form.optional(name)}
    day = min(context.form.day("date"), today) if "date" in view else today
    trend_days = int(parse.choice(view.get("days", TREND_DAYS[0]), "days", TREND_DAYS))
    care = care_watches.care_watch_of(db, resident_id)
    conduct = devices.conduct(db, resident_id, context.now)
    return context.show(
        "resident.html",
        state=state,
        resident=resident,
        home=households.home(db, resident.home_id),
        unresolved=alerts.list_alerts(db, resident_id=resident_id, unresolved=True),
        recent=alerts.list_alerts(db, resident_id=resident_id, limit=RECENT_ALERTS),
        notes=notes_between(db, context.team_id, 0, context.now, MOST_NOTES_SHOWN, resident_id),
        today=today,
        lately=resident_sections.lately(db, state, trend_days, context.now),
        day=resident_sections.one_day(db, context.team_id, state, day),
        one_day=timedelta(days=1),
        actogram=charts.actogram(overview.actogram(db, resident_id, today - timedelta(days=ACTOGRAM_DAYS))),
        trend_days=trend_days,
        trend_choices=TREND_DAYS,
        care=care,
        watch_notes=[
            " ".join(describe_trouble(each, context.now))
            for each in watch_troubles(db, context.now, resident_id)
        ],
        radio=radio_change(db, resident.home_id),
        shortfalls=list(shortfalls(state, conduct, resident.charging_room is not None, care)),
        muted=sorted(TITLES[kind] for kind in read_tuning(db, resident_id).muted),
        health=health(db, context.team_id, context.now),
        view=view,
        address=f"/residents/{resident_id}?{urlencode(view)}",
    )


@routes.post("/residents/{resident_id:int}/notes", resident_page)
def add_note(context: RequestContext, resident_id: int) -> Reply:
    notes.add_note(context.db, context.actor, resident_id, context.form["note"])
    return context.done(f"/residents/{resident_id}#notes", "The note is added.")


@routes.post("/residents/{resident_id:int}/notes/remove", resident_page)
def remove_note(context: RequestContext, resident_id: int) -> Reply:
    notes.remove_note(context.db, context.actor, resident_id, context.form["number"])
    return context.done(f"/residents/{resident_id}#notes", "The note is removed.")


@routes.post("/residents/{resident_id:int}/pause", resident_page)
def pause(context: RequestContext, resident_id: int) -> Reply:
    pausing.pause(context.db, context.actor, resident_id, context.form["until"], context.form["reason"])
    return context.done(f"/residents/{resident_id}", "Paused. The contacts are being told.")


@routes.post("/residents/{resident_id:int}/resume", resident_page)
def resume(context: RequestContext, resident_id: int) -> Reply:
    pausing.resume(context.db, context.actor, resident_id)
    return context.done(f"/residents/{resident_id}", "Alerts are on again.")
