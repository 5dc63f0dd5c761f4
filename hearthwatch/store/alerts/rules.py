"""What the live rules read and remember, and each resident's tuning of them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hearthwatch.domain.presence import RoomKind
from hearthwatch.store.alerts.pauses import WITHDRAWN
from hearthwatch.store.connection import Connection, columns, join_by_key

# The query below packs rows in these forms, which is several times quicker than sending them as columns.
PACKED_FACTS = np.dtype(
    [
        *((name, ">i8") for name in ("now", "unbroken_since", "utc_offset", "newest", "behind")),
        ("cadence", ">i8"),
        ("since", ">i8"),
        ("presence", ">i2"),
        ("kind", ">i2"),
        ("battery", ">f4"),
        ("charging", "?"),
        ("radio_changed", "?"),
    ]
)
PACKED_STAY = np.dtype([("start", ">i8"), ("end", ">i8"), ("presence", ">i2"), ("kind", ">i2")])

# How old the newest scan of `s` was when it was received: from our clock to that of a slow watch.
BEHIND = "coalesce(s.behind_ms, 0) * interval '1 millisecond'"

_KIND = """int2send(coalesce((
    SELECT array_position(%(kinds)s, kind) - 1 FROM rooms
    WHERE home_id = r.home_id AND number = {}), 0)::int2)"""

# A hush excuses the silence of those who fell silent in it, and the gap of those who are back.
_HUSHED_UNTIL = """CASE
    WHEN received > w.hush_until THEN least(w.hush_seen_at, received)
    WHEN received >= w.hush_from AND now < received + %(longest_hush)s * interval '1 millisecond'
    THEN w.hush_seen_at END"""

# An outage stops the clock of a silence. Were it to start afresh, each restart would put the alert off.
# First the watch has ten minutes, or three of its bursts, to try again.
_OUTAGE_UNTIL = """lane.unbroken_since - CASE
    WHEN received < lane.unbroken_since
     AND now - lane.unbroken_since >= greatest(interval '10 min', 3 * s.cadence_ms * interval '1 ms')
    THEN (SELECT coalesce(sum(upper(up) - lower(up)), '0')
          FROM unnest(multirange(tstzrange(received, lane.unbroken_since)) - lane.outages) up)
    ELSE '0' END"""

# A guided survey's scans are not the resident's, but they show that the watch is alive.
_SURVEYED_UNTIL = "(SELECT until FROM surveyed WHERE resident_id = r.id)"

_SILENCE_COUNTS_FROM = f"""greatest(
    greatest(paused.end_at, {_HUSHED_UNTIL}, {_OUTAGE_UNTIL}) - behind, {_SURVEYED_UNTIL})"""

_FACTS = f"""int8send(to_millis(now - behind))
    || int8send(coalesce(to_millis({_SILENCE_COUNTS_FROM}), 0))
    || int8send(to_millis(now AT TIME ZONE h.timezone AT TIME ZONE INTERVAL '0') - to_millis(now))
    || int8send(to_millis(s.newest_at))
    || int8send(to_millis(received) - to_millis(s.newest_at))
    || int8send(coalesce(s.cadence_ms, 0))
    || int8send(CASE WHEN s.since IS NULL THEN 0
                     ELSE to_millis(least(greatest(s.since, paused.end_at - behind), s.newest_at)) END)
    || int2send(coalesce(s.presence, '-1')) || {_KIND.format("s.presence")}
    || float4send(coalesce(s.battery, 'NaN'))
    || boolsend(s.charging IS TRUE)
    || boolsend(s.radio_changed)"""

# Part of a backlog would show what is long over as still going on. The wait is shorter than from one round to
# the next, so a watch whose lag keeps changing is still checked.
_AMID_BACKLOG = """(s.catching_up AND NOT r.recorded
    AND s.heard_at > (SELECT beat_at FROM heartbeats WHERE lane = s.lane) - interval '20 s') IS TRUE"""

# Each table is looked up by key. Left to join them freely, the planner can be ten times slower.
_TAKE = f"""
    WITH taken AS (
        DELETE FROM live_stays l WHERE resident_id BETWEEN %(first)s AND %(last)s AND NOT (
            SELECT {_AMID_BACKLOG} FROM resident_states s, residents r
            WHERE s.resident_id = l.resident_id AND r.id = l.resident_id)
    ), w AS MATERIALIZED (
        SELECT hush_from, hush_until, hush_seen_at, oldest.*
        FROM watchdog, (
            SELECT min(beat_at) AS beat_at, max(unbroken_since) AS since, range_agg(outages) AS outages
            FROM heartbeats
        ) oldest
        LIMIT 1
    ), surveyed AS MATERIALIZED (
        SELECT resident_id, max((
            SELECT max(time) FROM survey_scans
            WHERE home_id = (SELECT home_id FROM residents WHERE id = resident_id) AND time <= survey_until
        )) AS until
        FROM watches
        WHERE resident_id BETWEEN %(first)s AND %(last)s
          AND survey_until > (SELECT beat_at FROM w) - interval '1 day'
        GROUP BY resident_id
    )
    SELECT r.id, {_FACTS},
           (SELECT string_agg(int8send(to_millis(start_at)) || int8send(to_millis(end_at))
                              || int2send(presence) || {_KIND.format("presence")}, '' ORDER BY start_at)
            FROM live_stays WHERE resident_id = r.id),
           paused.closed IS FALSE OR {WITHDRAWN}, y.profile, y.tuning::text, m.state
    FROM w CROSS JOIN residents r
    JOIN resident_states s ON s.resident_id = r.id
    JOIN rhythms y ON y.resident_id = r.id
    JOIN rule_states m ON m.resident_id = r.id
    JOIN homes h ON h.id = r.home_id
    LEFT JOIN heartbeats b ON b.lane = s.lane
    LEFT JOIN LATERAL (
        SELECT closed, end_at FROM pauses WHERE resident_id = r.id ORDER BY start_at DESC LIMIT 1
    ) paused ON true
    LEFT JOIN LATERAL (
        SELECT coalesce(b.beat_at, w.beat_at), coalesce(b.unbroken_since, w.since),
               coalesce(b.outages, w.outages)
        WHERE NOT r.recorded
    ) lane (beat_at, unbroken_since, outages) ON true
    CROSS JOIN LATERAL (SELECT CASE WHEN r.recorded THEN '0' ELSE {BEHIND} END) watch (behind)
    CROSS JOIN LATERAL (
        SELECT s.newest_at + behind, greatest(s.newest_at + behind, lane.beat_at) OFFSET 0 -- each once
    ) clock (received, now)
    WHERE r.id BETWEEN %(first)s AND %(last)s AND s.newest_at IS NOT NULL AND NOT {_AMID_BACKLOG}
"""


class Watched(NamedTuple):
    resident_id: int
    facts: bytes  # one PACKED_FACTS
    ended: bytes | None  # PACKED_STAY rows, in order
    paused: bool
    profile: bytes | None
    tuning: str | None  # JSON
    state: bytes | None


class Household(NamedTuple):
    recorded: bool
    timezone: str
    rooms: list[str]  # by number
    still_sending: bool  # the watch was heard well after it last sent a scan that could be used


def resident_ids(db: Connection) -> list[int]:
    [(ids,)] = db.execute("SELECT ARRAY(SELECT resident_id FROM rule_states ORDER BY 1)", binary=True)
    return list(ids)


def take_watched(db: Connection, first: int, last: int, longest_hush: int) -> list[Watched]:
    """The residents with these ids who have sent a scan, taking their ended stays off the queue.

    It is one statement, so that each open stay is seen with exactly the stays that came before it.
    """
    join_by_key(db)
    kinds = [kind.value for kind in RoomKind]
    values = {"first": first, "last": last, "kinds": kinds, "longest_hush": longest_hush}
    rows = db.execute(_TAKE, values, binary=True)
    return list(map(Watched._make, rows.fetchall()))


def with_failed_model(db: Connection) -> list[int]:
    """Monitored residents whose newest scans were kept without estimates, so that no rule sees a room."""
    rows = db.execute(
        f"""SELECT resident_id FROM resident_states s
           WHERE radio_changed AND presence IS NULL AND NOT {WITHDRAWN}
           AND NOT EXISTS (SELECT FROM pauses WHERE resident_id = s.resident_id AND NOT closed)"""
    )
    return [resident_id for (resident_id,) in rows]


def households(db: Connection, ids: Collection[int]) -> dict[int, Household]:
    """By resident, what is needed to put their alerts into words."""
    rows = db.execute(
        f"""SELECT r.id, recorded, timezone,
                  ARRAY(SELECT name FROM rooms WHERE home_id = h.id ORDER BY number),
                  (s.heard_at > s.newest_at + {BEHIND} + interval '5 minutes') IS TRUE
           FROM residents r JOIN homes h ON h.id = r.home_id JOIN resident_states s ON s.resident_id = r.id
           WHERE r.id = ANY(%s)""",
        (list(ids),),
    )
    return {resident_id: Household(*rest) for resident_id, *rest in rows}


def save_states(db: Connection, states: Collection[tuple[int, bytes]]) -> None:
    if states:
        db.execute(
            "UPDATE rule_states SET state = new.state"
            " FROM unnest(%b::int4[], %b::bytea[]) AS new (id, state) WHERE resident_id = id",
            columns(states),
        )


def forget_state(db: Connection, resident_id: int) -> None:
    """The rules start afresh, so whatever still holds is raised again."""
    db.execute("UPDATE rule_states SET state = NULL WHERE resident_id = %s", (resident_id,))


def read_tuning(db: Connection, resident_id: int, *, lock: bool = False) -> str | None:
    """JSON, or None if there is no such resident."""
    query = "SELECT coalesce(tuning, '{}')::text FROM rhythms WHERE resident_id = %s"
    row = db.execute(query + (" FOR NO KEY UPDATE" if lock else ""), (resident_id,)).fetchone()
    return row[0] if row else None


def save_tuning(db: Connection, resident_id: int, tuning: str) -> None:
    db.execute("UPDATE rhythms SET tuning = %s::jsonb WHERE resident_id = %s", (tuning, resident_id))
