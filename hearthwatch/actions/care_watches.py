"""Pairing a care watch, trying its alarms, and letting Traccar in."""

from hearthwatch.actions.actor import Actor
from hearthwatch.clock import MINUTE
from hearthwatch.domain import parse
from hearthwatch.domain.alarms import Trial
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import care_watches, watches

TRIAL_LENGTH = 3 * MINUTE  # time to find the button. A real call in this time would be taken for the trial


def pair_care_watch(db: Connection, actor: Actor, resident_id: int, device_id: str, label: str = "") -> int:
    """Give the new watch's id."""
    device_id, label = parse.device_id(device_id, "device_id"), parse.line(label, "label", required=False)
    with db.transaction():
        watch_id = care_watches.pair_care_watch(db, resident_id, device_id, actor.now, label)
        actor.record_for_resident(db, resident_id, "paired a care watch")
    return watch_id


def start_trial(db: Connection, actor: Actor, watch_id: int, trial: str) -> None:
    """Have the watch's next such alarm teach its codes, and call nobody."""
    chosen = parse.choice(trial, "trial", Trial)
    with db.transaction():
        watch, trials = watches.watch(db, watch_id), care_watches.trials(db, watch_id, lock=True)
        if trials is None or watch.device_id is None or watch.revoked_at is not None:
            raise InputError("only a care watch that is paired can be tried")
        # Otherwise a press by mistake could teach us that the button means "taken off".
        if chosen is Trial.TAKEN_OFF and trials.taught.button is None:
            raise InputError("try the help button first")
        care_watches.set_trial(db, watch_id, chosen, actor.now + TRIAL_LENGTH)
        actor.record_for_resident(db, watch.resident_id, f"began a trial of watch {watch_id}")


def cancel_trial(db: Connection, actor: Actor, watch_id: int) -> None:
    with db.transaction():
        care_watches.set_trial(db, watch_id, None, None)
        actor.record_for_resident(
            db, watches.watch(db, watch_id).resident_id, f"ended a trial of watch {watch_id}"
        )


def issue_traccar_token(db: Connection, actor: Actor, team_id: int) -> str:
    """It takes the place of the team's last one, and cannot be shown again."""
    with db.transaction():
        actor.record(db, team_id, "made a new token for Traccar")
        return care_watches.issue_traccar_token(db, team_id)
