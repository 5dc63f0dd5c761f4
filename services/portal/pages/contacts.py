"""Who is told of a team's alerts, in which order and at which hours."""

from hearthwatch.actions import contacts
from hearthwatch.actions.circles import NOBODY
from hearthwatch.store.alerts.contacts import contacts_of, team_hours

from ..formats import timezone_names
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes
from .people import ticked, ways_to_tell, whose_circles

# Alerts carry health data to wherever a contact's address leads, so only an administrator gives one.
routes = Routes(Access.ADMINISTRATOR)


@routes.get("/contacts", access=Access.MEMBER)
def contacts_page(context: RequestContext) -> Reply:
    timezone, digest_at = team_hours(context.db, context.team_id)
    return context.show(
        "contacts.html",
        contacts=contacts_of(context.db, context.team_id),
        timezone=timezone,
        timezones=timezone_names(),
        digest_at=digest_at,
        **whose_circles(context),
        **ways_to_tell(context),
    )


@routes.post("/contacts", contacts_page)
def add(context: RequestContext) -> Reply:
    form = context.form
    duty = form["from"], form["until"]
    person_id = contacts.add_contact(
        *(context.db, context.actor, context.team_id, form["name"], form["address"], duty),
        days=",".join(ticked(form, "day_")),
        call=form["call"],
        residents=form["residents"].split(),
        settings=context.settings,
    )
    if form["residents"] == NOBODY:
        return context.done(f"/people/{person_id}", "Added. Now tick their residents.")
    return context.done("/contacts", "Added. Now send them a test alert.")


@routes.post("/contacts/hours", contacts_page)
def set_hours(context: RequestContext) -> Reply:
    form = context.form
    contacts.set_team_hours(context.db, context.actor, context.team_id, form["time_zone"], form["digest"])
    return context.done("/contacts", "Saved.")


@routes.post("/contacts/{contact_id:int}/move", contacts_page)
def move(context: RequestContext, contact_id: int) -> Reply:
    contacts.move_contact(context.db, context.actor, contact_id, context.form["place"])
    return context.done("/contacts", "The order is changed.")


@routes.post("/contacts/{contact_id:int}/remove", contacts_page)
def remove(context: RequestContext, contact_id: int) -> Reply:
    contacts.remove_contact(context.db, context.actor, contact_id)
    return context.done("/contacts", "They will be told of no more alerts.")


@routes.post("/contacts/{contact_id:int}/test", contacts_page, access=Access.MEMBER)
def send_test(context: RequestContext, contact_id: int) -> Reply:
    alert_id = contacts.send_test(context.db, context.actor, contact_id)
    return context.done(f"/alerts/{alert_id}")
