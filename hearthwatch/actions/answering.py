"""Answering an alert."""

from hearthwatch.actions.actor import Actor
from hearthwatch.alerts import lifecycle
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import alerts
from hearthwatch.store.connection import Connection

_STEPS = {"acknowledge": lifecycle.acknowledge, "resolve": lifecycle.resolve}


def answer_alert(db: Connection, actor: Actor, alert_id: int, answer: str, note: str = "") -> bool:
    """`answer` is `acknowledge` or `resolve`. False if somebody had done so already."""
    answer = parse.choice(answer, "answer", _STEPS)
    alert = alerts.find_alert(db, alert_id)
    if alert is None:
        raise InputError(f"there is no alert {alert_id}")
    with db.transaction():
        if changed := _STEPS[answer](db, alert_id, actor.name, actor.now, note):
            actor.record(db, alert.team_id, f"{answer}d alert {alert_id}", alert.resident_id)
    return changed
