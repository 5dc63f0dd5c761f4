"""Pausing a resident's alerts, and ending the pause early."""

from hearthwatch.actions.actor import Actor
from hearthwatch.alerts import pauses
from hearthwatch.domain import parse
from hearthwatch.store.connection import Connection


def pause(db: Connection, actor: Actor, resident_id: int, until: str, reason: str = "") -> None:
    last_day, why = parse.day(until, "until"), parse.line(reason, "reason", required=False)
    with db.transaction():
        pauses.pause(db, resident_id, last_day, actor.name, actor.now, why)
        actor.record_for_resident(db, resident_id, "paused the alerts")


def resume(db: Connection, actor: Actor, resident_id: int) -> bool:
    """False if the resident was not paused."""
    with db.transaction():
        if was_paused := pauses.resume(db, resident_id, actor.name, actor.now):
            actor.record_for_resident(db, resident_id, "ended a pause")
    return was_paused
