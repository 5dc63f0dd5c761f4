"""Adding a home, and mending its details and its rooms."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.domain.presence import RoomKind
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import corrections, households
from hearthwatch.store.people.households import Room


def add_home(
    db: Connection, actor: Actor, team_id: int, name: str, time_zone: str, address: str = "", rooms: str = ""
) -> int:
    name, address = parse.line(name, "home"), parse.line(address, "address", required=False)
    room_names = parse.rooms(rooms, "rooms")
    with db.transaction():
        home_id = households.add_home(db, team_id, name, time_zone, address)
        households.add_rooms(db, home_id, room_names)
        actor.record(db, team_id, f"added home {home_id}")
    return home_id


def change_home(db: Connection, actor: Actor, home_id: int, name: str, address: str) -> None:
    details = parse.line(name, "home"), parse.line(address, "address", required=False)
    with db.transaction():
        households.change_home(db, home_id, *details)
        actor.record_for_home(db, home_id, f"changed home {home_id}")


def change_time_zone(db: Connection, actor: Actor, home_id: int, time_zone: str) -> bool:
    """Every past day is worked out again. False if that was its zone already."""
    with db.transaction():
        if changed := corrections.change_timezone(db, home_id, time_zone):
            actor.record_for_home(db, home_id, f"set the time zone of home {home_id}")
    return changed


def add_rooms(db: Connection, actor: Actor, home_id: int, rooms: str) -> list[Room]:
    """Add each in a list, with its kind read from its name. One that was dropped comes back."""
    names = parse.rooms(rooms, "rooms")
    if names:
        with db.transaction():
            households.add_rooms(db, home_id, names)
            actor.record_for_home(db, home_id, f"added rooms to home {home_id}")
    return [households.room(db, home_id, name) for name in names]


def set_room(db: Connection, actor: Actor, home_id: int, room: str, kind: str) -> None:
    """Add a room of that kind, or correct its kind."""
    name, chosen = parse.room(room, "room"), parse.choice(kind, "kind", RoomKind)
    with db.transaction():
        households.ensure_room(db, home_id, name, chosen)
        actor.record_for_home(db, home_id, f"added or changed a room of home {home_id}")


def change_room(db: Connection, actor: Actor, home_id: int, room: str, name: str, kind: str = "") -> Room:
    """Rename a room, in its history too. Without a kind, the new name may correct the one it has."""
    name, chosen = parse.room(name, "name"), parse.choice(kind, "kind", RoomKind) if kind else None
    with db.transaction():
        corrections.rename_room(db, home_id, room, name)
        if chosen:
            households.ensure_room(db, home_id, name, chosen)
        actor.record_for_home(db, home_id, f"changed a room of home {home_id}")
        return households.room(db, home_id, name)


def drop_room(db: Connection, actor: Actor, home_id: int, room: str) -> Room:
    with db.transaction():
        dropped = corrections.drop_room(db, home_id, room, actor.now)
        actor.record_for_home(db, home_id, f"dropped a room of home {home_id}")
    return dropped
