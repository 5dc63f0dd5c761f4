"""Stopping a resident's alerts, for a stay in hospital or for want of consent. The contacts hear of it."""

from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from hearthwatch.alerts.escalation import SYSTEM
from hearthwatch.alerts.lifecycle import resolve
from hearthwatch.clock import DAY, to_millis
from hearthwatch.domain.alarms import CallKind
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts, contacts, outbox, pauses
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, privacy
from hearthwatch.text.notifications import local_time

RESUME_AT = time(12)  # if the resident is still away, the alert that follows comes by day
LONGEST = 366 * DAY  # a mistyped year must not switch protection off for good


def pause(db: Connection, resident_id: int, until: date, who: str, now: int, reason: str = "") -> None:
    resident = households.resident(db, resident_id)
    timezone = households.home(db, resident.home_id).timezone
    end = to_millis(datetime.combine(until, RESUME_AT, ZoneInfo(timezone)))
    if not now < end <= now + LONGEST:
        raise InputError("a pause ends at noon on its date, which must be ahead and within a year")
    if _withdrawn_at(db, resident_id) is not None:
        raise InputError("consent has been withdrawn, so there is no monitoring to pause")
    with db.transaction():
        pauses.open_pause(db, resident_id, now, end, reason, who)
        _resolve_all(db, resident_id, who, now, "Monitoring was paused.")
        news = f"{who} paused monitoring until {local_time(end, timezone)}. No alerts are raised until then."
        _tell(db, resident, "Paused", f"{news} Reason: {reason}" if reason else news, now)


def resume(db: Connection, resident_id: int, who: str, now: int, why: str = "") -> bool:
    """False if the resident was not paused."""
    resident = households.resident(db, resident_id)
    with db.transaction():
        if not pauses.close_pause(db, resident_id, now):
            return False
        ask_for_checks(db, [(resident_id, None)])
        _tell(db, resident, "Monitored again", f"{who} resumed monitoring. {why}".strip(), now)
    return True


def resume_run_out(db: Connection, now: int) -> None:
    for resident_id in pauses.run_out(db, now):
        resume(db, resident_id, SYSTEM, now, "The pause has reached its date.")


def resume_on_return(db: Connection, resident_id: int, now: int) -> None:
    resume(db, resident_id, SYSTEM, now, "The watch is at home and moving about again.")


def record_consent(
    db: Connection, resident_id: int, *, given: bool, by: str, recorded_by: str, note: str = "", now: int
) -> None:
    """A withdrawal stops monitoring as a pause does, until consent is given again."""
    resident = households.resident(db, resident_id)
    with db.transaction():
        withdrawn_at = _withdrawn_at(db, resident_id)
        privacy.record_consent(
            db, resident_id, given=given, by=by, recorded_by=recorded_by, note=note, now=now
        )
        if withdrawn_at is not None:
            pauses.record_pause(db, resident_id, withdrawn_at, now, "Consent was withdrawn", recorded_by)
            ask_for_checks(db, [(resident_id, None)])
        elif not given:
            pauses.close_pause(db, resident_id, now)
            _resolve_all(db, resident_id, recorded_by, now, "Consent was withdrawn.")
            news = f"{recorded_by} recorded that consent is withdrawn. No alerts are raised from now on."
            _tell(db, resident, "No longer monitored", news, now)


def _withdrawn_at(db: Connection, resident_id: int) -> int | None:
    newest = privacy.consents(db, resident_id)[:1]
    return next((consent.recorded_at for consent in newest if not consent.given), None)


def _resolve_all(db: Connection, resident_id: int, who: str, now: int, note: str) -> None:
    for alert in alerts.list_alerts(db, resident_id=resident_id, unresolved=True):
        if alert.kind not in tuple(CallKind):  # somebody must answer a call for help itself
            resolve(db, alert.id, who, now, note)
    ask_for_checks(db, [(resident_id, None)])


def _tell(db: Connection, resident: households.Resident, title: str, body: str, now: int) -> None:
    if not resident.recorded:
        everyone = [contact.id for contact in contacts.contacts_in_circle(db, resident.id)]
        outbox.queue_notice(db, everyone, f"{title}: {resident.name}", body, now, resident.id)
