"""Alerts, and the events of their lives."""

from collections import defaultdict
from dataclasses import replace
from zoneinfo import ZoneInfo

import msgspec
from psycopg.rows import args_row

from hearthwatch.domain.alerts import CALLED_OFF, Alert, AlertEvent
from hearthwatch.rules.findings import Finding
from hearthwatch.rules.registry import describe
from hearthwatch.store.connection import Connection

_FACTS = msgspec.json.Decoder(Finding)

_ALERTS = """
    SELECT a.id, a.team_id, a.resident_id, a.contact_id, a.kind, a.urgency, a.message,
           to_millis(a.began_at), to_millis(a.raised_at), to_millis(a.ended_at), a.found_late, a.state,
           to_millis(a.acknowledged_at), a.acknowledged_by, to_millis(a.resolved_at), a.resolved_by, a.note,
           r.name, coalesce(h.timezone, team_timezone(a.team_id)), to_millis(a.due_at), a.told,
           a.outcome, a.facts::text, latest.newest, latest.now
    FROM alerts a LEFT JOIN residents r ON r.id = a.resident_id LEFT JOIN homes h ON h.id = r.home_id
    LEFT JOIN LATERAL (
        SELECT to_millis(newest_at), CASE WHEN NOT r.recorded THEN to_millis(beat_at) - behind_ms END
        FROM resident_states LEFT JOIN heartbeats USING (lane)
        WHERE resident_id = a.resident_id AND a.ended_at IS NULL
    ) latest (newest, now) ON true
"""


def _select(db: Connection, rest: str, *values: object) -> list[Alert]:
    rows = db.execute(_ALERTS + rest, values)
    return [_in_words(Alert(*fields), facts, newest, now) for *fields, facts, newest, now in rows]


def _in_words(alert: Alert, facts: str | None, newest: int | None, now: int | None) -> Alert:
    """A live alert's message is made as it is read, so that its "for 55 min" is true then."""
    if facts is None:
        return alert
    message = describe(_FACTS.decode(facts), ZoneInfo(alert.timezone), newest or 0, now or 0)
    return replace(alert, message=message)


def find_alert(db: Connection, alert_id: int) -> Alert | None:
    return next(iter(_select(db, "WHERE a.id = %s", alert_id)), None)


def alerts_with_ids(db: Connection, alert_ids: list[int]) -> list[Alert]:
    """Newest first."""
    return _select(db, "WHERE a.id = ANY(%s::bigint[]) ORDER BY a.raised_at DESC, a.id DESC", alert_ids)


def lock_alert(db: Connection, alert_id: int) -> Alert | None:
    return next(iter(_select(db, "WHERE a.id = %s FOR NO KEY UPDATE OF a", alert_id)), None)


def lock_due_alerts(db: Connection, now: int, limit: int) -> list[Alert]:
    return _select(
        db,
        "WHERE a.due_at <= from_millis(%s) ORDER BY a.due_at LIMIT %s FOR NO KEY UPDATE OF a SKIP LOCKED",
        now,
        limit,
    )


def list_alerts(
    db: Connection,
    team_id: int | None = None,
    resident_id: int | None = None,
    unresolved: bool = False,
    limit: int = 200,
) -> list[Alert]:
    """Newest first."""
    filters = {"a.team_id = %s": team_id, "a.resident_id = %s": resident_id}
    given = {condition: value for condition, value in filters.items() if value is not None}
    where = " AND ".join([*given, "a.resolved_at IS NULL" if unresolved else "true"])
    return _select(db, f"WHERE {where} ORDER BY a.raised_at DESC, a.id DESC LIMIT %s", *given.values(), limit)


def digest_of(db: Connection, team_id: int, digested_at: int, contact_id: int | None) -> list[Alert]:
    """Those of the contact's circles; or, for the operator, of the residents who have no contact."""
    told = "SELECT FROM circles JOIN contacts c ON c.id = person_id WHERE resident_id = a.resident_id"
    theirs = f"EXISTS ({told} AND c.id = %s)" if contact_id else f"NOT EXISTS ({told})"
    return _select(
        db,
        f"WHERE a.team_id = %s AND a.digested_at = from_millis(%s) AND {theirs}"
        " ORDER BY r.name, r.id, a.raised_at",
        team_id,
        digested_at,
        *([contact_id] if contact_id else []),
    )


def count_open(db: Connection) -> dict[str, int]:
    """By urgency, those that nobody has acknowledged."""
    return dict(
        db.execute(
            "SELECT urgency, count(*) FROM alerts WHERE resolved_at IS NULL AND acknowledged_at IS NULL"
            " AND resident_id IS NOT NULL GROUP BY 1"
        ).fetchall()
    )


def add_alert(
    db: Connection,
    resident_id: int,
    kind: str,
    urgency: str,
    message: str,
    began_at: int,
    raised_at: int,
    ended_at: int | None,
    now: int,
    facts: Finding | None,
) -> int | None:
    """None if the episode has its alert already."""
    added = db.execute(
        """
        INSERT INTO alerts (team_id, resident_id, kind, urgency, message, began_at, raised_at, ended_at,
                            found_late, resolved_at, resolved_by, due_at, digest_due_at, facts)
        SELECT h.team_id, r.id, %(kind)s, %(urgency)s, %(message)s, from_millis(%(began_at)s),
               from_millis(%(raised_at)s), ended_at, ended_at IS NOT NULL, ended_at,
               CASE WHEN ended_at IS NOT NULL THEN 'Hearthwatch' END,
               CASE WHEN NOT r.recorded AND %(urgency)s = 'urgent' THEN from_millis(%(now)s) END,
               CASE WHEN NOT r.recorded THEN next_digest(h.team_id, from_millis(%(now)s)) END,
               %(facts)s::jsonb
        FROM residents r JOIN homes h ON h.id = r.home_id, from_millis(%(ended_at)s) AS ended_at
        WHERE r.id = %(resident_id)s
        ON CONFLICT DO NOTHING
        RETURNING id
        """,
        {
            "resident_id": resident_id,
            "kind": kind,
            "urgency": urgency,
            "message": message,
            "began_at": began_at,
            "raised_at": raised_at,
            "ended_at": ended_at,
            "now": now,
            "facts": facts and msgspec.json.encode(facts).decode(),
        },
    ).fetchone()
    return added[0] if added else None


def add_called_off(db: Connection, resident_id: int, message: str, asked_at: int, now: int) -> None:
    """An entry for the history alone: it is resolved already, and is sent to nobody."""
    db.execute(
        """INSERT INTO alerts (team_id, resident_id, kind, urgency, message, began_at, raised_at, ended_at,
                               resolved_at, resolved_by)
           SELECT team_id, r.id, %s, 'digest', %s, from_millis(%s), at, at, at, 'Hearthwatch'
           FROM residents r JOIN homes h ON h.id = r.home_id, from_millis(%s) AS at WHERE r.id = %s
           ON CONFLICT DO NOTHING""",
        (CALLED_OFF, message, asked_at, now, resident_id),
    )


def add_test(db: Connection, contact_id: int, message: str, now: int) -> int | None:
    added = db.execute(
        """
        INSERT INTO alerts (team_id, contact_id, kind, urgency, message, began_at, raised_at)
        SELECT team_id, id, 'test', 'urgent', %s, at, at FROM contacts, from_millis(%s) AS at WHERE id = %s
        RETURNING id
        """,
        (message, now, contact_id),
    ).fetchone()
    return added[0] if added else None


def drop_unanswered_tests(db: Connection, contact_id: int) -> None:
    db.execute("DELETE FROM alerts WHERE contact_id = %s AND resolved_at IS NULL", (contact_id,))


def mark_told(db: Connection, alert_id: int, told: list[int], due_at: int) -> None:
    """It is open, whatever it was, and the next person is told at `due_at`."""
    db.execute(
        "UPDATE alerts SET told = %s, due_at = from_millis(%s), acknowledged_at = NULL,"
        " acknowledged_by = NULL WHERE id = %s",
        (told, due_at, alert_id),
    )


def mark_acknowledged(db: Connection, alert_id: int, who: str, now: int, due_at: int | None) -> None:
    db.execute(
        "UPDATE alerts SET acknowledged_at = from_millis(%s), acknowledged_by = %s, told = '{}',"
        " due_at = from_millis(%s), digest_due_at = NULL WHERE id = %s",
        (now, who, due_at, alert_id),
    )


def mark_resolved(db: Connection, alert_id: int, who: str, now: int, *, seen: bool) -> None:
    """One that no person has `seen` keeps its place in the next digest."""
    db.execute(
        "UPDATE alerts SET resolved_at = from_millis(%s), resolved_by = %s, due_at = NULL,"
        " digest_due_at = CASE WHEN NOT %s THEN digest_due_at END WHERE id = %s",
        (now, who, seen, alert_id),
    )


def mark_ended(db: Connection, alert_id: int, ended_at: int) -> None:
    db.execute("UPDATE alerts SET ended_at = from_millis(%s) WHERE id = %s", (ended_at, alert_id))


def mark_reopened(db: Connection, alert_id: int, now: int) -> None:
    """It is as if just raised, and its first contact is due to be told."""
    db.execute(
        """UPDATE alerts a SET resolved_at = NULL, resolved_by = NULL, acknowledged_at = NULL,
                  acknowledged_by = NULL, outcome = NULL, told = '{}',
                  due_at = CASE WHEN NOT r.recorded THEN from_millis(%s) END
           FROM residents r WHERE r.id = a.resident_id AND a.id = %s""",
        (now, alert_id),
    )


def mark_digested(db: Connection, now: int) -> dict[int, set[int]]:
    """Put what has waited for this morning in its team's digest, and return each team's residents in it."""
    rows = db.execute(
        "UPDATE alerts SET digested_at = at, digest_due_at = NULL FROM from_millis(%s) AS at"
        " WHERE digest_due_at <= at RETURNING team_id, resident_id",
        (now,),
    )
    digested = defaultdict(set)
    for team_id, resident_id in rows:
        digested[team_id].add(resident_id)
    return digested


def add_event(db: Connection, alert_id: int, event: AlertEvent) -> None:
    db.execute(
        "INSERT INTO alert_events (alert_id, at, what, who, note) VALUES (%s, from_millis(%s), %s, %s, %s)",
        (alert_id, event.at, event.what, event.who, event.note),
    )


def keep_note(db: Connection, alert_id: int, note: str) -> None:
    db.execute("UPDATE alerts SET note = %s WHERE id = %s", (note, alert_id))


def keep_outcome(db: Connection, alert_id: int, outcome: str) -> None:
    db.execute("UPDATE alerts SET outcome = %s WHERE id = %s", (outcome, alert_id))


def events_of(db: Connection, alert_id: int) -> list[AlertEvent]:
    cursor = db.cursor(row_factory=args_row(AlertEvent))
    return cursor.execute(
        "SELECT to_millis(at), what, who, note FROM alert_events WHERE alert_id = %s ORDER BY id", (alert_id,)
    ).fetchall()
