"""A home's own page: its rooms, its name and address, and its time zone."""

from hearthwatch.domain.presence import RoomKind
from hearthwatch.store.people import corrections, households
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


@routes.post("/homes/{home_id:int}", home_page, record="changed home {home_id}")
def change_home(context: RequestContext, home_id: int) -> Reply:
    households.change_home(context.db, home_id, context.form.text("home"), context.form.optional("address"))
    return context.done(f"/homes/{home_id}", "Saved.")


@routes.post("/homes/{home_id:int}/time-zone", home_page, record="set the time zone of home {home_id}")
def change_timezone(context: RequestContext, home_id: int) -> Reply:
    changed = corrections.change_timezone(context.db, home_id, context.form.text("time_zone"))
    notice = "Saved. Past days are being worked out again." if changed else "That is its time zone already."
    return context.done(f"/homes/{home_id}", notice)


@routes.post("/homes/{home_id:int}/rooms", home_page, record="added a room to home {home_id}")
def add_room(context: RequestContext, home_id: int) -> Reply:
    households.ensure_room(context.db, home_id, context.form.text("room"))
    return _saved(context, home_id, context.form.text("room"))


@routes.post("/homes/{home_id:int}/rooms/change", home_page, record="changed a room of home {home_id}")
def change_room(context: RequestContext, home_id: int) -> Reply:
    before = households.room(context.db, home_id, context.form.text("room"))
    kind = RoomKind(context.form.choice("kind", list(RoomKind)))
    name = corrections.rename_room(context.db, home_id, before.name, context.form.text("name")).name
    if kind is not before.kind:
        households.ensure_room(context.db, home_id, name, kind)
    return _saved(context, home_id, name)


@routes.post("/homes/{home_id:int}/rooms/drop", home_page, record="dropped a room of home {home_id}")
def drop_room(context: RequestContext, home_id: int) -> Reply:
    room = corrections.drop_room(context.db, home_id, context.form.text("room"), context.now)
    residents = households.residents_of(context.db, home_id)
    if residents and room.number in models.learned_rooms(context.db, home_id):
        return context.done(f"/residents/{residents[0].id}/survey", "Dropped. Now learn the rooms again.")
    return context.done(f"/homes/{home_id}", "Dropped.")


def _saved(context: RequestContext, home_id: int, name: str) -> Reply:
    kind = households.room(context.db, home_id, name).kind
    return context.done(f"/homes/{home_id}", f"Saved, as a room of the kind “{kind}”.")
