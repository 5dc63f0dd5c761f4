"""From a home's stored survey to its next model."""

from functools import partial
from typing import NamedTuple

from hearthwatch.clock import Clock
from hearthwatch.domain.scans import Survey
from hearthwatch.errors import InputError
from hearthwatch.localization import methods
from hearthwatch.localization.feedback import RoomQuality, assess
from hearthwatch.localization.model_file import dump_model
from hearthwatch.pipeline.radio_changes import refuse_mixed_survey, retire_outdated_scans
from hearthwatch.store.connection import Connection, allow_slow_transaction
from hearthwatch.store.people import households
from hearthwatch.store.scans import models, surveys


class Trained(NamedTuple):
    version: int
    quality: tuple[RoomQuality, ...]


def train_home(db: Connection, home_id: int, clock: Clock, method: str = methods.DEFAULT) -> Trained:
    """Train on the stored survey, and put the model in force. If that is refused, the old model stays."""
    with db.transaction():
        retire_outdated_scans(db, home_id, clock())
        _refuse_to_forget(db, home_id)
    return _train(db, home_id, clock, method)


def train_home_from(
    db: Connection, home_id: int, survey: Survey, clock: Clock, method: str = methods.DEFAULT
) -> Trained:
    """Replace the stored scans of the rooms in `survey`, and train: both, or neither."""
    with db.transaction():
        allow_slow_transaction(db)
        numbers = [households.ensure_room(db, home_id, room) for room in survey.rooms]
        retire_outdated_scans(db, home_id, clock())
        surveys.retire_rooms(db, home_id, numbers, clock())
        for label, room in enumerate(survey.rooms):
            surveys.add_scans(db, home_id, room, survey.scans[survey.labels == label])
        _refuse_to_forget(db, home_id)
        return _train(db, home_id, clock, method)


def rooms_learned_late(db: Connection, home_id: int) -> list[str]:
    """The rooms that the last training added, whose past is still shown as time elsewhere."""
    versions = models.versions(db, home_id)
    if len(versions) < 2 or versions[-1].backdated:
        return []
    rooms = households.rooms(db, home_id)
    before, now = (models.room_numbers(db, version.id) for version in versions[-2:])
    return [rooms[number].name for number in now if number not in before]


def rework_history(db: Connection, home_id: int, now: int) -> int:
    """Have the model in force settle the kept scans again, and give its new version.

    It goes back only to when survey scans were last set aside: before that, the home may have been different.
    """
    if not models.versions(db, households.home(db, home_id).id):
        raise InputError("this home has no model yet")
    return models.backdate(db, home_id, surveys.last_retired_at(db, home_id) or 0, now)


def _train(db: Connection, home_id: int, clock: Clock, method: str) -> Trained:
    survey = surveys.read_survey(db, households.home(db, home_id).id)
    if versions := models.versions(db, home_id):
        refuse_mixed_survey(survey, versions[-1].created_at)
    # Before training, during which a room may be renamed.
    numbers = [households.ensure_room(db, home_id, room) for room in survey.rooms]
    model = methods.train(survey, method)
    quality = assess(survey, partial(methods.train, method=method))
    return Trained(
        models.add_model(db, home_id, clock(), method, numbers, quality, dump_model(model)), quality
    )


def _refuse_to_forget(db: Connection, home_id: int) -> None:
    """A room whose new survey brought no scans would otherwise drop out of the model unnoticed."""
    counts, rooms = surveys.scan_counts(db, home_id), households.rooms(db, home_id)
    known = [rooms[number] for number in models.learned_rooms(db, home_id)]
    if emptied := [room.name for room in known if not room.dropped and room.number not in counts]:
        raise InputError(f"there are no new scans of {', '.join(emptied)} yet, so the model in use stays")
