"""Tells the database each time zone's offsets from UTC, so that its local times are the same as Python's."""

from contextlib import suppress
from zoneinfo import ZoneInfoNotFoundError

from hearthwatch.domain.zone_data import data_release, offset_changes
from hearthwatch.store.connection import Connection, columns


def teach_zone(db: Connection, zone: str) -> None:
    """Unless the database already has it, from this release of the data or a newer one."""
    if _is_taught(db, zone):
        return
    with db.transaction():
        db.execute("LOCK zone_offsets IN SHARE ROW EXCLUSIVE MODE")  # one writer at a time; readers go on
        db.execute("DELETE FROM zone_offsets WHERE zone = %s", (zone,))
        db.execute(
            "INSERT INTO zone_offsets SELECT %s, from_millis(since), make_interval(secs => seconds), %s"
            " FROM unnest(%s::bigint[], %s::integer[]) AS change (since, seconds)",
            (zone, data_release(), *columns(offset_changes(zone))),
        )


def teach_zones_in_use(db: Connection) -> None:
    query = "SELECT timezone FROM homes UNION SELECT timezone FROM teams WHERE timezone IS NOT NULL"
    for (zone,) in db.execute(query).fetchall():
        with suppress(ZoneInfoNotFoundError):  # one home's lost zone must not keep everything from starting
            teach_zone(db, zone)


def _is_taught(db: Connection, zone: str) -> bool:
    query = 'SELECT FROM zone_offsets WHERE zone = %s AND release COLLATE "C" >= %s LIMIT 1'
    return db.execute(query, (zone, data_release())).rowcount == 1
