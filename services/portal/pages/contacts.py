"""Who is told of a team's alerts, in which order and at which hours."""

import secrets

from hearthwatch.actions import contacts
from hearthwatch.alerts import lifecycle
from hearthwatch.alerts.channels import EXAMPLES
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
    contact_id = contacts.add_contact(
        context.db,
        context.team_id,
        form.text("name"),
        form.raw("address"),
        form.hours(),
        contacts.owns_the_server(context.db),
    )
    context.record(f"added contact {contact_id} ({form.text('name')})")
    return context.done("/contacts", "Added. Now send them a test alert.")


@routes.post("/contacts/hours", contacts_page, record="changed the team's time zone or digest")
def set_hours(context: RequestContext) -> Reply:
    form = context.form
    contacts.set_team_hours(context.db, context.team_id, form.text("time_zone"), form.time_of_day("digest"))
    return context.done("/contacts", "Saved.")


@routes.get("/contacts/{contact_id:int}")
def contact_page(context: RequestContext, contact_id: int) -> Reply:
    return context.show("contact.html", contact=found(find_contact(context.db, contact_id)), **_suggestions())


@routes.post("/contacts/{contact_id:int}", contact_page, record="changed contact {contact_id}")
def change(context: RequestContext, contact_id: int) -> Reply:
    form = context.form
    url = form.raw("address").strip() or None
    contacts.change_contact(
        context.db, contact_id, form.text("name"), form.hours(), url, contacts.owns_the_server(context.db)
    )
    return context.done("/contacts", "Saved. Test the new address." if url else "Saved.")


@routes.post("/contacts/{contact_id:int}/move", contacts_page, record="moved contact {contact_id}")
def move(context: RequestContext, contact_id: int) -> Reply:
    contacts.move_contact(context.db, contact_id, context.form.integer("place"))
    return context.done("/contacts", "The order is changed.")


@routes.post("/contacts/{contact_id:int}/remove", contact_page, record="removed contact {contact_id}")
def remove(context: RequestContext, contact_id: int) -> Reply:
    contacts.remove_contact(context.db, contact_id)
    return context.done("/contacts", "They will be told of no more alerts.")


@routes.post(
    "/contacts/{contact_id:int}/test",
    contacts_page,
    record="tested contact {contact_id}",
    access=Access.MEMBER,
)
def send_test(context: RequestContext, contact_id: int) -> Reply:
    alert_id = lifecycle.send_test(context.db, contact_id, context.account.name, context.now)
    return context.done(f"/alerts/{alert_id}")


def _suggestions() -> dict[str, object]:
    """People copy an example as it stands, so the topic in it is a new secret each time."""
    return {"examples": EXAMPLES, "topic": f"hw-{secrets.token_hex(10)}"}
