"""Setting up a care watch: its id, the SMS that points it here, and the trials of its alarms."""

from hearthwatch.actions import care_watches as actions
from hearthwatch.clock import MINUTE
from hearthwatch.protocols.care_watch.commands import STATUS_SMS, pointing_sms
from hearthwatch.store.people import care_watches, households, watch_commands
from hearthwatch.store.reports import overview

from ...runtime.advice import care_watch_obstacle
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

USUALLY_CONNECTS_WITHIN = 5 * MINUTE  # of pairing, with time to send the SMS

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/care-watch", record="viewed the care watch")
def care_watch_page(context: RequestContext, resident_id: int) -> Reply:
    endpoint = context.settings.watch_endpoint
    return context.show(
        "care_watch.html",
        resident=households.resident(context.db, resident_id),
        state=overview.resident(context.db, resident_id),
        care=care_watches.care_watch_of(context.db, resident_id),
        obstacle=care_watch_obstacle(context.settings),
        status_sms=STATUS_SMS,
        pointing_sms=pointing_sms(*endpoint) if endpoint else None,
        overdue=context.now - USUALLY_CONNECTS_WITHIN,
        lately=context.now - watch_commands.REACHABLE_FOR,
    )


@routes.post("/residents/{resident_id:int}/care-watch", care_watch_page)
def pair(context: RequestContext, resident_id: int) -> Reply:
    actions.pair_care_watch(context.db, context.actor, resident_id, context.form["device_id"], "Care watch")
    return context.done(f"/residents/{resident_id}/care-watch")


@routes.post("/residents/{resident_id:int}/care-watch/trial", care_watch_page)
def set_trial(context: RequestContext, resident_id: int) -> Reply:
    actions.set_trial(context.db, context.actor, resident_id, context.form["trial"])
    return context.done(f"/residents/{resident_id}/care-watch")


@routes.post("/residents/{resident_id:int}/care-watch/press", None, access=Access.MEMBER)
def press_simulated_button(context: RequestContext, resident_id: int) -> Reply:
    actions.press_simulated_button(context.db, context.actor, resident_id)
    return context.done(f"/residents/{resident_id}", "The simulated watch has sent its alarm.")
