"""Alerts: seen and answered by someone signed in, or through the link in a notification."""

from litestar.exceptions import HTTPException
from litestar.status_codes import HTTP_410_GONE

from hearthwatch.alerts import lifecycle
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.alert_links import Link, follow_link
from hearthwatch.store.people import audit, households
from hearthwatch.store.reports import overview

from ..health import health
from ..request_context import Reply, RequestContext, found
from ..routing import Access, Routes

RESOLVED_SHOWN = 50
UNRESOLVED_SHOWN = 1000

ANSWERS = {"acknowledge": lifecycle.acknowledge, "resolve": lifecycle.resolve}

routes = Routes(Access.MEMBER)


@routes.get("/alerts", record="viewed the list of alerts")
def alerts_page(context: RequestContext) -> Reply:
    unresolved = alerts.list_alerts(context.db, context.team_id, unresolved=True, limit=UNRESOLVED_SHOWN)
    recent = alerts.list_alerts(context.db, context.team_id, limit=len(unresolved) + RESOLVED_SHOWN)
    return context.show(
        "alerts.html",
        unresolved=sorted(unresolved, key=lambda alert: (alert.urgency != "urgent", alert.state != "open")),
        cut_short=len(unresolved) == UNRESOLVED_SHOWN,
        resolved=[alert for alert in recent if alert.state == "resolved"][:RESOLVED_SHOWN],
        health=health(context.db, context.team_id, context.now),
    )


@routes.get("/alerts/{alert_id:int}", record="viewed alert {alert_id}")
def alert_page(context: RequestContext, alert_id: int) -> Reply:
    return _show(context, alert_id, f"/alerts/{alert_id}", None)


@routes.post("/alerts/{alert_id:int}", alert_page)
def answer_signed_in(context: RequestContext, alert_id: int) -> Reply:
    answer = context.form.choice("answer", ANSWERS)
    changed = answer_alert(context, alert_id, answer, context.account.name, context.account.signature)
    return context.done(f"/alerts/{alert_id}", _notice(answer, changed))


@routes.get("/a/{token:str}", access=Access.ANYONE)
def link_page(context: RequestContext, token: str) -> Reply:
    """It leaves the alert as it is, since mail filters and chat previews open links too."""
    link = _follow(context, token)
    alert = found(alerts.find_alert(context.db, link.alert_id))
    audit.record_view(
        context.db, alert.team_id, _holder(link), f"viewed alert {alert.id}", alert.resident_id, context.now
    )
    return _show(context, link.alert_id, f"/a/{token}", link)


@routes.post("/a/{token:str}", link_page, access=Access.ANYONE)
def answer_by_link(context: RequestContext, token: str) -> Reply:
    link = _follow(context, token)
    answer = context.form.choice("answer", ANSWERS)
    changed = answer_alert(context, link.alert_id, answer, link.who, _holder(link))
    return context.done(f"/a/{token}", _notice(answer, changed))


def answer_alert(context: RequestContext, alert_id: int, answer: str, who: str, actor: str) -> bool:
    """Acknowledge or resolve it, and record that. False if somebody had already."""
    alert = found(alerts.find_alert(context.db, alert_id))
    changed = ANSWERS[answer](context.db, alert_id, who, context.now, context.form.raw("note"))
    if changed:
        audit.record(
            context.db, alert.team_id, actor, f"{answer}d alert {alert_id}", alert.resident_id, context.now
        )
    return changed


def _show(context: RequestContext, alert_id: int, address: str, link: Link | None) -> Reply:
    db = context.db
    alert = found(alerts.find_alert(db, alert_id))
    state = resident = home = None
    # A link may lie in an inbox: once the alert is over, it stops telling where someone lives and is.
    if alert.resident_id is not None and not (link and alert.state == "resolved"):
        state, resident = overview.resident(db, alert.resident_id), households.resident(db, alert.resident_id)
        home = households.home(db, resident.home_id)
    return context.show(
        "alert.html",
        alert=alert,
        events=alerts.events_of(db, alert_id),
        state=state,
        resident=resident,
        home=home,
        address=address,
        link=link,
        health=health(db, alert.team_id, context.now),
    )


def _follow(context: RequestContext, token: str) -> Link:
    if link := follow_link(context.db, token, context.now):
        return link
    raise HTTPException(
        "It has expired. The alert may still be open: sign in to see.", status_code=HTTP_410_GONE
    )


def _holder(link: Link) -> str:
    return f"{link.who} (by a notification's link)"


def _notice(answer: str, changed: bool) -> str:
    return f"{answer.capitalize()}d. Thank you." if changed else "Somebody had already answered it."
