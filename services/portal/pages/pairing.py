"""Pairing a resident's watches, and revoking them."""

import json

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.store import devices, overview, watches

from ..routing import Access, Routes
from ..visit import Reply, Visit

LATELY = 5 * MINUTE  # a watch that was heard this recently is sending

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/watches", record="viewed the watches")
def watches_page(visit: Visit, resident_id: int, token: str | None = None) -> Reply:
    url = f"{visit.settings.base_url}/v1/scans"
    return visit.show(
        "watches.html",
        state=overview.resident(visit.db, resident_id),
        watches=watches.watches(visit.db, resident_id),
        heard=devices.last_heard(visit.db, resident_id, visit.now - DAY),
        lately=visit.now - LATELY,
        url=url,
        token=token,
        pairing=json.dumps({"url": url, "token": token}, separators=(",", ":")),
    )


@routes.post("/residents/{resident_id:int}/watches", watches_page, record="paired a watch")
def pair(visit: Visit, resident_id: int) -> Reply:
    _, token = watches.pair_watch(visit.db, resident_id, visit.now, visit.form.optional("label"))
    return watches_page(visit, resident_id, token)


@routes.post("/watches/{watch_id:int}/revoke", None, record="revoked watch {watch_id}")
def revoke(visit: Visit, watch_id: int) -> Reply:
    watches.revoke_watch(visit.db, watch_id, visit.now)
    resident_id = watches.watch(visit.db, watch_id).resident_id
    return visit.done(
        f"/residents/{resident_id}/watches", "That watch can no longer send. The history is kept."
    )
