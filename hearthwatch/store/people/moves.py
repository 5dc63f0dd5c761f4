"""A resident's move to another home, and a home's to another team. History goes with them."""

from collections.abc import Collection

import numpy as np

from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.store.alerts import checks
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import surveys


def _renumbered(presence: str) -> str:
    """SQL for the presence as the new home numbers it. One that is no room finds nothing, and stays."""
    return f"coalesce((%(numbers)s::smallint[])[{presence} + 1], {presence})"


# The presence is bytes 5 and 6 of each estimate's eight, as the view `live_estimates` reads them.
_PACKED = "('x' || encode(substr(estimates, i + 5, 2), 'hex'))::bit(32)::integer >> 16"
_MOVE = (
    # These two first: they wait for a run of settling, and fail a batch that is still on the old home.
    "SELECT FROM settlings WHERE resident_id = %(id)s FOR NO KEY UPDATE",
    """UPDATE resident_states SET version = version + 1, presence = NULL, probability = NULL, since = NULL,
           model_id = NULL, radio_changed = false, stay_state = '' WHERE resident_id = %(id)s""",
    "UPDATE homes SET left_by = %(id)s WHERE id = (SELECT home_id FROM residents WHERE id = %(id)s)",
    """UPDATE residents SET home_id = %(home)s, moved_at = from_millis(%(now)s),
           charging_room = NULL, charging_from = NULL, charging_until = NULL WHERE id = %(id)s""",
    f"UPDATE stays SET presence = {_renumbered('presence')} WHERE resident_id = %(id)s",
    f"UPDATE live_stays SET presence = {_renumbered('presence')} WHERE resident_id = %(id)s",
    "UPDATE whereabouts SET presence = NULL, findings = '[]' WHERE resident_id = %(id)s",
    f"""UPDATE days SET longest_stay_presence = {_renumbered("longest_stay_presence")}
        WHERE resident_id = %(id)s""",
    f"""UPDATE uploads SET estimates = (
            SELECT string_agg(substr(estimates, i + 1, 4) || int2send({_renumbered("old")}::smallint)
                              || substr(estimates, i + 7, 2), '' ORDER BY i)
            FROM generate_series(0, length(estimates) - 8, 8) AS i, CAST({_PACKED} AS integer) AS old)
        WHERE resident_id = %(id)s AND estimates <> ''""",
)


def move_to_home(db: Connection, resident_id: int, home_id: int, now: int) -> None:
    """In a transaction. The new home's model scores their scans from `now` on, and none before."""
    for watch in watches.watches(db, resident_id):
        surveys.end_survey(db, watch.id, now)
    numbers = _carry_rooms(db, households.resident(db, resident_id).home_id, home_id)
    for statement in _MOVE:
        db.execute(statement, {"id": resident_id, "home": home_id, "now": now, "numbers": numbers})
    _renumber_minutes(db, resident_id, numbers, len(households.rooms(db, home_id)))
    checks.ask_for_checks(db, [(resident_id, None)])


def set_team_of_home(db: Connection, home_id: int, team_id: int) -> None:
    """A team keeps the clock of its first home until it is given one, and this must not change its rota."""
    db.execute(
        """UPDATE teams t SET timezone = team_timezone(id)
           WHERE id IN (%(team)s, (SELECT team_id FROM homes WHERE id = %(home)s))
             AND EXISTS (SELECT FROM homes WHERE team_id = t.id AND id <> %(home)s)""",
        {"home": home_id, "team": team_id},
    )
    db.execute("UPDATE homes SET team_id = %s WHERE id = %s", (team_id, home_id))


def hand_over(db: Connection, resident_ids: Collection[int], team_id: int, now: int) -> None:
    """They have joined this team. It gets their alerts, and is told now of any that is urgent."""
    values = {"ids": list(resident_ids), "team": team_id, "now": now}
    # Gateways read a changed watch afresh, and must stop taking the old team's Traccar token for it.
    db.execute("UPDATE watches SET device_id = device_id WHERE resident_id = ANY(%(ids)s)", values)
    for statement in (
        "DELETE FROM circle_members WHERE resident_id = ANY(%(ids)s)",
        """UPDATE alerts SET team_id = %(team)s, told = '{}',
               due_at = CASE WHEN due_at IS NOT NULL THEN from_millis(%(now)s) END,
               digest_due_at = CASE WHEN digest_due_at IS NOT NULL
                                    THEN next_digest(%(team)s, from_millis(%(now)s)) END
           WHERE resident_id = ANY(%(ids)s)""",
    ):
        db.execute(statement, values)


def _carry_rooms(db: Connection, old_home_id: int, home_id: int) -> list[int]:
    """Each old room's number in the new home, by name. Those that it lacks are added, as dropped."""
    households.lock_home(db, home_id)
    old, had = households.rooms(db, old_home_id), {room.name for room in households.rooms(db, home_id)}
    missing = [room for room in old if room.name not in had and not room.merged]
    households.add_rooms(db, home_id, [room.name for room in missing])
    for room in missing:
        query = "UPDATE rooms SET dropped = true, kind = %s WHERE home_id = %s AND name = %s"
        db.execute(query, (room.kind.value, home_id, room.name))
    numbers = {room.name: room.number for room in households.rooms(db, home_id) if not room.merged}
    return [numbers[room.name] for room in old]


def _renumber_minutes(db: Connection, resident_id: int, numbers: list[int], room_count: int) -> None:
    """A day's minutes have a column for each presence that is no room, and then one for each room."""
    first_room = len(NOT_ROOMS)
    columns = [*range(first_room), *(first_room + number for number in numbers)]
    rows = []
    for date, old in db.execute("SELECT date, minutes FROM days WHERE resident_id = %s", (resident_id,)):
        minutes = np.zeros((len(old), first_room + room_count))
        np.add.at(minutes.T, columns[: len(old[0])], np.transpose(old))  # merged rooms share a column
        rows.append((minutes.tolist(), resident_id, date))
    db.cursor().executemany("UPDATE days SET minutes = %s WHERE resident_id = %s AND date = %s", rows)
