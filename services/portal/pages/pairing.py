"""Pairing a resident's watches, and revoking them."""

import json

from hearthwatch.actions import pairing
from hearthwatch.clock import DAY, MINUTE
from hearthwatch.store.people import watches
from hearthwatch.store.reports import devices, overview

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

LATELY = 5 * MINUTE  # a watch that was heard this recently is sending

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/watches", record="viewed the watches")
def watches_page(context: RequestContext, resident_id: int, token: str | None = None) -> Reply:
    url = f"{context.settings.base_url}/v1/scans"
    return context.show(
        "watches.html",
        state=overview.resident(context.db, resident_id),
        watches=watches.watches(context.db, resident_id),
        heard=devices.last_heard(context.db, resident_id, context.now - DAY),
        lately=context.now - LATELY,
        url=url,
        token=token,
        pairing=json.dumps({"url": url, "token": token}, separators=(",", ":")),
    )


@routes.post("/residents/{resident_id:int}/watches", watches_page)
def pair(context: RequestContext, resident_id: int) -> Reply:
    watch_id, token = pairing.pair_watch(context.db, context.actor, resident_id, context.form["label"])
    if context.form.optional("replace"):
        pairing.retire_other_watches(context.db, context.actor, watch_id)
    return watches_page(context, resident_id, token)


@routes.post("/watches/{watch_id:int}/revoke", None)
def revoke(context: RequestContext, watch_id: int) -> Reply:
    pairing.revoke_watch(context.db, context.actor, watch_id)
    resident_id = watches.watch(context.db, watch_id).resident_id
    return context.done(
        f"/residents/{resident_id}/watches", "That watch can no longer send. The history is kept."
    )
