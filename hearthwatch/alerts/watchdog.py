"""Who watches the watcher: finding that monitoring has stopped, and saying so once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.store.alerts import contacts, outbox, watchdog
from hearthwatch.store.alerts.job_runs import last_successes
from hearthwatch.store.alerts.outbox import OPERATOR
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans.heartbeats import stored_until
from hearthwatch.text.notifications import Message, local_time

STOPPED_AFTER = 5 * MINUTE  # longer than a restart or a rebalance, and well short of the quickest alert
RESUMED_WITHIN = 2 * MINUTE  # stricter, so that a lag near the limit is one outage and not many
DAYS_LATE_AFTER = 2 * HOUR
OUTAGE = "hearthwatch-outage"  # the incident that "stopped" opens and "resumed" closes


@dataclass(frozen=True, slots=True)
class Trouble:
    sentence: str
    since: int


def find_trouble(db: Connection, now: int, limit: int = STOPPED_AFTER) -> Trouble | None:
    beat = stored_until(db)
    if not _is_recent(beat, now, limit):
        return Trouble("Scans are not being processed.", min(beat or now, now))
    checked = last_successes(db).get("live")
    if not _is_recent(checked, now, limit):
        return Trouble("The alert rules are not being checked.", min(checked or now, now))
    found = watchdog.read_watchdog(db)
    if found.silent_together:
        return Trouble("Many watches have fallen silent together.", found.mass_silence_from or now)
    return None


def announce_trouble(
    db: Connection,
    now: int,
    *,
    patient: bool = False,
    told: Collection[int] = (),
    down_since: int | None = None,
) -> Trouble | None:
    """Look for trouble, and tell everyone when it starts and when it ends.

    Be `patient` just after a start, while the other processes may be starting too. Those `told` have already
    heard that monitoring stopped, while the database was out of reach from `down_since`.
    """
    with db.transaction():
        last = watchdog.read_watchdog(db, lock=True)
        if last.checked_at is not None and last.checked_at > now + MINUTE:  # the clock has been put back
            watchdog.bring_forward(db, by=last.checked_at - now)
        unwatched = last.checked_at is not None and last.checked_at < now - STOPPED_AFTER
        since = last.trouble_since or down_since or (last.checked_at if unwatched else None)
        trouble = find_trouble(db, now, STOPPED_AFTER if since is None else RESUMED_WITHIN)
        if trouble is None:
            watchdog.record_check(db, now, None, None)
            if since is not None:
                for timezone, recipients in _everyone(db, last.has_operator).items():
                    _queue(db, recipients, resumed_message(since, now, timezone), now)
        elif patient and last.trouble is None:
            watchdog.record_check(db, now, None, since)
        else:
            trouble = Trouble(trouble.sentence, since or trouble.since)
            watchdog.record_check(db, now, trouble.sentence, trouble.since)
            if last.trouble is None:
                for timezone, recipients in _everyone(db, last.has_operator).items():
                    _queue(db, recipients.difference(told), stopped_message(trouble, timezone), now)
    return trouble


def warnings(db: Connection, now: int, team_id: int | None = None) -> list[str]:
    """What that team, or whoever runs this installation, should know."""
    found = watchdog.read_watchdog(db)
    if not _is_recent(found.checked_at, now, STOPPED_AFTER):
        return ["The notifier is not running, so no alert is being delivered."]
    runs = last_successes(db)
    late = not all(_is_recent(runs.get(job, now), now, DAYS_LATE_AFTER) for job in ("settle", "days"))
    failing = ", ".join(contacts.failing_first(db, team_id))
    sentences = {
        f"Monitoring has stopped. {found.trouble}": found.trouble is not None,
        "Daily patterns are not being worked out.": late and found.trouble is None,
        "An urgent alert has reached nobody.": watchdog.reaching_nobody(db, now - STOPPED_AFTER, team_id) > 0,
        f"A first contact cannot be reached: {failing}.": bool(failing),
        "If this machine stopped, nobody would be told: HEARTHWATCH_HEARTBEAT_URL is not set.": (
            not found.has_heartbeat
        ),
        "No operator hears of failures and unanswered alerts: HEARTHWATCH_OPERATOR_URL is not set.": (
            not found.has_operator
        ),
    }
    return [sentence for sentence, holds in sentences.items() if holds]


def stopped_message(trouble: Trouble, timezone: str) -> Message:
    return Message(
        "Hearthwatch: monitoring has stopped",
        f"{trouble.sentence} Since {local_time(trouble.since, timezone)} ({timezone}), alerts may not be "
        "raised. Check on people another way until you hear that monitoring has resumed.",
        urgent=True,
        incident=OUTAGE,
    )


def resumed_message(since: int, now: int, timezone: str) -> Message:
    return Message(
        "Hearthwatch: monitoring has resumed",
        f"Monitoring was stopped from {local_time(since, timezone)} to {local_time(now, timezone)} "
        f"({timezone}). Anything that is still wrong now raises its own alert.",
        incident=OUTAGE,
    )


def _is_recent(moment: int | None, now: int, limit: int) -> bool:
    """A moment in the future was recorded before the clock was put back, and vouches for nothing."""
    return moment is not None and abs(now - moment) <= limit


def _everyone(db: Connection, has_operator: bool) -> dict[str, set[int]]:
    """Recipients, by their time zone."""
    zones: dict[str, set[int]] = defaultdict(set, {"UTC": {OPERATOR}} if has_operator else {})
    for address in watchdog.addresses_of_caregivers(db):
        zones[address.timezone].add(address.contact_id)
    return zones


def _queue(db: Connection, recipients: Collection[int], message: Message, now: int) -> None:
    outbox.queue_notice(
        db, recipients, message.title, message.body, now, urgent=message.urgent, incident=message.incident
    )
