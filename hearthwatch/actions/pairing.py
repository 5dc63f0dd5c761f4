"""Pairing a resident's watches, and revoking them."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import watches


def pair_watch(db: Connection, actor: Actor, resident_id: int, label: str = "") -> tuple[int, str]:
    """The new watch's id, and its token, which cannot be shown again."""
    label = parse.line(label, "label", required=False)
    with db.transaction():
        paired = watches.pair_watch(db, resident_id, actor.now, label)
        actor.record_for_resident(db, resident_id, "paired a watch")
    return paired


def retire_other_watches(db: Connection, actor: Actor, watch_id: int) -> None:
    """Revoke the rest of its resident's watches, which it replaces."""
    for other in watches.watches(db, watches.watch(db, watch_id).resident_id):
        if other.id != watch_id and other.revoked_at is None:
            revoke_watch(db, actor, other.id)


def revoke_watch(db: Connection, actor: Actor, watch_id: int) -> None:
    with db.transaction():
        watches.revoke_watch(db, watch_id, actor.now)
        actor.record_for_resident(db, watches.watch(db, watch_id).resident_id, f"revoked watch {watch_id}")
