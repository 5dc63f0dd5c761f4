"""Notes about a resident. Those about an alert are in `answering`."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import resident_notes


def add_note(db: Connection, actor: Actor, resident_id: int, note: str) -> None:
    written = parse.note(note, "note")
    with db.transaction():
        resident_notes.add_note(db, resident_id, actor.now, actor.name, actor.account_id, written)
        actor.record_for_resident(db, resident_id, "added a note")


def remove_note(db: Connection, actor: Actor, resident_id: int, number: str) -> None:
    note_id = parse.whole_number(number, "number")
    with db.transaction():
        if not resident_notes.remove_note(db, resident_id, note_id, actor.account_id):
            raise InputError(
                "that note is gone already, or only its writer or an administrator can remove it"
            )
        actor.record_for_resident(db, resident_id, "removed a note")
