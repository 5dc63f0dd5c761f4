"""Teams, homes, rooms and residents."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from itertools import count

from psycopg.errors import InvalidParameterValue
from psycopg.rows import class_row

from hearthwatch.domain import parse
from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.room_kinds import kind_of
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection, scalar
from hearthwatch.store.reports.days import work_out_again
from hearthwatch.store.zone_offsets import teach_zone

MAX_ROOMS = 64


@dataclass(frozen=True, slots=True)
class Team:
    id: int
    name: str


@dataclass(frozen=True, slots=True)
class Home:
    id: int
    team_id: int
    name: str
    timezone: str
    address: str
    model_id: int | None


@dataclass(frozen=True, slots=True)
class Room:
    number: int
    name: str
    kind: RoomKind
    dropped: bool  # from the survey; history still names it
    merged: bool  # it was dropped, and has become the other room of its name


@dataclass(frozen=True, slots=True)
class Resident:
    id: int
    home_id: int
    team_id: int
    name: str
    phone: str
    recorded: bool
    charging_room: int | None
    charging_from: time | None
    charging_until: time | None


_HOMES = "SELECT id, team_id, name, timezone, address, model_id FROM homes"
_RESIDENTS = """
    SELECT r.id, home_id, team_id, r.name, phone, recorded, charging_room, charging_from, charging_until
    FROM residents r JOIN homes h ON h.id = home_id"""


def checked_timezone(db: Connection, typed: str) -> str:
    """The name to store. The database must know it too, and its list may be older than Python's."""
    name = parse.time_zone(typed, "time_zone")
    try:
        with db.transaction():
            db.execute("SELECT now() AT TIME ZONE %s", (name,))
    except InvalidParameterValue:
        raise InputError(f"the database does not know {name}; give a zone with the same clock") from None
    teach_zone(db, name)
    return name


def ensure_team(db: Connection, name: str) -> int:
    """The id of the team of that name, which is added if it is new."""
    return scalar(
        int,
        db.execute(
            """INSERT INTO teams (name) VALUES (%s)
               ON CONFLICT (name) DO UPDATE SET name = teams.name RETURNING id""",
            (name,),
        ),
    )


def lock_team(db: Connection, team_id: int) -> None:
    """Until this transaction ends."""
    if not db.execute("SELECT FROM teams WHERE id = %s FOR NO KEY UPDATE", (team_id,)).rowcount:
        raise InputError(f"there is no team {team_id}")


def teams(db: Connection) -> list[Team]:
    return db.cursor(row_factory=class_row(Team)).execute("SELECT id, name FROM teams ORDER BY id").fetchall()


def add_home(db: Connection, team_id: int, name: str, timezone: str, address: str = "") -> int:
    added = db.execute(
        """INSERT INTO homes (team_id, name, timezone, address)
           SELECT id, %s, %s, %s FROM teams WHERE id = %s RETURNING id""",
        (name, checked_timezone(db, timezone), address, team_id),
    )
    if not added.rowcount:
        raise InputError(f"there is no team {team_id}")
    return scalar(int, added)


def lock_home(db: Connection, home_id: int) -> None:
    """Until this transaction ends."""
    if not db.execute("SELECT FROM homes WHERE id = %s FOR NO KEY UPDATE", (home_id,)).rowcount:
        raise InputError(f"there is no home {home_id}")


def change_home(db: Connection, home_id: int, name: str, address: str) -> None:
    db.execute(
        "UPDATE homes SET name = %s, address = %s WHERE id = %s",
        (name, address, home_id),
    )


def home(db: Connection, home_id: int) -> Home:
    found = db.cursor(row_factory=class_row(Home)).execute(_HOMES + " WHERE id = %s", (home_id,)).fetchone()
    if found is None:
        raise InputError(f"there is no home {home_id}")
    return found


def homes(db: Connection, team_id: int | None = None) -> list[Home]:
    query = _HOMES + " WHERE team_id = coalesce(%s, team_id) ORDER BY id"
    return db.cursor(row_factory=class_row(Home)).execute(query, (team_id,)).fetchall()


def ensure_room(db: Connection, home_id: int, name: str, kind: RoomKind | None = None) -> int:
    """The room's number. It is added if need be, and given the kind if there is one."""
    name = parse.room(name, "room")
    if parse.comparable(name) not in _in_use(db, home_id):
        with db.transaction():  # only now the lock, which training may hold while a batch waits
            add_rooms(db, home_id, [name])
    number = room(db, home_id, name).number
    if kind is not None:
        query = "UPDATE rooms SET kind = %s WHERE home_id = %s AND number = %s AND kind <> %s"
        with db.transaction():
            if db.execute(query, (kind.value, home_id, number, kind.value)).rowcount:
                work_out_again(db, home_id)
    return number


def add_rooms(db: Connection, home_id: int, names: Sequence[str]) -> None:
    """In a transaction, add those that are new, with kinds read from their names. Dropped ones come back."""
    lock_home(db, home_id)
    known = rooms(db, home_id)
    numbers = {parse.comparable(one.name): one.number for one in known if not one.merged}
    unused = count(len(known))
    spelled = {parse.comparable(name): name for name in names}
    wanted = {name: numbers[key] if key in numbers else next(unused) for key, name in spelled.items()}
    if next(unused) > MAX_ROOMS:
        raise InputError(f"a home has at most {MAX_ROOMS} rooms")
    db.execute(
        """INSERT INTO rooms (home_id, number, name, kind)
           SELECT %s, * FROM unnest(%b::int2[], %b::text[], %b::text[])
           ON CONFLICT (home_id, number) DO UPDATE SET dropped = false""",
        (home_id, list(wanted.values()), list(wanted), [kind_of(name).value for name in wanted]),
    )


def rooms(db: Connection, home_id: int) -> list[Room]:
    """In order of number, dropped ones included, so that a presence can index them."""
    query = "SELECT number, name, kind, dropped, merged_into IS NOT NULL FROM rooms WHERE home_id = %s"
    found = db.execute(query + " ORDER BY number", (home_id,))
    return [Room(number, name, RoomKind(kind), *gone) for number, name, kind, *gone in found]


def room(db: Connection, home_id: int, typed: str) -> Room:
    name, named = parse.room(typed, "room"), _in_use(db, home_id)
    if found := named.get(parse.comparable(name)):
        return found
    raise InputError(f"this home has no room {name!r}; it has {', '.join(named) or 'none'}")


def _in_use(db: Connection, home_id: int) -> dict[str, Room]:
    return {parse.comparable(one.name): one for one in rooms(db, home_id) if not one.dropped}


def add_resident(db: Connection, home_id: int, name: str, phone: str = "", *, recorded: bool = False) -> int:
    return scalar(
        int,
        db.execute(
            "INSERT INTO residents (home_id, name, phone, recorded) VALUES (%s, %s, %s, %s) RETURNING id",
            (
                home(db, home_id).id,
                name,
                phone,
                recorded,
            ),
        ),
    )


def change_resident(db: Connection, resident_id: int, name: str, phone: str) -> None:
    db.execute(
        "UPDATE residents SET name = %s, phone = %s WHERE id = %s",
        (name, phone, resident_id),
    )


def set_charging(db: Connection, resident_id: int, habit: tuple[int, time, time] | None) -> None:
    """Record the room's number and the local hours in which the watch lies on its charger."""
    db.execute(
        "UPDATE residents SET charging_room = %s, charging_from = %s, charging_until = %s WHERE id = %s",
        (*(habit or (None, None, None)), resident_id),
    )


def resident(db: Connection, resident_id: int) -> Resident:
    cursor = db.cursor(row_factory=class_row(Resident))
    found = cursor.execute(_RESIDENTS + " WHERE r.id = %s", (resident_id,)).fetchone()
    if found is None:
        raise InputError(f"there is no resident {resident_id}")
    return found


def residents(db: Connection, team_id: int | None = None) -> list[Resident]:
    query = _RESIDENTS + " WHERE team_id = coalesce(%s, team_id) ORDER BY r.id"
    return db.cursor(row_factory=class_row(Resident)).execute(query, (team_id,)).fetchall()


def residents_of(db: Connection, home_id: int) -> list[Resident]:
    query = _RESIDENTS + " WHERE home_id = %s ORDER BY r.id"
    return db.cursor(row_factory=class_row(Resident)).execute(query, (home_id,)).fetchall()
