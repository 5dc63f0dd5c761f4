"""A resident's move to another of the team's homes."""

from hearthwatch.actions import homes, moving
from hearthwatch.store.people import households

from ..formats import timezone_names
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/move", record="viewed the set-up")
def move_page(context: RequestContext, resident_id: int) -> Reply:
    resident = households.resident(context.db, resident_id)
    every = sorted(households.homes(context.db, context.team_id), key=lambda home: home.name)
    return context.show(
        "move.html",
        resident=resident,
        home=households.home(context.db, resident.home_id),
        others=[home for home in every if home.id != resident.home_id],
        timezones=timezone_names(),
    )


@routes.post("/residents/{resident_id:int}/move", move_page)
def move_to_known_home(context: RequestContext, resident_id: int) -> Reply:
    return _move(context, resident_id, context.form.integer("to"))


@routes.post("/residents/{resident_id:int}/move/new", move_page)
def move_to_new_home(context: RequestContext, resident_id: int) -> Reply:
    typed = (context.form[name] for name in ("home", "time_zone", "address", "rooms"))
    return _move(context, resident_id, homes.add_home(context.db, context.actor, context.team_id, *typed))


def _move(context: RequestContext, resident_id: int, home_id: int) -> Reply:
    moving.move_to_home(context.db, context.actor, resident_id, home_id)
    return context.done(f"/residents/{resident_id}/setup", "Moved. Check what is left to do below.")
