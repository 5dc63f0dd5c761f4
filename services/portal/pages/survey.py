"""The guided survey, and the models that come of it."""

from threading import Lock

from hearthwatch.errors import InputError
from hearthwatch.localization.feedback import ADVISED_SCANS
from hearthwatch.pipeline.training import train_home
from hearthwatch.store.people import households, watches
from hearthwatch.store.people.watches import Watch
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
    paired = _paired(context, resident_id)
    running = next((watch for watch in paired if watch.surveyed_room(context.now)), None)
    versions = models.versions(db, resident.home_id)
    rooms, learned = households.rooms(db, resident.home_id), models.learned_rooms(db, resident.home_id)
    return context.show(
        "survey.html",
        resident=resident,
        home=households.home(db, resident.home_id),
        rooms=[room for room in rooms if not room.dropped],
        lingering=[room.name for room in rooms if room.dropped and room.number in learned],
        paired=paired,
        running=running,
        counts=surveys.scan_counts(db, resident.home_id),
        fresh_counts=surveys.scan_counts(db, resident.home_id, running.survey_from) if running else {},
        untrained=surveys.scan_counts(db, resident.home_id, versions[-1].created_at if versions else None),
        versions=versions,
        quality=dict(zip(learned, versions[-1].quality, strict=False)) if versions else {},
        ways=WAYS,
        advised=ADVISED_SCANS,
    )


@routes.post("/residents/{resident_id:int}/survey/start", survey_page, record="began to survey a room")
def start(context: RequestContext, resident_id: int) -> Reply:
    paired = _paired(context, resident_id)
    if not paired:
        raise InputError("pair a watch first: the survey is taken with it")
    # One watch only. Another, lying on its charger in the bedroom, would teach the model a falsehood.
    chosen = context.form.integer("watch") if context.form.optional("watch") else paired[-1].id
    if chosen not in {watch.id for watch in paired}:
        raise InputError("that watch is not paired with this resident")
    room = context.form.text("room")
    if context.form.optional("afresh"):
        home_id = households.resident(context.db, resident_id).home_id
        surveys.retire_rooms(
            context.db, home_id, [households.ensure_room(context.db, home_id, room)], context.now
        )
    _stop(context, resident_id)
    surveys.start_survey(context.db, chosen, room, context.now)
    return context.done(f"/residents/{resident_id}/survey")


@routes.post("/residents/{resident_id:int}/survey/stop", survey_page, record="ended the survey of a room")
def stop(context: RequestContext, resident_id: int) -> Reply:
    _stop(context, resident_id)
    return context.done(f"/residents/{resident_id}/survey")


@routes.post("/residents/{resident_id:int}/survey/train", survey_page, atomic=False)  # it takes seconds
def train(context: RequestContext, resident_id: int) -> Reply:
    home_id = households.resident(context.db, resident_id).home_id
    _stop(context, resident_id)
    if not _TRAINING.acquire(blocking=False):
        raise InputError("the server is already learning a home's rooms; try again in a minute")
    try:
        trained = train_home(context.db, home_id, context.clock)
    finally:
        _TRAINING.release()
    context.record(f"trained version {trained.version} of the home's model", resident_id)
    return context.done(f"/residents/{resident_id}/survey", "The rooms are learned. See below how well.")


@routes.post("/residents/{resident_id:int}/survey/roll-back", survey_page)
def roll_back(context: RequestContext, resident_id: int) -> Reply:
    version = context.form.integer("version")
    models.roll_back(context.db, households.resident(context.db, resident_id).home_id, version, context.now)
    context.record(f"rolled the home's model back to version {version}", resident_id)
    return context.done(
        f"/residents/{resident_id}/survey", f"The model of version {version} is in use again."
    )


def _paired(context: RequestContext, resident_id: int) -> list[Watch]:
    return [watch for watch in watches.watches(context.db, resident_id) if watch.revoked_at is None]


def _stop(context: RequestContext, resident_id: int) -> None:
    for watch in _paired(context, resident_id):
        surveys.end_survey(context.db, watch.id, context.now)
