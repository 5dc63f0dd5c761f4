"""Who is told of a team's alerts, in which order and at which hours."""

import secrets

from hearthwatch.actions import contacts
from hearthwatch.alerts.apprise_urls import EXAMPLES
from hearthwatch.store.alerts.contacts import contacts_of, find_contact, team_hours

from ..formats import timezone_names
from ..request_context import Reply, RequestContext, found
from ..routing import Access, Routes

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
        **_suggestions(),
    )


@routes.post("/contacts", contacts_page)
def add(context: RequestContext) -> Reply:
    form = context.form
    duty = form["from"], form["until"]
    contacts.add_contact(context.db, context.actor, context.team_id, form["name"], form["address"], duty)
    return context.done("/contacts", "Added. Now send them a test alert.")


@routes.post("/contacts/hours", contacts_page)
def set_hours(context: RequestContext) -> Reply:
    form = context.form
    contacts.set_team_hours(context.db, context.actor, context.team_id, form["time_zone"], form["digest"])
    return context.done("/contacts", "Saved.")


@routes.get("/contacts/{contact_id:int}")
def contact_page(context: RequestContext, contact_id: int) -> Reply:
    return context.show("contact.html", contact=found(find_contact(context.db, contact_id)), **_suggestions())


@routes.post("/contacts/{contact_id:int}", contact_page)
def change(context: RequestContext, contact_id: int) -> Reply:
    form = context.form
    duty = form["from"], form["until"]
    contacts.change_contact(context.db, context.actor, contact_id, form["name"], form["address"], duty)
    return context.done("/contacts", "Saved. Test the new address." if form["address"].strip() else "Saved.")


@routes.post("/contacts/{contact_id:int}/move", contacts_page)
def move(context: RequestContext, contact_id: int) -> Reply:
    contacts.move_contact(context.db, context.actor, contact_id, context.form["place"])
    return context.done("/contacts", "The order is changed.")


@routes.post("/contacts/{contact_id:int}/remove", contact_page)
def remove(context: RequestContext, contact_id: int) -> Reply:
    contacts.remove_contact(context.db, context.actor, contact_id)
    return context.done("/contacts", "They will be told of no more alerts.")


@routes.post("/contacts/{contact_id:int}/test", contacts_page, access=Access.MEMBER)
def send_test(context: RequestContext, contact_id: int) -> Reply:
    alert_id = contacts.send_test(context.db, context.actor, contact_id)
    return context.done(f"/alerts/{alert_id}")


def _suggestions() -> dict[str, object]:
    """People copy an example as it stands, so the topic in it is a new secret each time."""
    return {"examples": EXAMPLES, "topic": f"hw-{secrets.token_hex(10)}"}
