"""Finding and counting past alerts."""

from typing import NamedTuple

from hearthwatch.domain.alerts import Alert
from hearthwatch.store.alerts.alerts import alerts_with_ids
from hearthwatch.store.connection import Connection


class AlertFilter(NamedTuple):
    """None lets every alert through."""

    resident_id: int | None = None
    kind: str | None = None
    urgency: str | None = None
    outcome: str | None = None
    resolved: bool | None = None
    raised_after: int | None = None
    raised_by: int | None = None  # inclusive, since the alert about a whole day is raised as that day ends
    touched_after: int | None = None  # anything happened to it: it was raised, answered, noted or ended


class KindCount(NamedTuple):
    raised: int
    needed_help: int
    all_right: int
    false_alarm: int


_CONDITIONS = {
    "resident_id": "resident_id = %s",
    "kind": "kind = %s",
    "urgency": "urgency = %s",
    "outcome": "outcome = %s",
    "resolved": "(resolved_at IS NOT NULL) = %s",
    "raised_after": "raised_at > from_millis(%s)",
    "raised_by": "raised_at <= from_millis(%s)",
    "touched_after": "id IN (SELECT alert_id FROM alert_events WHERE at > from_millis(%s))",
}


def search_alerts(db: Connection, team_id: int, wanted: AlertFilter, limit: int) -> list[Alert]:
    """Newest first."""
    given = {_CONDITIONS[name]: value for name, value in wanted._asdict().items() if value is not None}
    where = " AND ".join(["team_id = %s", *given])
    rows = db.execute(
        f"SELECT id FROM alerts WHERE {where} ORDER BY raised_at DESC, id DESC LIMIT %s",
        (team_id, *given.values(), limit),
        prepare=False,
    )
    return alerts_with_ids(db, [alert_id for (alert_id,) in rows])


def count_by_kind(
    db: Connection, resident_id: int, raised_after: int, raised_by: int
) -> dict[str, KindCount]:
    """Those after which the resident most often needed help come first, then the commonest."""
    rows = db.execute(
        """SELECT kind, count(*), count(*) FILTER (WHERE outcome = 'needed_help'),
                  count(*) FILTER (WHERE outcome = 'all_right'),
                  count(*) FILTER (WHERE outcome = 'false_alarm')
           FROM alerts WHERE resident_id = %s AND raised_at > from_millis(%s) AND raised_at <= from_millis(%s)
           GROUP BY kind ORDER BY 3 DESC, 2 DESC, kind""",
        (resident_id, raised_after, raised_by),
    )
    return {kind: KindCount(*counts) for kind, *counts in rows}
