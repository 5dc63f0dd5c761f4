"""A resident's habits by day, their last night, and the pauses that explain the gaps."""

from datetime import date
from typing import NamedTuple
from zoneinfo import ZoneInfo

from psycopg.rows import dict_row

from hearthwatch.clock import to_datetime
from hearthwatch.rhythm.days import LOOK_BACK, day_bounds
from hearthwatch.rhythm.habits import DayOfHabits, Values, habit_values
from hearthwatch.rhythm.last_night import last_night
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.reports.days import Wanted, read_history


class Pause(NamedTuple):
    start: int
    end: int
    who: str
    reason: str


def days_of_habits(
    db: Connection, resident_id: int, zone: ZoneInfo, first: date, last: date
) -> list[DayOfHabits]:
    """The finished days from `first` to `last`, oldest first."""
    rows = db.cursor(row_factory=dict_row).execute(
        """
        SELECT date, paused, CASE WHEN flagged THEN reason ELSE '' END AS reason,
               to_millis(bedtime) AS bedtime, to_millis(rise_time) AS rise_time, times_up,
               night_bathroom_visits, away_minutes, kitchen_visits, room_changes, stability, variability,
               relative_amplitude, coverage_morning, coverage_afternoon, coverage_evening
        FROM days WHERE resident_id = %s AND date BETWEEN %s AND %s ORDER BY date
        """,
        (resident_id, first, last),
    )
    return [
        DayOfHabits(
            row["date"], {} if row["paused"] else habit_values(row, zone), row["paused"], row["reason"]
        )
        for row in rows
    ]


def read_last_night(db: Connection, resident_id: int, zone: ZoneInfo, now: int) -> Values:
    """From settled stays, as the day will be. Nothing if a pause has touched it."""
    today = to_datetime(now).astimezone(zone).date()
    midnight, _ = day_bounds(today, zone)
    if pauses_between(db, resident_id, midnight, now):
        return {}
    history = read_history(db, [Wanted(resident_id, midnight - LOOK_BACK, now, today, today)])[resident_id]
    kinds = [room.kind for room in households.rooms(db, households.resident(db, resident_id).home_id)]
    return last_night(history.stays, kinds, zone, today, history.usual_cadence(midnight, now))


def pauses_between(db: Connection, resident_id: int, start: int, end: int) -> list[Pause]:
    """Those that overlap these times, oldest first."""
    rows = db.execute(
        """SELECT to_millis(start_at), to_millis(end_at), paused_by, reason FROM pauses
           WHERE resident_id = %s AND end_at > from_millis(%s) AND start_at < from_millis(%s)
           ORDER BY start_at""",
        (resident_id, start, end),
    )
    return [Pause(*row) for row in rows]
