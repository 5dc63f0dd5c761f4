"""What is wrong with residents' watches, or worth knowing about them, for their pages and `doctor`."""

from hearthwatch.domain.watch_troubles import WatchTrouble
from hearthwatch.store.connection import Connection

# Each gives the resident, the watch if it is known, the kind, a detail, an amount, and since when.
_REFUSED = """
    SELECT resident_id, w.id, CASE reason WHEN 'unreadable' THEN reason ELSE 'refused' END,
           detail, times, first_at
    FROM watch_refusals JOIN watches w ON w.id = watch_id JOIN resident_states USING (resident_id), moment
    WHERE CASE WHEN reason = 'unreadable' THEN last_at > now - interval '1 day'
               WHEN revoked_at IS NULL AND (heard_at > last_at) IS NOT TRUE THEN true
               ELSE w.id IS DISTINCT FROM followed_watch_id AND last_at > now - interval '1 hour'
                    OR (heard_at > last_at) IS NOT TRUE AND last_at > now - interval '1 day' END"""
_STUCK = """
    SELECT resident_id, followed_watch_id, 'stuck', '', 0, stuck_since FROM resident_states
    WHERE radio_is_stuck(stuck_since, last_entry_at, cadence_ms, presence)"""
_WRONG_CLOCK = """
    SELECT resident_id, NULL, 'clock', '', clock_error_s * 1000::int8, heard_at FROM resident_states
    WHERE abs(clock_error_s) > 300"""
_CORRECTED_CLOCK = """
    SELECT resident_id, id, 'corrected', '', -clock_offsets[1], clock_changed_at FROM watches
    WHERE clock_offsets[1] <> 0 AND revoked_at IS NULL"""
_LOCATION_LEFT_SET = """
    SELECT resident_id, w.id, 'location', rooms.name, 0, start_at
    FROM survey_runs run JOIN watches w ON w.id = watch_id
    JOIN rooms ON (rooms.home_id, number) = (run.home_id, room_number), moment
    WHERE named_until >= end_at AND named_until > now - interval '35 minutes'"""
_NOT_FOLLOWED = """
    SELECT resident_id, w.id, 'not_followed', '', 0, NULL
    FROM resident_states JOIN watches w USING (resident_id), moment
    WHERE rivals_state <> '' AND w.id <> followed_watch_id AND revoked_at IS NULL AND EXISTS (
        SELECT FROM uploads u WHERE u.resident_id = w.resident_id AND watch_id = w.id
           AND first_at > now - interval '45 minutes' AND received_at > now - interval '35 minutes'
    )"""
_WAITING = """
    SELECT resident_id, NULL, 'waiting', '', count(*), min(received_at) FROM set_aside
    WHERE reason = 'undecodable' GROUP BY resident_id"""
_ALL = (_REFUSED, _STUCK, _WRONG_CLOCK, _WAITING, _LOCATION_LEFT_SET, _NOT_FOLLOWED, _CORRECTED_CLOCK)


def watch_troubles(db: Connection, now: int, resident_id: int | None = None) -> list[WatchTrouble]:
    """One resident's, or everyone's."""
    rows = db.execute(
        f"""WITH moment (now) AS NOT MATERIALIZED (SELECT from_millis(%(now)s))
            SELECT t.resident_id, kind, watch_id, w.label, detail, amount, to_millis(t.since),
                   followed.id, followed.label
            FROM ({" UNION ALL ".join(_ALL)}) AS t (resident_id, watch_id, kind, detail, amount, since)
            JOIN resident_states s USING (resident_id)
            LEFT JOIN watches w ON w.id = watch_id
            LEFT JOIN watches followed ON followed.id = s.followed_watch_id
            WHERE t.resident_id = coalesce(%(id)s, t.resident_id) ORDER BY 1, 3, 2""",
        {"now": now, "id": resident_id},
        prepare=False,
    )
    return [WatchTrouble(*row) for row in rows]
