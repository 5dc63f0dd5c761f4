"""Surveying a home's rooms, and choosing the model that is in force."""

from pathlib import Path

from hearthwatch.actions.actor import Actor
from hearthwatch.clock import Clock
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.files.hints import NO_HINTS, Hints
from hearthwatch.files.scans import read_survey
from hearthwatch.localization import methods
from hearthwatch.pipeline import training
from hearthwatch.pipeline.radio_changes import retire_outdated_scans
from hearthwatch.pipeline.training import Trained
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, watches
from hearthwatch.store.people.watches import Watch
from hearthwatch.store.scans import models, surveys


def start_survey(
    db: Connection, actor: Actor, resident_id: int, room: str, watch: str = "", *, afresh: bool = False
) -> None:
    """Label the scans of that watch, or else of the newest. `afresh` leaves the room's older scans out.

    After a change of Wi-Fi, every room's older scans are left out.
    """
    paired = [one.id for one in paired_watches(db, resident_id)]
    if not paired:
        raise InputError("pair a watch first: the survey is taken with it")
    # One watch only. Another, lying on its charger in the bedroom, would teach the model a falsehood.
    chosen = parse.whole_number(watch, "watch") if watch.strip() else paired[-1]
    if chosen not in paired:
        raise InputError("that watch is not paired with this resident")
    room = parse.room(room, "room")
    with db.transaction():
        home_id = households.resident(db, resident_id).home_id
        retire_outdated_scans(db, home_id, actor.now)
        if afresh:
            surveys.retire_rooms(db, home_id, [households.ensure_room(db, home_id, room)], actor.now)
        _end_surveys(db, resident_id, actor.now)
        surveys.start_survey(db, chosen, room, actor.now)
        actor.record_for_resident(db, resident_id, "began to survey a room")


def stop_survey(db: Connection, actor: Actor, resident_id: int) -> None:
    with db.transaction():
        _end_surveys(db, resident_id, actor.now)
        actor.record_for_resident(db, resident_id, "ended the survey of a room")


def train_home(
    db: Connection,
    actor: Actor,
    home_id: int,
    clock: Clock,
    method: str = methods.DEFAULT,
    survey: Path | None = None,
    hints: Hints = NO_HINTS,
    accept_no_away: bool = False,
) -> Trained:
    """End the home's surveys, and put a new model in force. A `survey` file replaces its rooms' scans.

    It takes seconds, so call it outside a transaction.
    """
    if method in methods.METHODS and method not in methods.GIVE_AWAY and not accept_no_away:
        raise InputError(
            f"{method} cannot tell that a resident is out, so no outing would be shown and no alert about "
            f"one raised. Use {methods.DEFAULT}, or accept that with --accept-no-away"
        )
    for resident in households.residents_of(db, home_id):
        _end_surveys(db, resident.id, actor.now)
    if survey is None:
        trained = training.train_home(db, home_id, clock, method)
    else:
        labelled = read_survey(survey, households.home(db, home_id).timezone, hints)
        trained = training.train_home_from(db, home_id, labelled, clock, method)
    actor.record_for_home(db, home_id, f"trained version {trained.version} of the model of home {home_id}")
    return trained


def roll_back(db: Connection, actor: Actor, home_id: int, version: str) -> int:
    """Put an earlier model in force again, and give its new version."""
    earlier = parse.whole_number(version, "version", least=1)
    with db.transaction():
        renewed = models.roll_back(db, home_id, earlier, actor.now)
        actor.record_for_home(db, home_id, f"rolled the model of home {home_id} back to version {earlier}")
    return renewed


def rework_history(db: Connection, actor: Actor, home_id: int) -> None:
    """Work the kept scans out again by the model in force, as after a forgotten room was surveyed."""
    with db.transaction():
        training.rework_history(db, home_id, actor.now)
        actor.record_for_home(db, home_id, f"had the kept scans of home {home_id} worked out again")


def paired_watches(db: Connection, resident_id: int) -> list[Watch]:
    return [watch for watch in watches.watches(db, resident_id) if watch.revoked_at is None]


def _end_surveys(db: Connection, resident_id: int, now: int) -> None:
    for watch in paired_watches(db, resident_id):
        surveys.end_survey(db, watch.id, now)
