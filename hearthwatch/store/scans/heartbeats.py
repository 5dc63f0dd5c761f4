"""The heartbeats that gateways send down each lane."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hearthwatch.clock import SECOND
from hearthwatch.store.connection import Connection, scalar

BEAT_INTERVAL = 5 * SECOND
BROKEN_AFTER = 45 * SECOND  # a shorter pause costs a watch at most one upload, which it sends again


def record(db: Connection, beats: Iterable[tuple[int, int, int]]) -> None:
    """Each beat is its lane, its time and how many lanes there are."""
    for lane, time, lanes in sorted(beats):
        beat = {"lane": lane, "time": time, "lanes": lanes, "broken": BROKEN_AFTER}
        db.execute(
            """INSERT INTO heartbeats AS old (lane, lanes, beat_at, unbroken_since, outages)
               SELECT %(lane)s, %(lanes)s, at, at, multirange(tstzrange(NULL, at))
               FROM from_millis(%(time)s) AS at
               ON CONFLICT (lane) DO UPDATE
               SET lanes = excluded.lanes, beat_at = excluded.beat_at,
                   unbroken_since = CASE WHEN old.beat_at < from_millis(%(time)s - %(broken)s)
                                         THEN excluded.beat_at ELSE old.unbroken_since END,
                   outages = CASE WHEN old.beat_at < from_millis(%(time)s - %(broken)s) THEN (
                       SELECT range_agg(outage)
                       FROM unnest(old.outages + multirange(tstzrange(old.beat_at, excluded.beat_at))) outage
                       WHERE upper(outage) > old.beat_at - interval '7 days'
                   ) ELSE old.outages END
               WHERE old.beat_at < excluded.beat_at
                  OR old.beat_at > now() + interval '1 minute' -- the server's clock has been put back
            """,
            beat,
        )
        if lane == 0:  # a move from Kafka to one machine leaves lanes that will never beat again
            db.execute(
                "DELETE FROM heartbeats WHERE lane >= %(lanes)s AND beat_at < from_millis(%(time)s)", beat
            )


def stored_until(db: Connection) -> int:
    """The time before which all that was accepted has been stored, or 0 until every lane has beaten."""
    query = "SELECT CASE WHEN count(*) >= max(lanes) THEN to_millis(min(beat_at)) ELSE 0 END FROM heartbeats"
    return scalar(int, db.execute(query))


class Lane(NamedTuple):
    beat_at: int  # "now", for its residents; 0 before the first beat
    outages: list[tuple[int, int]]  # in order: when watches may have been unable to upload


def lanes(db: Connection) -> defaultdict[int, Lane]:
    """Each lane by its number. One that has gone is as far as the oldest, and had the outages of them all."""
    rows = db.execute(
        """SELECT lane, coalesce(to_millis(min(beat_at)), 0), ARRAY(
                  SELECT ARRAY[coalesce(to_millis(lower(outage)), 0), to_millis(upper(outage))]
                  FROM unnest(range_agg(outages)) AS outage)
           FROM heartbeats GROUP BY ROLLUP (lane)"""
    )
    found = {number: Lane(beat_at, list(map(tuple, outages))) for number, beat_at, outages in rows}
    gone = found.pop(None)
    return defaultdict(lambda: gone, found)
