"""Recording a resident's consent, and erasing them."""

from hearthwatch.actions.actor import Actor
from hearthwatch.alerts import pauses
from hearthwatch.domain import parse
from hearthwatch.errors import FieldError
from hearthwatch.store.alerts import contacts, outbox
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, privacy
from hearthwatch.text.notifications import erasure_notice


def record_consent(
    db: Connection, actor: Actor, resident_id: int, decision: str, decided_by: str, note: str = ""
) -> bool:
    """`decision` is `given` or `withdrawn`. Says whether it was given."""
    given = parse.choice(decision, "decision", ("given", "withdrawn")) == "given"
    by, note = parse.line(decided_by, "decided_by"), parse.line(note, "note", required=False)
    with db.transaction():
        pauses.record_consent(
            db, resident_id, given=given, by=by, recorded_by=actor.signature, note=note, now=actor.now
        )
        actor.record_for_resident(db, resident_id, "recorded a decision on consent")
    return given


def erase_resident(db: Connection, actor: Actor, resident_id: int, name: str) -> None:
    """Delete all that is stored about them, if `name` confirms who is meant, and tell their contacts."""
    resident = households.resident(db, resident_id)
    if parse.comparable(name) != parse.comparable(resident.name):
        raise FieldError("name", "does not match the name that is shown")
    with db.transaction():
        if not resident.recorded:
            circle = [contact.id for contact in contacts.contacts_in_circle(db, resident_id)]
            outbox.queue_farewell(db, circle, *erasure_notice(resident.name, actor.name), actor.now)
        privacy.erase_resident(db, resident_id)
        actor.record(db, resident.team_id, f"erased resident {resident_id}")
