"""Adding a resident, and changing what is known of them."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.errors import FieldError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.people.responder_details import NOT_RECORDED, ResponderDetails, save_responder_details


def add_resident(
    db: Connection,
    actor: Actor,
    home_id: int,
    name: str,
    phone: str = "",
    responder: ResponderDetails = NOT_RECORDED,
) -> int:
    details = parse.line(name, "name"), parse.phone(phone, "phone")
    with db.transaction():
        resident_id = households.add_resident(db, home_id, *details)
        save_responder_details(db, resident_id, _checked(responder))
        actor.record_for_resident(db, resident_id, "added the resident")
    return resident_id


def change_resident(db: Connection, actor: Actor, resident_id: int, name: str, phone: str) -> None:
    details = parse.line(name, "name"), parse.phone(phone, "phone")
    with db.transaction():
        households.change_resident(db, resident_id, *details)
        actor.record_for_resident(db, resident_id, "changed the name or phone")


def set_charging(db: Connection, actor: Actor, resident_id: int, room: str, hours: tuple[str, str]) -> None:
    """Say where, and in which local hours, the watch lies on its charger. Without a room, forget that."""
    habit = None
    if room.strip():
        start, end = parse.time_of_day(hours[0], "from"), parse.time_of_day(hours[1], "until")
        if start == end:
            raise FieldError("until", "must be a different time from when charging starts")
        habit = households.room(db, households.resident(db, resident_id).home_id, room).number, start, end
    with db.transaction():
        households.set_charging(db, resident_id, habit)
        actor.record_for_resident(db, resident_id, "changed the charging hours")


def set_responder_details(db: Connection, actor: Actor, resident_id: int, typed: ResponderDetails) -> None:
    details = _checked(typed)
    with db.transaction():
        actor.record_for_resident(db, resident_id, "changed what a responder needs to know")
        save_responder_details(db, resident_id, details)


def _checked(typed: ResponderDetails) -> ResponderDetails:
    return ResponderDetails(
        *(parse.line(text, name, required=False) for name, text in typed._asdict().items())
    )
