"""Days, and the stays and earlier days that they are worked out from."""

from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.store.alerts.pauses import WITHDRAWN
from hearthwatch.store.connection import Connection, columns
from hearthwatch.store.scans.states import BEHIND


class Backlog(NamedTuple):
    """A resident's days from the one that holds `start`, to the last that ends by `until`."""

    resident_id: int
    start: int
    until: int
    timezone: str
    kinds: list[RoomKind]  # of the rooms, by number
    pause_starts: list[int]
    pause_ends: list[int]
    muted: list[str]  # kinds of alert
    profile: bytes | None
    night_ends_at: int | None  # on the date that is open


class Wanted(NamedTuple):
    resident_id: int
    stays_from: int
    stays_until: int
    summaries_from: date
    summaries_until: date  # exclusive


class History(NamedTuple):
    stays: Stays
    cadences: NDArray[np.int32]  # the watch's at the start of each stay; 0 if it was not known
    summaries: list[bytes]

    def usual_cadence(self, start: int, end: int) -> int | None:
        """The watch's median cadence between these times, with each stay weighed by its length."""
        lasted = np.minimum(self.stays.end, end) - np.maximum(self.stays.start, start)
        known = np.flatnonzero((lasted > 0) & (self.cadences > 0))
        if not len(known):
            return None
        known = known[np.argsort(self.cadences[known])]
        total = lasted[known].cumsum()
        return int(self.cadences[known[np.searchsorted(total, total[-1] / 2)]])


class Closed(NamedTuple):
    resident_id: int
    closed_until: int
    next_close: int
    profile: bytes | None
    night_ends_at: int | None


# Stays are final up to `settled_until`. That stands still while the watch is silent, so once settling has
# seen every scan, days close by the heartbeat, after an hour's wait for a backlog; or by a recording's end.
_UNTIL = f"""greatest(y.closed_until, t.settled_until, CASE
    WHEN t.seen_version <> s.version THEN NULL
    WHEN r.recorded THEN s.newest_at
    ELSE (SELECT min(beat_at) FROM heartbeats) - {BEHIND} - interval '1 hour' END)"""
_RESIDENTS = """rhythms y JOIN settlings t USING (resident_id) JOIN resident_states s USING (resident_id)
    JOIN residents r ON r.id = resident_id"""

_STAY = np.dtype([("start", ">i8"), ("end", ">i8"), ("presence", ">i2"), ("cadence", ">i4")])


def due(db: Connection) -> list[tuple[int, int]]:
    """Each resident who has days to close or to work out again, and about how many.

    A backlog waits until settling is through it, so that what is already over can be seen to be.
    """
    return db.execute(
        f"""
        SELECT resident_id, coalesce({_UNTIL}::date - least(t.changed_from, y.closed_until)::date, 1)
        FROM {_RESIDENTS}
        WHERE t.settled_until > s.newest_at - interval '3 hours' AND NOT {WITHDRAWN}
          AND CASE WHEN y.next_close IS NULL THEN EXISTS (SELECT FROM stays WHERE resident_id = y.resident_id)
                   ELSE t.changed_from < y.closed_until OR y.next_close <= {_UNTIL} END
        ORDER BY resident_id
        """,
        prepare=False,
    ).fetchall()


def nights_due(db: Connection) -> list[int]:
    """Residents whose days are all closed, and whose night since has been settled to its end."""
    rows = db.execute(
        f"""SELECT resident_id FROM rhythms y JOIN settlings s USING (resident_id)
            WHERE NOT night_judged AND settled_until >= night_ends_at AND settled_until < next_close
              AND NOT {WITHDRAWN} ORDER BY resident_id""",
        prepare=False,
    )
    return [resident_id for (resident_id,) in rows]


def mark_night_judged(db: Connection, resident_ids: Collection[int], judged: bool = True) -> None:
    query = "UPDATE rhythms SET night_judged = %s WHERE resident_id = ANY(%s) AND night_judged <> %s"
    db.execute(query, (judged, list(resident_ids), judged))


def work_out_again(db: Connection, home_id: int) -> None:
    """Have the days, the limits and the live rules of a home's residents follow a change to its rooms."""
    db.execute(
        """WITH changed AS (
               UPDATE settlings s SET changed_from = least(
                   changed_from, (SELECT min(start_at) FROM stays WHERE resident_id = s.resident_id))
               WHERE resident_id IN (SELECT id FROM residents WHERE home_id = %s) RETURNING resident_id)
           INSERT INTO check_requests SELECT resident_id FROM changed""",
        (home_id,),
    )


def claim(db: Connection, resident_ids: Collection[int]) -> list[Backlog]:
    """Keep settling from changing these residents' stays until this transaction ends."""
    ids = list(resident_ids)
    db.execute(
        "SELECT FROM settlings WHERE resident_id = ANY(%s) ORDER BY resident_id FOR NO KEY UPDATE", (ids,)
    )
    rows = db.execute(
        f"""
        SELECT resident_id, to_millis(greatest(first.start_at, least(t.changed_from, y.closed_until))),
               to_millis({_UNTIL}), h.timezone,
               ARRAY(SELECT kind FROM rooms WHERE home_id = h.id ORDER BY number),
               coalesce(paused.starts, '{{}}'), coalesce(paused.ends, '{{}}'),
               ARRAY(SELECT jsonb_array_elements_text(y.tuning -> 'muted')), y.profile,
               to_millis(y.night_ends_at)
        FROM {_RESIDENTS} JOIN homes h ON h.id = r.home_id,
        LATERAL (SELECT start_at FROM stays WHERE resident_id = r.id ORDER BY start_at LIMIT 1) first,
        LATERAL (SELECT array_agg(to_millis(start_at)) AS starts, array_agg(to_millis(end_at)) AS ends
                 FROM pauses WHERE resident_id = r.id) paused
        WHERE resident_id = ANY(%s)
        """,
        (ids,),
        binary=True,
    )
    return [Backlog._make((*row[:4], list(map(RoomKind, row[4])), *row[5:])) for row in rows]


def read_history(db: Connection, wanted: Collection[Wanted]) -> dict[int, History]:
    """Each resident's stays that overlap the times, and summaries of the dates, oldest first."""
    rows = db.execute(
        """
        SELECT id, (
                   SELECT string_agg(int8send(to_millis(start_at)) || int8send(to_millis(end_at))
                                     || int2send(coalesce(merged_into[presence + 1], presence))
                                     || int4send(coalesce(cadence_ms, 0)),
                                     '' ORDER BY start_at)
                   FROM stays
                   WHERE resident_id = id AND start_at < from_millis(until) AND start_at >= coalesce(
                       (SELECT max(start_at) FROM stays
                        WHERE resident_id = id AND start_at <= from_millis(since)),
                       from_millis(since))),
               ARRAY(SELECT summary FROM day_summaries
                     WHERE resident_id = id AND date >= first AND date < stop ORDER BY date)
        FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::date[], %b::date[])
            AS wanted (id, since, until, first, stop),
        LATERAL (SELECT array_agg(merged_into ORDER BY number) AS merged_into FROM rooms
                 WHERE home_id = (SELECT home_id FROM residents WHERE id = wanted.id)) home
        """,
        columns(wanted),
        binary=True,
    )
    return {resident_id: _history(packed or b"", summaries) for resident_id, packed, summaries in rows}


def _history(packed: bytes, summaries: list[bytes]) -> History:
    rows = np.frombuffer(packed, _STAY)
    stays = Stays(
        rows["start"].astype(np.int64), rows["end"].astype(np.int64), rows["presence"].astype(np.int16)
    )
    return History(stays, rows["cadence"], summaries)


def replace_days(
    db: Connection, rows: Collection[Mapping[str, object]], summaries: Collection[tuple[int, date, bytes]]
) -> None:
    """Each row maps the columns of `days` to values that JSON can hold. NaN is stored as null."""
    keys = columns(summaries)
    db.execute(
        "DELETE FROM days d USING unnest(%b::int4[], %b::date[]) AS new (id, date)"
        " WHERE d.resident_id = new.id AND d.date = new.date",
        keys[:2],
    )
    db.execute(
        "INSERT INTO days SELECT * FROM json_populate_recordset(NULL::days, %s::json)",
        (msgspec.json.encode(rows).decode(),),
    )
    db.execute(
        "INSERT INTO day_summaries SELECT * FROM unnest(%b::int4[], %b::date[], %b::bytea[])"
        " ON CONFLICT (resident_id, date) DO UPDATE SET summary = excluded.summary",
        keys,
    )


def mark_closed(db: Connection, closed: Collection[Closed]) -> None:
    db.execute(
        """
        WITH new AS (
            SELECT id, from_millis(until) AS until, from_millis(next) AS next, profile, dawn
            FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::bytea[], %b::int8[])
                 AS new (id, until, next, profile, dawn)
        ), caught_up AS (
            UPDATE settlings SET changed_from = until FROM new WHERE resident_id = id AND changed_from < until
        )
        UPDATE rhythms y
        SET closed_until = until, next_close = next, profile = new.profile,
            night_ends_at = from_millis(dawn), night_judged = false
        FROM new WHERE resident_id = id
        """,
        columns(closed),
    )
