"""An alert for a program to read, as webhooks and Home Assistant get it."""

from hearthwatch.clock import to_datetime
from hearthwatch.domain.alerts import Alert


def alert_fields(alert: Alert, link: str) -> dict[str, object]:
    return {
        "alert_id": alert.id,
        "resident_id": alert.resident_id,
        "resident": alert.resident_name,
        "kind": alert.kind,
        "urgency": alert.urgency,
        "state": alert.state,
        "began_at": iso_time(alert.began_at),
        "raised_at": iso_time(alert.raised_at),
        "ended_at": iso_time(alert.ended_at),
        "acknowledged_at": iso_time(alert.acknowledged_at),
        "resolved_at": iso_time(alert.resolved_at),
        "link": link,
        "test": alert.kind == "test",
    }


def iso_time(moment: int | None) -> str | None:
    return None if moment is None else to_datetime(moment).isoformat(timespec="seconds")
