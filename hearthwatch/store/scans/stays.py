"""What the pipeline leaves for settling: the live stays that have ended, and the times of late scans."""

from collections.abc import Collection, Iterator

from hearthwatch.domain.stays import Stays
from hearthwatch.store.connection import Connection, columns

StayRow = tuple[int, int, int, int]  # resident, start, end, presence


def stay_rows(resident_id: int, stays: Stays) -> Iterator[StayRow]:
    each = zip(stays.start.tolist(), stays.end.tolist(), stays.presence.tolist(), strict=True)
    return ((resident_id, *stay) for stay in each)


def add_live_stays(db: Connection, rows: Collection[StayRow]) -> None:
    if rows:
        db.execute(
            """INSERT INTO live_stays (resident_id, start_at, end_at, presence)
               SELECT resident, from_millis(start), from_millis(stop), presence
               FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::int2[])
                    AS new (resident, start, stop, presence)
               ON CONFLICT DO NOTHING""",
            columns(rows),
        )


def queue_late_scans(db: Connection, times: Collection[tuple[int, int]]) -> None:
    """Each is a resident, and the time of a late scan of theirs."""
    if times:
        db.execute(
            """INSERT INTO late_scans (resident_id, time)
               SELECT resident, from_millis(time)
               FROM unnest(%b::int4[], %b::int8[]) AS new (resident, time)""",
            columns(times),
        )
