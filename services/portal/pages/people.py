"""One person: how they are told, whose circles they are in, and their account."""

import secrets
from collections.abc import Mapping

from hearthwatch.actions import accounts, circles, contacts
from hearthwatch.alerts.apprise_urls import EXAMPLES
from hearthwatch.alerts.providers import EMAIL, SMS, VOICE
from hearthwatch.domain.duty import WEEKDAYS
from hearthwatch.store.alerts.contacts import find_contact
from hearthwatch.store.people import households, persons
from hearthwatch.store.people.accounts import get_account
from hearthwatch.store.people.circles import has_narrow_circles, residents_in_circle
from hearthwatch.text.circles import GRAFANA_SEES_ALL

from ..forms import Form
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

MOST_OFFERED = 500  # residents to tick or choose from; in a larger team, start from the resident's circle

# Alerts carry health data to wherever a contact's address leads, so only an administrator gives one.
routes = Routes(Access.ADMINISTRATOR)


@routes.get("/people/{person_id:int}")
def person_page(context: RequestContext, person_id: int) -> Reply:
    db, person = context.db, persons.person(context.db, person_id)
    theirs = set() if person.in_every_circle else set(residents_in_circle(db, person_id))
    return context.show(
        "person.html",
        person=person,
        contact=find_contact(db, person_id),
        member=get_account(db, person_id) if person.has_account else None,
        ticked={f"resident_{resident_id}": "on" for resident_id in theirs},
        **whose_circles(context, theirs),
        **ways_to_tell(context),
    )


@routes.post("/people/{person_id:int}", person_page)
def change(context: RequestContext, person_id: int) -> Reply:
    form = context.form
    contacts.change_contact(
        *(context.db, context.actor, person_id, form["name"], form["address"], (form["from"], form["until"])),
        days=",".join(ticked(form, "day_")),
        call=form["call"],
        settings=context.settings,
    )
    contact = find_contact(context.db, person_id)
    return context.done("/contacts", "Saved." if contact and contact.tested_at else "Saved. Now test it.")


@routes.post("/people/{person_id:int}/circles", person_page)
def choose_circles(context: RequestContext, person_id: int) -> Reply:
    everyone = context.form["residents"] == circles.EVERYONE
    chosen = [circles.EVERYONE] if everyone else ticked(context.form, "resident_")
    circles.choose_circles(context.db, context.actor, person_id, chosen)
    return context.done(f"/people/{person_id}", "Saved.")


@routes.post("/people/{person_id:int}/account", person_page)
def give_account(context: RequestContext, person_id: int) -> Reply:
    details = context.form["email"], context.form["role"]
    invited, link = accounts.give_account(context.db, context.actor, context.settings, person_id, *details)
    return context.show("invited.html", invited=invited, link=link)


def ticked(form: Form, prefix: str) -> list[str]:
    """Of the boxes whose names start so, the rest of each ticked one's name."""
    return [name.removeprefix(prefix) for name in form.values if name.startswith(prefix)]


def whose_circles(context: RequestContext, also: set[int] | None = None) -> Mapping[str, object]:
    """What a form needs to ask which residents someone may see."""
    by_name = sorted(households.residents(context.db, context.team_id), key=lambda one: one.name)
    return {
        "offered": [
            one for place, one in enumerate(by_name) if place < MOST_OFFERED or one.id in (also or ())
        ],
        "narrow": has_narrow_circles(context.db, context.team_id),
        "grafana_notice": GRAFANA_SEES_ALL,
    }


def ways_to_tell(context: RequestContext) -> Mapping[str, object]:
    """What a form needs to ask how someone is told. People copy an example, so its topic is a new secret."""
    return {
        "examples": EXAMPLES,
        "topic": f"hw-{secrets.token_hex(10)}",
        "weekdays": WEEKDAYS,
        "texts": SMS.is_set(context.settings),
        "emails": EMAIL.is_set(context.settings),
        "calls": VOICE.is_set(context.settings),
    }
