"""The record of who has looked at, exported or changed what."""

from zoneinfo import ZoneInfo

from hearthwatch.rhythm.days import day_bounds
from hearthwatch.store.people import accounts, audit, households

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

ENTRIES_A_PAGE = 100
FILTERS = ("resident", "person", "from", "to", "before")

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/record", record="viewed the record")
def record_page(context: RequestContext) -> Reply:
    form, zone = context.form, ZoneInfo(context.account.timezone)
    typed = {name: form.optional(name) for name in FILTERS if form.optional(name)}
    wanted = audit.Filter(
        resident_id=form.integer("resident") if "resident" in typed else None,
        person=typed.get("person"),
        since=day_bounds(form.day("from"), zone)[0] if "from" in typed else None,
        until=day_bounds(form.day("to"), zone)[1] if "to" in typed else None,
        before_id=form.integer("before") if "before" in typed else None,
    )
    entries = audit.entries(context.db, context.team_id, ENTRIES_A_PAGE, wanted)
    ours = (one for one in households.residents(context.db, context.team_id) if one.id == wanted.resident_id)
    return context.show(
        "record.html",
        entries=entries,
        typed=typed,
        resident=next(ours, None) if "resident" in typed else None,
        people=[account.signature for account in accounts.list_accounts(context.db, context.team_id)],
        older=typed | {"before": entries[-1].id} if len(entries) == ENTRIES_A_PAGE else None,
    )
