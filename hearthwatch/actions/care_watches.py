"""Pairing a care watch, trying its alarms, and letting Traccar in."""

from hearthwatch.actions.actor import Actor
from hearthwatch.clock import MINUTE
from hearthwatch.domain import parse
from hearthwatch.domain.alarms import Trial
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import care_watches, households

TRIAL_LENGTH = 3 * MINUTE  # time to find the button. A real call in this time would be taken for the trial


def pair_care_watch(db: Connection, actor: Actor, resident_id: int, device_id: str, label: str = "") -> int:
    """Give the new watch's id."""
    device_id, label = parse.device_id(device_id, "device_id"), parse.line(label, "label", required=False)
    with db.transaction():
        watch_id = care_watches.pair_care_watch(db, resident_id, device_id, actor.now, label)
        actor.record_for_resident(db, resident_id, "paired a care watch")
    return watch_id


def set_trial(db: Connection, actor: Actor, resident_id: int, trial: str) -> None:
    """Have their care watch's next such alarm teach its codes, and call nobody. Empty, it ends the trial."""
    chosen = parse.choice(trial, "trial", Trial) if trial else None
    with db.transaction():
        if (watch := care_watches.care_watch_of(db, resident_id)) is None:
            raise InputError("pair a care watch first")
        # Otherwise a press by mistake could teach us that the button means "taken off".
        if chosen is Trial.TAKEN_OFF and watch.trials.taught.button is None:
            raise InputError("try the help button first")
        care_watches.set_trial(db, watch.watch_id, chosen, actor.now + TRIAL_LENGTH if chosen else None)
        did = "began" if chosen else "ended"
        actor.record_for_resident(db, resident_id, f"{did} a trial of watch {watch.watch_id}")


def press_simulated_button(db: Connection, actor: Actor, resident_id: int) -> None:
    """The demo's watch then sends its alarm, as a real one would."""
    with db.transaction():
        if not households.resident(db, resident_id).recorded:
            raise InputError("only a simulated resident's button can be pressed from here")
        care_watches.press_simulated_button(db, resident_id)
        actor.record_for_resident(db, resident_id, "pressed the simulated help button")


def issue_traccar_token(db: Connection, actor: Actor, team_id: int) -> str:
    """It takes the place of the team's last one, and cannot be shown again."""
    with db.transaction():
        actor.record(db, team_id, "made a new token for Traccar")
        return care_watches.issue_traccar_token(db, team_id)
