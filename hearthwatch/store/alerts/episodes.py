"""Alerts as the rules see them: episodes, to be matched with what is found."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import msgspec

from hearthwatch.rules.findings import Finding
from hearthwatch.store.connection import Connection


@dataclass(frozen=True, slots=True)
class Episode:
    alert_id: int
    kind: str
    message: str
    began_at: int
    ended_at: int | None
    raised_at: int
    resolved_at: int | None
    resolutions: int  # how often it has been resolved
    untold: bool  # it was found late, and no digest has carried it yet


def episodes_of(
    db: Connection, resident_ids: Collection[int], since: int | None = None
) -> defaultdict[int, list[Episode]]:
    """Each resident's alerts whose conditions still hold, or ended after `since`; oldest first."""
    rows = db.execute(
        """SELECT resident_id, id, kind, message, to_millis(began_at), to_millis(ended_at),
                  to_millis(raised_at), to_millis(resolved_at),
                  (SELECT count(*) FROM alert_events WHERE alert_id = a.id AND what = 'resolved'),
                  found_late AND digested_at IS NULL
           FROM alerts a WHERE resident_id = ANY(%s) AND (ended_at IS NULL OR ended_at > from_millis(%s))
           ORDER BY began_at""",
        (list(resident_ids), since),
    )
    found: defaultdict[int, list[Episode]] = defaultdict(list)
    for resident_id, *episode in rows:
        found[resident_id].append(Episode(*episode))
    return found


def holding_alerts(db: Connection, kind: str) -> dict[int, int]:
    """Each resident for whom a condition of this kind holds, and its alert."""
    query = "SELECT resident_id, id FROM alerts WHERE ended_at IS NULL AND kind = %s"
    return dict(db.execute(query, (kind,)).fetchall())


def keep_facts(db: Connection, alert_id: int, facts: Finding, message: str) -> None:
    query = "UPDATE alerts SET facts = %s::jsonb, message = %s WHERE id = %s"
    db.execute(query, (msgspec.json.encode(facts).decode(), message, alert_id))


def take_back(db: Connection, alert_id: int) -> None:
    db.execute("DELETE FROM alerts WHERE id = %s", (alert_id,))
