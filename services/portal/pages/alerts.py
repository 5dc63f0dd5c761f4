"""Alerts: seen and answered by someone signed in, or through the link in a notification."""

from litestar.exceptions import HTTPException
from litestar.status_codes import HTTP_410_GONE

from hearthwatch.alerting import life
from hearthwatch.store import alerts, audit, overview, people
from hearthwatch.store.alert_links import Link, follow_link

from ..health import health
from ..routing import Access, Routes
from ..visit import Reply, Visit, found

RESOLVED_SHOWN = 50
UNRESOLVED_SHOWN = 1000

ANSWERS = {"acknowledge": life.acknowledge, "resolve": life.resolve}

routes = Routes(Access.MEMBER)


@routes.get("/alerts", record="viewed the list of alerts")
def alerts_page(visit: Visit) -> Reply:
    unresolved = alerts.list_alerts(visit.db, visit.team_id, unresolved=True, limit=UNRESOLVED_SHOWN)
    recent = alerts.list_alerts(visit.db, visit.team_id, limit=len(unresolved) + RESOLVED_SHOWN)
    return visit.show(
        "alerts.html",
        unresolved=sorted(unresolved, key=lambda alert: (alert.urgency != "urgent", alert.state != "open")),
        cut_short=len(unresolved) == UNRESOLVED_SHOWN,
        resolved=[alert for alert in recent if alert.state == "resolved"][:RESOLVED_SHOWN],
        health=health(visit.db, visit.team_id, visit.now),
    )


@routes.get("/alerts/{alert_id:int}", record="viewed alert {alert_id}")
def alert_page(visit: Visit, alert_id: int) -> Reply:
    return _show(visit, alert_id, f"/alerts/{alert_id}", None)


@routes.post("/alerts/{alert_id:int}", alert_page)
def answer_signed_in(visit: Visit, alert_id: int) -> Reply:
    answer = visit.form.choice("answer", ANSWERS)
    changed = answer_alert(visit, alert_id, answer, visit.account.name, visit.account.signature)
    return visit.done(f"/alerts/{alert_id}", _notice(answer, changed))


@routes.get("/a/{token:str}", access=Access.ANYONE)
def link_page(visit: Visit, token: str) -> Reply:
    """It leaves the alert as it is, since mail filters and chat previews open links too."""
    link = _follow(visit, token)
    alert = found(alerts.find_alert(visit.db, link.alert_id))
    audit.record_view(
        visit.db, alert.team_id, _holder(link), f"viewed alert {alert.id}", alert.resident_id, visit.now
    )
    return _show(visit, link.alert_id, f"/a/{token}", link)


@routes.post("/a/{token:str}", link_page, access=Access.ANYONE)
def answer_by_link(visit: Visit, token: str) -> Reply:
    link = _follow(visit, token)
    answer = visit.form.choice("answer", ANSWERS)
    changed = answer_alert(visit, link.alert_id, answer, link.who, _holder(link))
    return visit.done(f"/a/{token}", _notice(answer, changed))


def answer_alert(visit: Visit, alert_id: int, answer: str, who: str, actor: str) -> bool:
    """Acknowledge or resolve it, and record that. False if somebody had already."""
    alert = found(alerts.find_alert(visit.db, alert_id))
    changed = ANSWERS[answer](visit.db, alert_id, who, visit.now, visit.form.raw("note"))
    if changed:
        audit.record(
            visit.db, alert.team_id, actor, f"{answer}d alert {alert_id}", alert.resident_id, visit.now
        )
    return changed


def _show(visit: Visit, alert_id: int, address: str, link: Link | None) -> Reply:
    db = visit.db
    alert = found(alerts.find_alert(db, alert_id))
    state = resident = home = None
    # A link may lie in an inbox: once the alert is over, it stops telling where someone lives and is.
    if alert.resident_id is not None and not (link and alert.state == "resolved"):
        state, resident = overview.resident(db, alert.resident_id), people.resident(db, alert.resident_id)
        home = people.home(db, resident.home_id)
    return visit.show(
        "alert.html",
        alert=alert,
        events=alerts.events_of(db, alert_id),
        state=state,
        resident=resident,
        home=home,
        address=address,
        link=link,
        health=health(db, alert.team_id, visit.now),
    )


def _follow(visit: Visit, token: str) -> Link:
    if link := follow_link(visit.db, token, visit.now):
        return link
    raise HTTPException(
        "It has expired. The alert may still be open: sign in to see.", status_code=HTTP_410_GONE
    )


def _holder(link: Link) -> str:
    return f"{link.who} (by a notification's link)"


def _notice(answer: str, changed: bool) -> str:
    return f"{answer.capitalize()}d. Thank you." if changed else "Somebody had already answered it."
