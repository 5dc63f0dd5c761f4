"""Whose a thing is. The portal asks before it shows or changes anything that a path names."""

from dataclasses import dataclass
from typing import LiteralString

from hearthwatch.store.connection import Connection


@dataclass(frozen=True, slots=True)
class Owner:
    team_id: int
    resident_id: int | None  # if the thing is about one


_RESIDENTS = "SELECT h.team_id, r.id FROM residents r JOIN homes h ON h.id = r.home_id"
_OWNERS: dict[str, LiteralString] = {
    "account": "SELECT team_id, NULL FROM accounts WHERE id = %s",
    "alert": "SELECT team_id, resident_id FROM alerts WHERE id = %s",
    "contact": "SELECT team_id, NULL FROM contacts WHERE id = %s",
    "home": "SELECT team_id, NULL FROM homes WHERE id = %s",
    "person": "SELECT team_id, NULL FROM people WHERE id = %s",
    "resident": _RESIDENTS + " WHERE r.id = %s",
    "watch": _RESIDENTS + " JOIN watches w ON w.resident_id = r.id WHERE w.id = %s",
}


def owner_of(db: Connection, kind: str, thing_id: int) -> Owner | None:
    found = db.execute(_OWNERS[kind], (thing_id,)).fetchone()
    return Owner(*found) if found else None
