"""Who is due for a live check, what the rules read of them, and what the check leaves behind."""

from collections.abc import Collection
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from hearthwatch.domain.stays import Stays
from hearthwatch.rules.findings import Finding
from hearthwatch.rules.questions import Question
from hearthwatch.store.alerts.pauses import WITHDRAWN
from hearthwatch.store.connection import Connection, columns

_STAY = np.dtype([("start", ">i8"), ("end", ">i8"), ("presence", ">i2")])  # far quicker than as columns


class Stored(NamedTuple):
    """One resident's rows. The columns of `resident_states` and `whereabouts` explain the fields."""

    resident_id: int
    recorded: bool
    timezone: str
    room_names: list[str]  # by number
    room_kinds: list[str]
    packed_stays: bytes | None
    profile: bytes | None
    tuning: str  # JSON
    findings: str  # JSON
    judge_from: int
    withdrawn: bool
    paused_at: int | None  # the start of a pause that is running,
    resumed_at: int | None  # or the end of the latest
    surveyed_until: int | None  # the newest scan of a guided survey by their watch
    lane: int
    newest_at: int
    last_entry_at: int
    heard_at: int | None
    cadence_ms: int | None
    battery: float | None
    charging: bool | None
    behind_ms: int
    behind_since: int | None
    catching_up: bool
    radio_changed: bool
    located: bool
    stepped_at: int | None
    has_care_watch: bool
    stored_question: str | None  # JSON

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def question(self) -> Question | None:
        return msgspec.json.decode(self.stored_question, type=Question) if self.stored_question else None

    @property
    def stays(self) -> Stays:
        rows = np.frombuffer(self.packed_stays or b"", _STAY)
        start, end = rows["start"].astype(np.int64), rows["end"].astype(np.int64)
        return Stays(start, end, rows["presence"].astype(np.int16))


class Checked(NamedTuple):
    """A row of `whereabouts`, with times in milliseconds."""

    resident_id: int
    presence: int | None
    since: int | None
    sure: bool
    findings: list[Finding]
    question: Question | None
    concern: str | None
    unprotected: list[str]
    lane: int
    judge_from: int
    checked_at: int
    due_at: int | None
    awaits_after: int | None


def ask_for_checks(db: Connection, requests: Collection[tuple[int, int | None]]) -> None:
    """Each is a resident, and from when their timeline has changed: None if only the present has."""
    if requests:
        query = "INSERT INTO check_requests SELECT * FROM unnest(%b::int4[], %b::int8[])"
        db.execute(query, columns(requests))


def due_residents(db: Connection) -> list[int]:
    """Those whose timeline has changed, whose time has come on their lane, or whose awaited scan is here."""
    [(ids,)] = db.execute(
        """SELECT ARRAY(
               SELECT resident_id FROM check_requests
               UNION SELECT resident_id FROM whereabouts w LEFT JOIN heartbeats USING (lane)
               WHERE due_at <= to_millis(coalesce(beat_at, (SELECT min(beat_at) FROM heartbeats)))
                  OR checked_at > to_millis(beat_at) -- the server's clock has been put back
                  OR awaits_after IS NOT NULL AND awaits_after < (
                      SELECT to_millis(newest_at) FROM resident_states WHERE resident_id = w.resident_id)
               ORDER BY 1)""",
        binary=True,
        prepare=False,
    )
    return list(ids)


def take_stored(db: Connection, resident_ids: Collection[int], memory: int, longest: int) -> list[Stored]:
    """Those of these residents who have sent a scan, taking their requests off the queue.

    Stays begin `memory` before the time to judge from, which is at most `longest` before the newest scan.
    It is one statement, so that no request is taken without the change that it tells of.
    """
    rows = db.execute(
        f"""
        WITH taken AS (DELETE FROM check_requests WHERE resident_id = ANY(%(ids)s))
        SELECT r.id, r.recorded, h.timezone, coalesce(names, '{{}}'), coalesce(kinds, '{{}}'),
               (SELECT string_agg(int8send(to_millis(start_at)) || int8send(to_millis(end_at))
                                  || int2send(presence), '' ORDER BY start_at)
                FROM known_stays(
                    r.id, least(w.since, from_millis(least(judged.since, newest) - %(memory)s)))),
               y.profile, coalesce(y.tuning, '{{}}')::text, w.findings::text, judged.since, {WITHDRAWN},
               to_millis(CASE WHEN NOT p.closed THEN p.start_at END),
               to_millis(CASE WHEN p.closed THEN p.end_at END),
               (SELECT to_millis(max((
                    SELECT max(time) FROM survey_scans WHERE home_id = h.id AND time <= survey_until)))
                FROM watches WHERE resident_id = r.id AND survey_until > s.newest_at - interval '1 day'),
               s.lane, newest, to_millis(greatest(last_entry_at, newest_at)), to_millis(heard_at),
               cadence_ms, battery, charging, coalesce(behind_ms, 0),
               to_millis(behind_since), catching_up, radio_changed, s.presence IS NOT NULL,
               to_millis(stepped_at),
               EXISTS (SELECT FROM watches WHERE resident_id = r.id AND device_id IS NOT NULL),
               w.question::text
        FROM residents r
        JOIN resident_states s ON s.resident_id = r.id
        JOIN rhythms y ON y.resident_id = r.id
        JOIN whereabouts w ON w.resident_id = r.id
        JOIN homes h ON h.id = r.home_id
        CROSS JOIN to_millis(s.newest_at) AS newest
        CROSS JOIN LATERAL (
            SELECT greatest(least(min(changed_from), w.judge_from), newest - %(longest)s)
            FROM check_requests WHERE resident_id = r.id
        ) judged (since)
        CROSS JOIN LATERAL (
            SELECT array_agg(name ORDER BY number), array_agg(kind ORDER BY number)
            FROM rooms WHERE home_id = h.id
        ) rooms (names, kinds)
        LEFT JOIN LATERAL (
            SELECT * FROM pauses WHERE resident_id = r.id ORDER BY start_at DESC LIMIT 1
        ) p ON true
        WHERE r.id = ANY(%(ids)s) AND s.newest_at IS NOT NULL
        """,
        {"ids": list(resident_ids), "memory": memory, "longest": longest},
        binary=True,
    )
    return list(map(Stored._make, rows.fetchall()))


def save_checked(db: Connection, rows: Collection[Checked]) -> None:
    db.execute(
        """UPDATE whereabouts w
           SET presence = n.presence, since = from_millis(n.since), sure = n.sure,
               findings = n.findings, question = n.question,
               concern = n.concern, unprotected = n.unprotected,
               lane = n.lane, judge_from = n.judge_from, checked_at = n.checked_at,
               due_at = n.due_at, awaits_after = n.awaits_after
           FROM json_to_recordset(%s::json) AS n (
               resident_id int4, presence int2, since int8, sure bool, findings jsonb, question jsonb,
               concern text, unprotected text[], lane int2, judge_from int8, checked_at int8,
               due_at int8, awaits_after int8)
           WHERE w.resident_id = n.resident_id""",
        (msgspec.json.encode([row._asdict() for row in rows]).decode(),),
    )


def postpone(db: Connection, resident_id: int, judge_from: int, due_at: int) -> None:
    query = "UPDATE whereabouts SET judge_from = %s, due_at = %s, awaits_after = NULL WHERE resident_id = %s"
    db.execute(query, (judge_from, due_at, resident_id))
