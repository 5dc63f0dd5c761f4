"""The guided survey, and the models that come of it."""

from threading import Lock

from hearthwatch.actions import surveying
from hearthwatch.errors import InputError
from hearthwatch.localization.feedback import ADVISED_SCANS, ADVISED_SPACED_SCANS
from hearthwatch.pipeline.radio_changes import radio_change
from hearthwatch.pipeline.training import rooms_learned_late
from hearthwatch.store.people import households
from hearthwatch.store.scans import models, surveys

from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

# A third of a room's scans is taken in each way.
WAYS = (
    "Stand in the middle of the room, and turn slowly",
    "Walk slowly about the whole room",
    "Sit or lie in the usual spot",
)

# Training takes seconds, one of the portal's few connections, and under `up` a share of the gateway's time.
_TRAINING = Lock()

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/survey", record="viewed the survey")
def survey_page(context: RequestContext, resident_id: int) -> Reply:
    db = context.db
    resident = households.resident(db, resident_id)
    paired = surveying.paired_watches(db, resident_id)
    running = next((watch for watch in paired if watch.surveyed_room(context.now)), None)
    by_bursts = bool(paired and (running or paired[-1]).device_id)
    versions = models.versions(db, resident.home_id)
    rooms, learned = households.rooms(db, resident.home_id), models.learned_rooms(db, resident.home_id)
    radio = radio_change(db, resident.home_id)
    return context.show(
        "survey.html",
        resident=resident,
        home=households.home(db, resident.home_id),
        rooms=[room for room in rooms if not room.dropped],
        lingering=[room.name for room in rooms if room.dropped and room.number in learned],
        paired=paired,
        running=running,
        counts=surveys.scan_counts(db, resident.home_id, versions[-1].created_at if radio else None),
        fresh_counts=surveys.scan_counts(db, resident.home_id, running.survey_from) if running else {},
        untrained=surveys.scan_counts(db, resident.home_id, versions[-1].created_at if versions else None),
        versions=versions,
        radio=radio,
        learned_late=rooms_learned_late(db, resident.home_id),
        quality=dict(zip(learned, versions[-1].quality, strict=False)) if versions else {},
        ways=WAYS,
        by_bursts=by_bursts,
        advised=ADVISED_SPACED_SCANS if by_bursts else ADVISED_SCANS,
    )


@routes.post("/residents/{resident_id:int}/survey/start", survey_page)
def start(context: RequestContext, resident_id: int) -> Reply:
    form, afresh = context.form, bool(context.form["afresh"])
    surveying.start_survey(context.db, context.actor, resident_id, form["room"], form["watch"], afresh=afresh)
    return context.done(f"/residents/{resident_id}/survey")


@routes.post("/residents/{resident_id:int}/survey/stop", survey_page)
def stop(context: RequestContext, resident_id: int) -> Reply:
    surveying.stop_survey(context.db, context.actor, resident_id)
    return context.done(f"/residents/{resident_id}/survey")


@routes.post("/residents/{resident_id:int}/survey/train", survey_page, atomic=False)  # it takes seconds
def train(context: RequestContext, resident_id: int) -> Reply:
    home_id = households.resident(context.db, resident_id).home_id
    if not _TRAINING.acquire(blocking=False):
        raise InputError("the server is already learning a home's rooms; try again in a minute")
    try:
        surveying.train_home(context.db, context.actor, home_id, context.clock)
    finally:
        _TRAINING.release()
    return context.done(f"/residents/{resident_id}/survey", "The rooms are learned. See below how well.")


@routes.post("/residents/{resident_id:int}/survey/rework", survey_page)
def rework(context: RequestContext, resident_id: int) -> Reply:
    surveying.rework_history(context.db, context.actor, households.resident(context.db, resident_id).home_id)
    return context.done(
        f"/residents/{resident_id}/survey", "Past days will be worked out again, oldest first."
    )


@routes.post("/residents/{resident_id:int}/survey/roll-back", survey_page)
def roll_back(context: RequestContext, resident_id: int) -> Reply:
    home_id, version = households.resident(context.db, resident_id).home_id, context.form["version"]
    surveying.roll_back(context.db, context.actor, home_id, version)
    return context.done(
        f"/residents/{resident_id}/survey", f"The model of version {version} is in use again."
    )
