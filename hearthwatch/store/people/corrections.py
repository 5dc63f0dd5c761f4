"""Mending a home that was set up wrongly. Its rooms keep their numbers, so its history still reads."""

from hearthwatch.domain import parse
from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.room_kinds import kind_of
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.people.households import Room
from hearthwatch.store.reports.days import work_out_again
from hearthwatch.store.scans import surveys

_RESIDENTS = "SELECT id FROM residents WHERE home_id = %(home)s"
_SURVEYED_AS = f"""UPDATE watches SET survey_room = %(new)s
                   WHERE resident_id IN ({_RESIDENTS}) AND survey_room = %(old)s"""


def rename_room(db: Connection, home_id: int, old: str, new: str) -> Room:
    """A room of the kind `other` has its kind read from the new name, in case a typing error hid it.

    A dropped room of that name is merged into it, and so is the time that was spent there.
    """
    with db.transaction():
        households.lock_home(db, home_id)
        room, name = households.room(db, home_id, old), parse.room(new, "name")
        if name == room.name:
            return room
        others = (one for one in households.rooms(db, home_id) if one != room and not one.merged)
        namesakes = [one for one in others if parse.comparable(one.name) == parse.comparable(name)]
        if any(not one.dropped for one in namesakes):
            raise InputError(f"this home already has a room {name!r}; to make the two one, drop that first")
        db.execute(
            "UPDATE rooms SET merged_into = %s, name = %s, kind = %s WHERE home_id = %s AND name = ANY(%s)",
            (room.number, room.name, room.kind.value, home_id, [one.name for one in namesakes]),
        )
        kind = kind_of(name) if room.kind is RoomKind.OTHER else room.kind
        db.execute(
            "UPDATE rooms SET name = %s, kind = %s WHERE home_id = %s AND number = %s",
            (name, kind.value, home_id, room.number),
        )
        db.execute(_SURVEYED_AS, {"home": home_id, "old": room.name, "new": name})
        work_out_again(db, home_id)
        return households.room(db, home_id, name)


def drop_room(db: Connection, home_id: int, name: str, now: int) -> Room:
    """Leave a room and its scans out of the next model. Adding or surveying it brings the room back."""
    with db.transaction():
        households.lock_home(db, home_id)
        room = households.room(db, home_id, name)
        if any(one.charging_room == room.number for one in households.residents_of(db, home_id)):
            raise InputError(f"a watch charges in {room.name!r}; choose another charging room first")
        db.execute(
            "UPDATE rooms SET dropped = true WHERE home_id = %s AND number = %s", (home_id, room.number)
        )
        db.execute(_SURVEYED_AS, {"home": home_id, "old": room.name, "new": None})
        surveys.retire_rooms(db, home_id, [room.number], now)
        return room


def change_timezone(db: Connection, home_id: int, typed: str) -> bool:
    """Have every day and limit worked out again on the right clock. False if the zone is the same."""
    values = {"home": home_id, "zone": households.checked_timezone(db, typed)}
    if households.home(db, home_id).timezone == values["zone"]:
        return False
    with db.transaction():
        for statement in (
            # First, because it waits for a daily job that is still on the old clock.
            f"""UPDATE settlings s
                SET changed_from = (SELECT min(start_at) FROM stays WHERE resident_id = s.resident_id)
                WHERE resident_id IN ({_RESIDENTS})""",
            "UPDATE homes SET timezone = %(zone)s WHERE id = %(home)s",
            f"DELETE FROM days WHERE resident_id IN ({_RESIDENTS})",
            f"DELETE FROM day_summaries WHERE resident_id IN ({_RESIDENTS})",
            f"""UPDATE rhythms SET closed_until = NULL, next_close = NULL, profile = NULL
                WHERE resident_id IN ({_RESIDENTS})""",
            # Charging hours are local too, so those residents' scans are settled again.
            f"""INSERT INTO late_scans (resident_id, time)
                SELECT resident_id, min(start_at) FROM stays
                WHERE resident_id IN ({_RESIDENTS} AND charging_room IS NOT NULL) GROUP BY resident_id""",
        ):
            db.execute(statement, values)
    return True
