"""What the gateway could not take from each watch."""

from collections.abc import Collection
from typing import NamedTuple

from hearthwatch.store.connection import Connection, columns


class Refused(NamedTuple):
    watch_id: int
    reason: str
    detail: str
    times: int
    last_at: int


def record(db: Connection, rows: Collection[Refused]) -> None:
    """Count these with the earlier ones of their watch and reason, unless a day has passed since."""
    db.execute(
        """INSERT INTO watch_refusals AS old (watch_id, reason, detail, times, first_at, last_at)
           SELECT watch, reason, detail, times, from_millis(at), from_millis(at)
           FROM unnest(%s::int4[], %s::text[], %s::text[], %s::int8[], %s::int8[])
                AS new (watch, reason, detail, times, at)
           JOIN watches ON id = watch
           ON CONFLICT (watch_id, reason) DO UPDATE
           SET detail = excluded.detail, last_at = excluded.last_at,
               (times, first_at) = (
                   SELECT excluded.times + CASE WHEN goes_on THEN old.times ELSE 0 END,
                          CASE WHEN goes_on THEN old.first_at ELSE excluded.first_at END
                   FROM (SELECT old.last_at > excluded.last_at - interval '1 day') AS t (goes_on)
               )""",
        columns(rows),
    )
