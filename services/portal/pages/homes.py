"""A home's own page: its rooms, its name and address, and its time zone."""

from hearthwatch.actions import homes
from hearthwatch.domain.presence import RoomKind
from hearthwatch.errors import FieldError
from hearthwatch.store.people import households
from hearthwatch.store.scans import models

from ..formats import timezone_names
from ..forms import Form
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/homes/{home_id:int}", record="viewed home {home_id}")
def home_page(context: RequestContext, home_id: int) -> Reply:
    rooms = households.rooms(context.db, home_id)
    return context.show(
        "home.html",
        home=households.home(context.db, home_id),
        rooms=rooms,
        room_values=_room_values(rooms),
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
def save_rooms(context: RequestContext, home_id: int) -> Reply:
    """Only what was edited on the page is saved, so that it undoes nobody else's change."""
    db, actor, form = context.db, context.actor, context.form
    rows = [room.number for room in households.rooms(db, home_id) if form[f"room_{room.number}"]]
    dropped = [homes.drop_room(db, actor, home_id, form[f"room_{n}"]) for n in rows if form[f"drop_{n}"]]
    saved = [_change_room(context, home_id, n) for n in rows if _is_edited(form, n) and not form[f"drop_{n}"]]
    saved += homes.add_rooms(db, actor, home_id, form["rooms"])

    residents, learned = households.residents_of(db, home_id), models.learned_rooms(db, home_id)
    if residents and any(room.number in learned for room in dropped):
        return context.done(f"/residents/{residents[0].id}/survey", "Saved. Now learn the rooms again.")
    return context.done(f"/homes/{home_id}", "Saved. Check each room\u2019s kind." if saved else "Saved.")


def _room_values(rooms: list[households.Room]) -> dict[str, str]:
    """Each row's fields. `room` and `was` keep the name and the kind that the page showed."""
    return {
        f"{field}_{room.number}": value
        for room in rooms
        for field, value in {
            "room": room.name,
            "name": room.name,
            "was": room.kind,
            "kind": room.kind,
        }.items()
    }


def _is_edited(form: Form, row: int) -> bool:
    return (form[f"name_{row}"], form[f"kind_{row}"]) != (form[f"room_{row}"], form[f"was_{row}"])


def _change_room(context: RequestContext, home_id: int, row: int) -> households.Room:
    room, name, was, kind = (context.form[f"{field}_{row}"] for field in ("room", "name", "was", "kind"))
    try:
        return homes.change_room(context.db, context.actor, home_id, room, name, "" if kind == was else kind)
    except FieldError as error:
        raise FieldError(f"{error.field}_{row}", error.problem) from None
