"""What the portal shows of residents, read from the views that Grafana reads too."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from psycopg.rows import args_row, dict_row

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection, scalar


@dataclass(frozen=True, slots=True)
class ResidentNow:
    """A row of the view `triage`."""

    id: int
    name: str
    home: str
    timezone: str
    status: str
    reason: str | None
    presence: str
    kind: str
    since: int | None
    last_presence: str | None
    last_kind: str | None
    last_scan_at: int | None
    cadence_ms: int | None
    battery: float | None
    charging: bool | None
    open_alerts: int
    alert_id: int | None
    alert_message: str | None
    handled_by: str | None
    paused_until: int | None
    learning: bool
    monitoring_down: bool
    unprotected: list[str]
    sure: bool  # of the presence
    consent: str  # given, withdrawn, not_recorded, or not_needed of a simulation or a replay


class Span(NamedTuple):
    start: int
    end: int
    presence: str
    kind: str
    settled: bool


class DayOfActivity(NamedTuple):
    date: date
    hours: list[float | None]  # room changes in each local hour; none where not measured
    flagged: bool
    reason: str
    paused: bool = False


_TRIAGE = """
    SELECT resident_id, name, home, timezone, status, reason, presence, kind, to_millis(since), last_presence,
           last_kind, to_millis(last_scan_at), cadence_ms, battery, charging, open_alerts, alert_id,
           alert_message, handled_by, to_millis(paused_until), learning, monitoring_down, unprotected,
           sure, consent
    FROM triage
"""


def triage(db: Connection, team_id: int) -> list[ResidentNow]:
    """Those who most need a look come first."""
    cursor = db.cursor(row_factory=args_row(ResidentNow))
    return cursor.execute(
        _TRIAGE + "WHERE team_id = %s ORDER BY need, name, resident_id", (team_id,)
    ).fetchall()


def resident(db: Connection, resident_id: int) -> ResidentNow:
    cursor = db.cursor(row_factory=args_row(ResidentNow))
    if found := cursor.execute(_TRIAGE + "WHERE resident_id = %s", (resident_id,)).fetchone():
        return found
    raise InputError(f"there is no resident {resident_id}")


def residents_now(db: Connection, resident_ids: Collection[int]) -> list[ResidentNow]:
    """Those who most need a look come first."""
    query = _TRIAGE + "WHERE resident_id = ANY(%s) ORDER BY need, name, resident_id"
    return db.cursor(row_factory=args_row(ResidentNow)).execute(query, (list(resident_ids),)).fetchall()


def only_recordings(db: Connection) -> bool:
    """Whether this is a demo or a replay, in which nothing is meant to be delivered."""
    query = "SELECT EXISTS (SELECT FROM residents) AND NOT EXISTS (SELECT FROM residents WHERE NOT recorded)"
    return scalar(bool, db.execute(query))


def timeline(db: Connection, resident_id: int, start: int, end: int) -> list[Span]:
    rows = db.execute(
        "SELECT to_millis(start_at), to_millis(end_at), presence, kind, settled"
        " FROM timeline(%s, from_millis(%s), from_millis(%s))",
        (resident_id, start, end),
    )
    return [Span(*row) for row in rows]


def actogram(db: Connection, resident_id: int, first: date) -> list[DayOfActivity]:
    rows = db.execute(
        """
        SELECT date, array_agg(activity ORDER BY hour), flagged, reason, paused
        FROM actogram JOIN days USING (resident_id, date)
        WHERE resident_id = %s AND date >= %s GROUP BY date, flagged, reason, paused ORDER BY date
        """,
        (resident_id, first),
    )
    return [DayOfActivity(*row) for row in rows]


def days(db: Connection, resident_id: int, first: date, last: date) -> list[dict[str, Any]]:
    """Finished days, each with its measures and its hours in each presence."""
    cursor = db.cursor(row_factory=dict_row)
    return cursor.execute(
        """
        SELECT date, hours, paused, learning, flagged, reason, measures, hours_in
        FROM days d,
        LATERAL (
            SELECT json_object_agg(measure, value) AS measures FROM trends
            WHERE (resident_id, date) = (d.resident_id, d.date)
        ) t,
        LATERAL (
            SELECT json_object_agg(presence, hours) AS hours_in FROM room_time
            WHERE (resident_id, date) = (d.resident_id, d.date)
        ) r
        WHERE resident_id = %s AND date BETWEEN %s AND %s ORDER BY date
        """,
        (resident_id, first, last),
    ).fetchall()
