"""Choosing the morning and weekly messages: one's own, or as an administrator anyone's."""

from hearthwatch.actions.mornings import choose_mornings
from hearthwatch.store.alerts.contacts import find_contact
from hearthwatch.store.alerts.morning_messages import read_choice
from hearthwatch.store.people import persons

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/people/{person_id:int}/mornings")
def mornings_page(context: RequestContext, person_id: int) -> Reply:
    return context.show(
        "mornings.html",
        person=persons.person(context.db, person_id),
        contact=find_contact(context.db, person_id),
        choice=read_choice(context.db, person_id),
    )


@routes.post("/people/{person_id:int}/mornings", mornings_page)
def choose(context: RequestContext, person_id: int) -> Reply:
    form = context.form
    choose_mornings(
        context.db, context.actor, person_id, bool(form["daily"]), bool(form["weekly"]), form["at"]
    )
    return context.done(context.path, "Saved.")


@routes.get("/account/mornings", access=Access.MEMBER)
def own_mornings_page(context: RequestContext) -> Reply:
    return mornings_page(context, context.account.id)


@routes.post("/account/mornings", own_mornings_page, access=Access.MEMBER)
def choose_own(context: RequestContext) -> Reply:
    return choose(context, context.account.id)
