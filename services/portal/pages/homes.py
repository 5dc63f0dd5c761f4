"""A home's own page: its rooms, its name and address, and its time zone."""

from hearthwatch.actions import homes
from hearthwatch.domain.presence import RoomKind
from hearthwatch.store.people import households
from hearthwatch.store.scans import models

from ..formats import timezone_names
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/homes/{home_id:int}", record="viewed home {home_id}")
def home_page(context: RequestContext, home_id: int) -> Reply:
    return context.show(
        "home.html",
        home=households.home(context.db, home_id),
        rooms=households.rooms(context.db, home_id),
        kinds=[(kind, kind.capitalize()) for kind in RoomKind],
        residents=households.residents_of(context.db, home_id),
        timezones=timezone_names(),
    )


@routes.post("/homes/{home_id:int}", home_page)
def change_home(context: RequestContext, home_id: int) -> Reply:
    homes.change_home(context.db, context.actor, home_id, context.form["home"], context.form["address"])
    return context.done(f"/homes/{home_id}", "Saved.")


@routes.post("/homes/{home_id:int}/time-zone", home_page)
def change_timezone(context: RequestContext, home_id: int) -> Reply:
    changed = homes.change_time_zone(context.db, context.actor, home_id, context.form["time_zone"])
    notice = "Saved. Past days are being worked out again." if changed else "That is its time zone already."
    return context.done(f"/homes/{home_id}", notice)


@routes.post("/homes/{home_id:int}/rooms", home_page)
def add_room(context: RequestContext, home_id: int) -> Reply:
    return _saved(context, home_id, homes.set_room(context.db, context.actor, home_id, context.form["room"]))


@routes.post("/homes/{home_id:int}/rooms/change", home_page)
def change_room(context: RequestContext, home_id: int) -> Reply:
    form = context.form
    room = homes.change_room(context.db, context.actor, home_id, form["room"], form["name"], form["kind"])
    return _saved(context, home_id, room)


@routes.post("/homes/{home_id:int}/rooms/drop", home_page)
def drop_room(context: RequestContext, home_id: int) -> Reply:
    room = homes.drop_room(context.db, context.actor, home_id, context.form["room"])
    residents = households.residents_of(context.db, home_id)
    if residents and room.number in models.learned_rooms(context.db, home_id):
        return context.done(f"/residents/{residents[0].id}/survey", "Dropped. Now learn the rooms again.")
    return context.done(f"/homes/{home_id}", "Dropped.")


def _saved(context: RequestContext, home_id: int, room: households.Room) -> Reply:
    return context.done(f"/homes/{home_id}", f"Saved, as a room of the kind “{room.kind}”.")
