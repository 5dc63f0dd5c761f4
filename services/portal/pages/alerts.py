"""Alerts: seen and answered by someone signed in, or through the link in a notification."""

from hearthwatch.actions.actor import Actor, link_holder
from hearthwatch.actions.answering import answer_alert
from hearthwatch.actions.contacts import report_ringing
from hearthwatch.errors import DeadLinkError
from hearthwatch.rules.registry import RULES, TITLES
from hearthwatch.store.alerts import alarms, alerts
from hearthwatch.store.alerts.alert_links import Link, follow_link
from hearthwatch.store.people import households
from hearthwatch.store.people.responder_details import read_responder_details
from hearthwatch.store.people.sight import within_sight_of
from hearthwatch.store.reports import overview

from ..formats import local
from ..health import health
from ..request_context import Reply, RequestContext, found
from ..routing import Access, Routes

routes = Routes(Access.MEMBER)


@routes.get("/alerts/{alert_id:int}", record="viewed alert {alert_id}")
def alert_page(context: RequestContext, alert_id: int) -> Reply:
    return _show(context, alert_id, f"/alerts/{alert_id}", None)


@routes.post("/alerts/{alert_id:int}", alert_page)
def answer_signed_in(context: RequestContext, alert_id: int) -> Reply:
    return _answer(context, context.actor, alert_id, f"/alerts/{alert_id}")


@routes.get("/a/{token:str}", access=Access.ANYONE)
def link_page(context: RequestContext, token: str) -> Reply:
    """It leaves the alert as it is, since mail filters and chat previews open links too."""
    link = _follow(context, token)
    alert = found(alerts.find_alert(context.db, link.alert_id))
    reader = link_holder(link.who, context.now)
    reader.record_view(context.db, alert.team_id, f"viewed alert {alert.id}", alert.resident_id)
    with within_sight_of(context.db, link.contact_id):
        return _show(context, link.alert_id, f"/a/{token}", link)


@routes.post("/a/{token:str}", link_page, access=Access.ANYONE)
def answer_by_link(context: RequestContext, token: str) -> Reply:
    link = _follow(context, token)
    return _answer(context, link_holder(link.who, context.now), link.alert_id, f"/a/{token}")


def _answer(context: RequestContext, actor: Actor, alert_id: int, address: str) -> Reply:
    answer = context.form["answer"]
    if context.form["rang"]:
        report_ringing(context.db, actor, alert_id, context.form["rang"])
    if answer == "resolve" and not context.form["anyway"]:
        alert = found(alerts.find_alert(context.db, alert_id))
        if alert.kind in RULES and alert.urgency == "urgent" and alert.state != "resolved":
            return context.show(
                "resolve_anyway.html", alert=alert, address=address, typed=context.form.values
            )
    note, outcome = context.form["note"], context.form["outcome"]
    if answer_alert(context.db, actor, alert_id, answer, note, outcome):
        return context.done(address, f"{answer.strip().capitalize()}d. Thank you.")
    if answer == "note":
        return context.done(address, "Saved. Thank you.")
    kept = " What you added is saved." if note.strip() or outcome else ""
    return context.done(address, f"Somebody had already answered it.{kept}")


def _show(context: RequestContext, alert_id: int, address: str, link: Link | None) -> Reply:
    db = context.db
    alert = found(alerts.find_alert(db, alert_id))
    state = resident = home = responder = None
    # A link may lie in an inbox: once the alert is over, it tells no more of the resident or their door.
    if alert.resident_id is not None and not (link and alert.state == "resolved"):
        state, resident = overview.resident(db, alert.resident_id), households.resident(db, alert.resident_id)
        home = households.home(db, resident.home_id)
        responder = read_responder_details(db, resident.id)
    return context.show(
        "alert.html",
        alert=alert,
        events=alerts.events_of(db, alert_id),
        state=state,
        resident=resident,
        home=home,
        fix=alarms.newest_fix(db, alert_id) if state else None,
        responder=responder,
        raised_on=local(alert.raised_at - 1, alert.timezone).date(),  # as a day lists its alerts
        has_rule=alert.kind in TITLES,
        address=address,
        link=link,
        health=health(db, alert.team_id, context.now),
    )


def _follow(context: RequestContext, token: str) -> Link:
    if link := follow_link(context.db, token, context.now):
        return link
    raise DeadLinkError("It has expired. The alert may still be open: sign in to see.")
