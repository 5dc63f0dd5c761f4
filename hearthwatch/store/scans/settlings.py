"""How far each resident's scans have been settled, and the stays that this gave."""

from collections.abc import Collection
from typing import NamedTuple

from hearthwatch.clock import DAY, to_millis
from hearthwatch.domain.segmenting import ChargingHabit
from hearthwatch.localization.method import SETTLING_BLOCK
from hearthwatch.protocols.messages import CLOCK_TOLERANCE
from hearthwatch.protocols.packing import ROW_SPAN
from hearthwatch.store.connection import Connection, columns, scalar
from hearthwatch.store.scans.states import charging_habit

SettledStay = tuple[int, int, int, int, int | None]  # and the cadence at its start; none keeps the stored one


class Unsettled(NamedTuple):
    resident_id: int
    version: int  # of the resident's state
    newest_at: int
    newest_model_id: int
    settled_until: int | None
    progress: bytes | None
    next_at: int | None  # the time of the first row that may still need settling; none if they have expired
    habit: ChargingHabit | None


class Settled(NamedTuple):
    resident_id: int
    version: int | None  # none while there is more to do
    changed_from: int
    settled_until: int
    progress: bytes


def count_residents(db: Connection) -> int:
    return scalar(int, db.execute("SELECT count(*) FROM settlings"))


def due_residents(db: Connection, now: int, rest: int | None) -> list[int]:
    """Those with new scans and a model, whose turn has come.

    Each has a turn once in `rest` milliseconds, at a moment set by their id, which spreads the work.
    """
    rows = db.execute(
        """SELECT resident_id FROM settlings
           JOIN resident_states USING (resident_id)
           WHERE seen_version <> version AND newest_at IS NOT NULL
             AND (%(rest)s::int8 IS NULL
                  OR ran_at < from_millis(%(now)s - (%(now)s + resident_id * 7919::int8) %% %(rest)s))
             AND (SELECT h.model_id FROM residents r JOIN homes h ON h.id = r.home_id
                  WHERE r.id = resident_id) IS NOT NULL
           ORDER BY ran_at""",
        {"now": now, "rest": rest},
        prepare=False,
    )
    return [resident_id for (resident_id,) in rows]


def with_late_scans(db: Connection) -> list[int]:
    """Those of them who have a model, the longest waiting first."""
    rows = db.execute(
        """SELECT resident_id FROM (SELECT DISTINCT resident_id FROM late_scans) late
           JOIN settlings USING (resident_id) JOIN residents r ON r.id = resident_id
           JOIN homes h ON h.id = r.home_id JOIN resident_states USING (resident_id)
           WHERE h.model_id IS NOT NULL AND newest_at IS NOT NULL ORDER BY ran_at"""
    )
    return [resident_id for (resident_id,) in rows]


def claim(db: Connection, resident_ids: Collection[int], *, wait: bool) -> list[Unsettled]:
    """Lock these residents' settlings, and say where each stands."""
    locked = db.execute(
        "SELECT resident_id FROM settlings WHERE resident_id = ANY(%s) ORDER BY resident_id FOR NO KEY UPDATE"
        + ("" if wait else " SKIP LOCKED"),
        (list(resident_ids),),
    )
    ids = [resident_id for (resident_id,) in locked]
    # The versions are read first, so a scan that is stored during this run always causes another.
    versions: dict[int, int] = dict(
        db.execute(
            "SELECT resident_id, version FROM resident_states WHERE resident_id = ANY(%s)", (ids,)
        ).fetchall()
    )
    _skip_to_move(db, ids)
    rows = db.execute(
        """SELECT r.id, to_millis(newest_at), h.model_id, to_millis(settled_until), progress,
                  CASE WHEN settled_until >= newest_at - interval '1 hour'
                  THEN to_millis(settled_until) ELSE (
                      SELECT to_millis(min(first_at)) FROM uploads
                      WHERE resident_id = r.id
                        AND first_at > coalesce(settled_until, '-infinity') - %s * interval '1 millisecond'
                  ) END,
                  charging_room, charging_from, charging_until, timezone
           FROM residents r
           JOIN homes h ON h.id = r.home_id
           JOIN settlings s ON s.resident_id = r.id
           JOIN resident_states state ON state.resident_id = r.id
           WHERE r.id = ANY(%s)""",
        (ROW_SPAN, ids),
        binary=True,
    )
    return [
        Unsettled(id_, versions[id_], newest, model, until, progress, next_at, charging_habit(*habit))
        for id_, newest, model, until, progress, next_at, *habit in rows
    ]


def save(db: Connection, settled: Collection[Settled], stays: Collection[SettledStay], now: int) -> None:
    """Replace each resident's stays from their first new one on, and record the progress.

    The live stays that they cover go. Where either changes the timeline, the live rules are asked to look.
    """
    if stays:
        db.execute(
            """WITH new AS (
                   SELECT resident, from_millis(start) AS start_at, from_millis(stop) AS end_at, presence,
                          cadence
                   FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::int2[], %b::int4[])
                        AS t (resident, start, stop, presence, cadence)
               ), spans AS (
                   SELECT resident, min(start_at) AS first, max(end_at) AS last, array_agg(start_at) AS kept
                   FROM new GROUP BY 1
               ), outdated AS (
                   DELETE FROM stays USING spans
                   WHERE resident_id = resident AND start_at >= first AND start_at <> ALL(kept)
                   RETURNING resident_id
               ), covered AS (
                   DELETE FROM live_stays USING spans WHERE resident_id = resident AND end_at <= last
                   RETURNING resident_id
               ), written AS (
                   INSERT INTO stays (resident_id, start_at, end_at, presence, cadence_ms) SELECT * FROM new
                   ON CONFLICT (resident_id, start_at)
                   DO UPDATE SET end_at = excluded.end_at, presence = excluded.presence,
                                 cadence_ms = coalesce(excluded.cadence_ms, stays.cadence_ms)
                   RETURNING resident_id, xmax = 0 AS added
               )
               INSERT INTO check_requests (resident_id)
               TABLE outdated UNION TABLE covered UNION SELECT resident_id FROM written WHERE added""",
            columns(stays),
        )
    if settled:
        db.execute(
            """WITH new AS (
                   SELECT * FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::int8[], %b::bytea[])
                   AS t (resident, version, changed, until, progress)
               ), daily AS (
                   INSERT INTO checkpoints (resident_id, settled_until, progress)
                   SELECT resident, from_millis(until), progress FROM new WHERE until %% %s = 0
                   ON CONFLICT DO NOTHING
               )
               UPDATE settlings
               SET seen_version = coalesce(version, seen_version),
                   ran_at = CASE WHEN version IS NULL THEN ran_at ELSE from_millis(%s) END,
                   settled_until = from_millis(until), progress = new.progress,
                   changed_from = least(changed_from, from_millis(changed))
               FROM new WHERE resident_id = resident""",
            (*columns(settled), DAY, now),
        )


def postpone(db: Connection, resident_ids: Collection[int], now: int) -> None:
    query = "UPDATE settlings SET ran_at = from_millis(%s) WHERE resident_id = ANY(%s)"
    db.execute(query, (now, list(resident_ids)))


def _skip_to_move(db: Connection, resident_ids: list[int]) -> None:
    """A home's model cannot place the scans from before its resident moved in, so their stays are frozen."""
    db.execute(
        """UPDATE settlings SET settled_until = moved_at, progress = NULL FROM residents
           WHERE resident_id = ANY(%s) AND id = resident_id
             AND moved_at > coalesce(settled_until, '-infinity')""",
        (resident_ids,),
    )


def wind_back(db: Connection, resident_ids: Collection[int]) -> list[tuple[int, int]]:
    """Go back to the last checkpoint that no late scan can affect, or to the very start.

    Once some of a resident's scans have expired, only checkpoints after them will do, and without one nothing
    is wound back: those days are frozen. Gives each resident, and the time from which they are affected.
    """
    db.execute("SELECT FROM settlings WHERE resident_id = ANY(%s) FOR NO KEY UPDATE", (list(resident_ids),))
    late = db.execute(
        """WITH late AS (DELETE FROM late_scans WHERE resident_id = ANY(%s) RETURNING *)
           SELECT resident_id, min(time) - %s * interval '1 millisecond' FROM late GROUP BY resident_id""",
        (list(resident_ids), SETTLING_BLOCK),
    ).fetchall()
    for resident_id, affected_from in late:
        db.execute(
            """WITH whole AS (
                   SELECT max(received_before) + %(tolerance)s * interval '1 millisecond' AS since
                   FROM expiry JOIN residents ON id = %(id)s AND created_at < received_before
                   WHERE (SELECT min(start_at) FROM stays WHERE resident_id = id)
                         < received_before + %(tolerance)s * interval '1 millisecond'
               ), restart AS (
                   SELECT settled_until, progress FROM (
                       SELECT settled_until, progress FROM checkpoints WHERE resident_id = %(id)s
                       UNION ALL SELECT '-infinity', NULL
                   ) c, whole
                   WHERE settled_until >= coalesce(since, '-infinity')
                   ORDER BY CASE WHEN settled_until <= %(from)s THEN settled_until END DESC NULLS LAST,
                            settled_until
                   LIMIT 1
               ), outdated AS (
                   DELETE FROM checkpoints c USING restart
                   WHERE resident_id = %(id)s AND c.settled_until > restart.settled_until
               )
               UPDATE settlings s
               SET settled_until = nullif(restart.settled_until, '-infinity'), progress = restart.progress
               FROM restart WHERE resident_id = %(id)s AND s.settled_until > %(from)s""",
            {"id": resident_id, "from": affected_from, "tolerance": CLOCK_TOLERANCE},
        )
    return [(resident_id, to_millis(affected_from)) for resident_id, affected_from in late]
