"""A resident's circle: who sees them, and in what order they are told."""

from hearthwatch.actions import circles
from hearthwatch.store.alerts.contacts import contacts_in_circle, team_hours
from hearthwatch.store.people import households, persons
from hearthwatch.store.people.accounts import list_accounts
from hearthwatch.store.people.circles import circle_of
from hearthwatch.text.circles import GRAFANA_SEES_ALL

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/circle", record="viewed the circle")
def circle_page(context: RequestContext, resident_id: int) -> Reply:
    db, members = context.db, set(circle_of(context.db, resident_id))
    people = [one for one in persons.people_of(db, context.team_id) if not one.revoked]
    administrators = {one.id for one in list_accounts(db, context.team_id) if one.is_administrator}
    return context.show(
        "circle.html",
        resident=households.resident(db, resident_id),
        told=contacts_in_circle(db, resident_id),
        untold=[one for one in people if one.id in members and not one.is_contact],
        outside=[one for one in people if one.id not in members],
        seeing_anyway=[one.name for one in people if one.id in administrators - members],
        timezone=team_hours(db, context.team_id)[0],
        grafana_notice=GRAFANA_SEES_ALL,
    )


@routes.post("/residents/{resident_id:int}/circle", circle_page)
def add(context: RequestContext, resident_id: int) -> Reply:
    circles.add_to_circle(context.db, context.actor, resident_id, context.form.integer("person"))
    return context.done(f"/residents/{resident_id}/circle", "Added.")


@routes.post("/residents/{resident_id:int}/circle/{person_id:int}/move", circle_page)
def move(context: RequestContext, resident_id: int, person_id: int) -> Reply:
    circles.move_in_circle(context.db, context.actor, resident_id, person_id, context.form["place"])
    return context.done(f"/residents/{resident_id}/circle", "The order is changed, for this resident alone.")


@routes.post("/residents/{resident_id:int}/circle/{person_id:int}/remove", circle_page)
def take_out(context: RequestContext, resident_id: int, person_id: int) -> Reply:
    circles.take_out_of_circle(context.db, context.actor, resident_id, person_id)
    notice = "Taken out. They join a new resident’s circle only when you add them."
    return context.done(f"/residents/{resident_id}/circle", notice)
