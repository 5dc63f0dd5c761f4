"""What one team shares with Home Assistant."""

from collections.abc import Collection
from typing import NamedTuple

from hearthwatch.domain.alerts import CALLED_OFF
from hearthwatch.store.connection import Connection, scalar
from hearthwatch.store.reports import overview
from hearthwatch.store.reports.overview import ResidentNow


class SharedAlert(NamedTuple):
    id: int
    resident_id: int
    is_open: bool  # nobody has answered it
    is_sent: bool


def count_residents(db: Connection, team_id: int) -> int:
    query = "SELECT count(*) FROM residents r JOIN homes h ON h.id = r.home_id WHERE team_id = %s"
    return scalar(int, db.execute(query, (team_id,)))


def residents(db: Connection, team_id: int) -> list[ResidentNow]:
    """All but those who have withdrawn their consent."""
    everyone = overview.triage(db, team_id)
    query = """SELECT DISTINCT ON (resident_id) resident_id, given FROM consents
               WHERE resident_id = ANY(%s) ORDER BY resident_id, id DESC"""
    given: dict[int, bool] = dict(db.execute(query, ([resident.id for resident in everyone],)).fetchall())
    return [resident for resident in everyone if given.get(resident.id, True)]


def alerts(db: Connection, resident_ids: Collection[int], raised_after: int) -> list[SharedAlert]:
    """Theirs that are unresolved or recent, oldest first, without those that were called off."""
    rows = db.execute(
        """SELECT id, resident_id, state = 'open', mqtt_sent_at IS NOT NULL FROM alerts
           WHERE resident_id = ANY(%s) AND (resolved_at IS NULL OR raised_at > from_millis(%s))
             AND kind <> %s
           ORDER BY id""",
        (list(resident_ids), raised_after, CALLED_OFF),
    )
    return [SharedAlert(*row) for row in rows]


def mark_sent(db: Connection, alert_id: int, now: int) -> None:
    db.execute("UPDATE alerts SET mqtt_sent_at = from_millis(%s) WHERE id = %s", (now, alert_id))
