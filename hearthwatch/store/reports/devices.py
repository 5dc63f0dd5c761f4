"""How a resident's device really behaves, going by what it has sent."""

from typing import NamedTuple

from hearthwatch.clock import DAY
from hearthwatch.domain.presence import AWAY
from hearthwatch.store.connection import Connection

FEWEST_RECEIPTS = 3  # one backlog after an outage is not a habit


class Conduct(NamedTuple):
    delay: int | None  # how long scans usually waited for an upload in the past day; none after too few
    heard_outside: bool  # in the past fortnight, an upload arrived while the resident was still out
    night_coverage: float | None  # the share of the past week's nights in which it was worn and heard


_DELAY = """
    SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY waited) FROM (
        SELECT to_millis(received_at) - to_millis(min(first_at)) AS waited FROM uploads
        WHERE resident_id = %(id)s AND first_at > from_millis(%(day)s) AND received_at > from_millis(%(day)s)
        GROUP BY received_at
    ) receipts HAVING count(*) >= %(fewest)s
"""
_HEARD_OUTSIDE = """
    SELECT FROM stays s, LATERAL (
        SELECT FROM uploads WHERE resident_id = s.resident_id AND first_at BETWEEN s.start_at AND s.end_at
           AND received_at > from_millis(%(fortnight)s) AND received_at > s.start_at
           AND received_at < s.end_at - interval '5 minutes' -- not on the doorstep, coming back
        LIMIT 1
    ) u
    WHERE s.resident_id = %(id)s AND s.presence = %(away)s AND s.start_at > from_millis(%(fortnight)s)
"""
_NIGHT_COVERAGE = """
    SELECT avg(coverage_night) FROM (
        SELECT coverage_night FROM days WHERE resident_id = %(id)s AND NOT paused AND coverage > 0
        ORDER BY date DESC LIMIT 7
    ) week
"""


def conduct(db: Connection, resident_id: int, now: int) -> Conduct:
    [row] = db.execute(
        f"SELECT ({_DELAY}), EXISTS ({_HEARD_OUTSIDE}), ({_NIGHT_COVERAGE})",
        {
            "id": resident_id,
            "away": AWAY,
            "day": now - DAY,
            "fortnight": now - 14 * DAY,
            "fewest": FEWEST_RECEIPTS,
        },
    )
    return Conduct(*row)


def last_heard(db: Connection, resident_id: int, since: int) -> dict[int, int]:
    """By watch, when scans last arrived from it. One that has sent none since then is left out."""
    rows = db.execute(
        """SELECT watch_id, to_millis(max(received_at)) FROM uploads
           WHERE resident_id = %(id)s
             AND first_at > from_millis(%(since)s) AND received_at > from_millis(%(since)s)
           GROUP BY watch_id""",
        {"id": resident_id, "since": since},
    )
    return dict(rows.fetchall())
