"""The guided survey, and the models that come of it."""

from threading import Lock

from hearthwatch.errors import InputError
from hearthwatch.localization.feedback import ADVISED_SCANS
from hearthwatch.store import models, people, surveys, watches
from hearthwatch.store.watches import Watch
from hearthwatch.training import train_home

from ..routing import Access, Routes
from ..visit import Reply, Visit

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
def survey_page(visit: Visit, resident_id: int) -> Reply:
    db = visit.db
    resident = people.resident(db, resident_id)
    paired = _paired(visit, resident_id)
    running = next((watch for watch in paired if watch.surveyed_room(visit.now)), None)
    versions = models.versions(db, resident.home_id)
    rooms, learned = people.rooms(db, resident.home_id), models.learned_rooms(db, resident.home_id)
    return visit.show(
        "survey.html",
        resident=resident,
        home=people.home(db, resident.home_id),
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
def start(visit: Visit, resident_id: int) -> Reply:
    paired = _paired(visit, resident_id)
    if not paired:
        raise InputError("pair a watch first: the survey is taken with it")
    # One watch only. Another, lying on its charger in the bedroom, would teach the model a falsehood.
    chosen = visit.form.integer("watch") if visit.form.optional("watch") else paired[-1].id
    if chosen not in {watch.id for watch in paired}:
        raise InputError("that watch is not paired with this resident")
    room = visit.form.text("room")
    if visit.form.optional("afresh"):
        home_id = people.resident(visit.db, resident_id).home_id
        surveys.retire_rooms(visit.db, home_id, [people.ensure_room(visit.db, home_id, room)], visit.now)
    _stop(visit, resident_id)
    surveys.start_survey(visit.db, chosen, room, visit.now)
    return visit.done(f"/residents/{resident_id}/survey")


@routes.post("/residents/{resident_id:int}/survey/stop", survey_page, record="ended the survey of a room")
def stop(visit: Visit, resident_id: int) -> Reply:
    _stop(visit, resident_id)
    return visit.done(f"/residents/{resident_id}/survey")


@routes.post("/residents/{resident_id:int}/survey/train", survey_page, atomic=False)  # it takes seconds
def train(visit: Visit, resident_id: int) -> Reply:
    home_id = people.resident(visit.db, resident_id).home_id
    _stop(visit, resident_id)
    if not _TRAINING.acquire(blocking=False):
        raise InputError("the server is already learning a home's rooms; try again in a minute")
    try:
        trained = train_home(visit.db, home_id, visit.clock)
    finally:
        _TRAINING.release()
    visit.record(f"trained version {trained.version} of the home's model", resident_id)
    return visit.done(f"/residents/{resident_id}/survey", "The rooms are learned. See below how well.")


@routes.post("/residents/{resident_id:int}/survey/roll-back", survey_page)
def roll_back(visit: Visit, resident_id: int) -> Reply:
    version = visit.form.integer("version")
    models.roll_back(visit.db, people.resident(visit.db, resident_id).home_id, version, visit.now)
    visit.record(f"rolled the home's model back to version {version}", resident_id)
    return visit.done(f"/residents/{resident_id}/survey", f"The model of version {version} is in use again.")


def _paired(visit: Visit, resident_id: int) -> list[Watch]:
    return [watch for watch in watches.watches(visit.db, resident_id) if watch.revoked_at is None]


def _stop(visit: Visit, resident_id: int) -> None:
    for watch in _paired(visit, resident_id):
        surveys.end_survey(visit.db, watch.id, visit.now)
