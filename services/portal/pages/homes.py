"""A home's own page: its rooms, its name and address, and its time zone."""

from hearthwatch.presence import RoomKind
from hearthwatch.store import corrections, models, people

from ..formats import timezone_names
from ..routing import Access, Routes
from ..visit import Reply, Visit

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/homes/{home_id:int}", record="viewed home {home_id}")
def home_page(visit: Visit, home_id: int) -> Reply:
    return visit.show(
        "home.html",
        home=people.home(visit.db, home_id),
        rooms=people.rooms(visit.db, home_id),
        kinds=[(kind, kind.capitalize()) for kind in RoomKind],
        residents=people.residents_of(visit.db, home_id),
        timezones=timezone_names(),
    )


@routes.post("/homes/{home_id:int}", home_page, record="changed home {home_id}")
def change_home(visit: Visit, home_id: int) -> Reply:
    people.change_home(visit.db, home_id, visit.form.text("home"), visit.form.optional("address"))
    return visit.done(f"/homes/{home_id}", "Saved.")


@routes.post("/homes/{home_id:int}/time-zone", home_page, record="set the time zone of home {home_id}")
def change_timezone(visit: Visit, home_id: int) -> Reply:
    changed = corrections.change_timezone(visit.db, home_id, visit.form.text("time_zone"))
    notice = "Saved. Past days are being worked out again." if changed else "That is its time zone already."
    return visit.done(f"/homes/{home_id}", notice)


@routes.post("/homes/{home_id:int}/rooms", home_page, record="added a room to home {home_id}")
def add_room(visit: Visit, home_id: int) -> Reply:
    people.ensure_room(visit.db, home_id, visit.form.text("room"))
    return _saved(visit, home_id, visit.form.text("room"))


@routes.post("/homes/{home_id:int}/rooms/change", home_page, record="changed a room of home {home_id}")
def change_room(visit: Visit, home_id: int) -> Reply:
    before = people.room(visit.db, home_id, visit.form.text("room"))
    kind = RoomKind(visit.form.choice("kind", list(RoomKind)))
    name = corrections.rename_room(visit.db, home_id, before.name, visit.form.text("name")).name
    if kind is not before.kind:
        people.ensure_room(visit.db, home_id, name, kind)
    return _saved(visit, home_id, name)


@routes.post("/homes/{home_id:int}/rooms/drop", home_page, record="dropped a room of home {home_id}")
def drop_room(visit: Visit, home_id: int) -> Reply:
    room = corrections.drop_room(visit.db, home_id, visit.form.text("room"), visit.now)
    residents = people.residents_of(visit.db, home_id)
    if residents and room.number in models.learned_rooms(visit.db, home_id):
        return visit.done(f"/residents/{residents[0].id}/survey", "Dropped. Now learn the rooms again.")
    return visit.done(f"/homes/{home_id}", "Dropped.")


def _saved(visit: Visit, home_id: int, name: str) -> Reply:
    kind = people.room(visit.db, home_id, name).kind
    return visit.done(f"/homes/{home_id}", f"Saved, as a room of the kind “{kind}”.")
