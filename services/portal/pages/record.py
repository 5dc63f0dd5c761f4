"""The record of who has looked at, exported or changed what."""

from hearthwatch.store.people import audit

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

ENTRIES_A_PAGE = 100

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/record", record="viewed the record")
def record_page(context: RequestContext) -> Reply:
    filters = {
        name: context.form.integer(name) for name in ("resident", "before") if context.form.optional(name)
    }
    entries = audit.entries(
        context.db, context.team_id, ENTRIES_A_PAGE, filters.get("resident"), filters.get("before")
    )
    older = filters | {"before": entries[-1].id} if len(entries) == ENTRIES_A_PAGE else None
    return context.show("record.html", entries=entries, older=older)
