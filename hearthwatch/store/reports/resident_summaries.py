"""What has been derived for a resident, as `demo` and `replay` print it."""

from datetime import date, datetime
from typing import NamedTuple

from hearthwatch.store.connection import Connection


class DayLine(NamedTuple):
    date: date
    coverage: float
    rise_time: datetime | None
    room_changes: int | None
    night_bathroom_visits: int | None
    reason: str  # empty unless the day is flagged


def count_derived(db: Connection, resident_id: int) -> tuple[int, int, int]:
    """How many stays, days and flagged days."""
    [(stays, days, flagged)] = db.execute(
        """SELECT (SELECT count(*) FROM stays WHERE resident_id = %(id)s),
                  count(*), count(*) FILTER (WHERE flagged)
           FROM days WHERE resident_id = %(id)s""",
        {"id": resident_id},
    )
    return stays, days, flagged


def last_days(db: Connection, resident_id: int, count: int) -> list[DayLine]:
    """Oldest first."""
    rows = db.execute(
        """SELECT date, coverage, rise_time, room_changes, night_bathroom_visits,
                  CASE WHEN flagged THEN reason ELSE '' END
           FROM days WHERE resident_id = %s ORDER BY date DESC LIMIT %s""",
        (resident_id, count),
    )
    return [DayLine(*row) for row in reversed(rows.fetchall())]
