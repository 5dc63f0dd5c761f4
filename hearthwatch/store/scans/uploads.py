"""Stored scans, one packed row an upload, and the messages that were set aside instead."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hearthwatch.clock import to_datetime
from hearthwatch.domain.entries import Entries
from hearthwatch.protocols.messages import CLOCK_TOLERANCE
from hearthwatch.protocols.packing import ROW_SPAN, unpack_entries
from hearthwatch.store.connection import Connection, columns

_YEAR_2000 = 946_684_800_000


class UploadRow(NamedTuple):
    received_at: int
    first_at: int
    resident_id: int
    watch_id: int
    scans: bytes
    estimates: bytes


class SetAside(NamedTuple):
    received_at: int
    resident_id: int | None
    reason: str
    detail: str
    message: bytes


class Period(NamedTuple):
    resident_id: int
    start: int
    end: int  # exclusive


class LiveEstimate(NamedTuple):
    time: int
    presence: int
    permille: int


def insert(db: Connection, rows: Collection[UploadRow]) -> None:
    if not rows:
        return
    with db.cursor().copy(
        f"COPY uploads ({', '.join(UploadRow._fields)}) FROM STDIN (FORMAT BINARY)"
    ) as copy:
        # In binary, a timestamptz is an int8 of microseconds since 2000, so no datetime need be made.
        copy.set_types(["int8", "int8", "int4", "int4", "bytea", "bytea"])
        for received_at, first_at, *rest in rows:
            copy.write_row(((received_at - _YEAR_2000) * 1000, (first_at - _YEAR_2000) * 1000, *rest))


def scans_around(db: Connection, periods: Collection[Period]) -> dict[int, list[tuple[int, Entries]]]:
    """For each resident, the watch and entries of every row that may hold a scan of their period."""
    found = defaultdict(list)
    if periods:
        rows = db.execute(
            """SELECT resident_id, watch_id, to_millis(first_at), scans
               FROM unnest(%b::int4[], %b::int8[], %b::int8[]) AS period (resident, start, stop)
               JOIN uploads ON resident_id = resident
                           AND first_at > from_millis(start - %s) AND first_at < from_millis(stop)
               WHERE received_at >= %s""",
            # No scan was received long before its time, which spares looking in older chunks.
            (*columns(periods), ROW_SPAN, to_datetime(min(p.start for p in periods) - CLOCK_TOLERANCE)),
            binary=True,
            prepare=False,
        )
        for resident_id, watch_id, first_at, packed in rows.fetchall():
            found[resident_id].append((watch_id, unpack_entries(first_at, packed, watch_id)))
    return found


def take_back(db: Connection, resident_id: int, watch_id: int, received: int, since: int) -> list[Entries]:
    """Remove and give the rows that a watch sent at one moment, of entries from `since` on."""
    rows = db.execute(
        """DELETE FROM uploads
           WHERE resident_id = %s AND watch_id = %s AND first_at >= from_millis(%s) AND received_at = %s
           RETURNING to_millis(first_at), scans""",
        (resident_id, watch_id, since, to_datetime(received)),
    )
    return [unpack_entries(first_at, packed, watch_id) for first_at, packed in rows]


def live_estimates(db: Connection, resident_id: int) -> Iterator[LiveEstimate]:
    rows = db.execute(
        """SELECT to_millis(time), presence, (probability * 1000)::integer FROM live_estimates
           WHERE resident_id = %s AND presence IS NOT NULL ORDER BY time""",
        (resident_id,),
    )
    return (LiveEstimate(*row) for row in rows)


def set_aside(db: Connection, rows: Collection[SetAside]) -> None:
    """Keep each message with its reason. Nothing that claims to be of an erased resident is kept."""
    if rows:
        db.execute(
            """INSERT INTO set_aside (digest, received_at, resident_id, reason, detail, message)
               SELECT sha256(convert_to(reason, 'UTF8') || message), from_millis(received), r.id, reason,
                      detail, CASE WHEN resident IS NOT DISTINCT FROM r.id THEN message ELSE '' END
               FROM unnest(%s::int8[], %s::int4[], %s::text[], %s::text[], %b::bytea[])
                    AS new (received, resident, reason, detail, message)
               LEFT JOIN residents r ON r.id = resident
               WHERE r.id IS NOT NULL OR reason = 'undecodable'
               ON CONFLICT DO NOTHING""",
            columns(rows),
        )


def next_undecodable(db: Connection, count: int) -> list[tuple[bytes, int, bytes]]:
    """The digest, lane and bytes of those tried least often, oldest first. They count as tried once more."""
    return db.execute(
        """WITH due AS (
               UPDATE set_aside SET tries = tries + 1 WHERE digest IN (
                   SELECT digest FROM set_aside WHERE reason = 'undecodable' AND message <> ''
                   ORDER BY tries, received_at LIMIT %s
               ) RETURNING *
           )
           SELECT digest, coalesce(lane, 0), message FROM due LEFT JOIN resident_states USING (resident_id)
           ORDER BY received_at""",
        (count,),
    ).fetchall()


def forget_set_aside(db: Connection, digests: list[bytes]) -> None:
    db.execute("DELETE FROM set_aside WHERE digest = ANY(%b::bytea[])", (digests,))
