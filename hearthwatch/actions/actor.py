"""Who is acting and when, and how that goes into the record."""

from collections.abc import Collection
from dataclasses import dataclass

from hearthwatch.domain import parse
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import audit, households
from hearthwatch.store.people.accounts import Account

COMMAND_LINE = "command line"


@dataclass(frozen=True, slots=True)
class Actor:
    name: str  # as contacts read it: "Anna paused monitoring"
    signature: str  # as the record keeps it, where two people may share a name
    now: int
    account_id: int | None = None
    is_operator: bool = False  # has a shell on the server, and so is trusted with every team and its network

    def record(self, db: Connection, team_id: int, did: str, resident_id: int | None = None) -> None:
        """`did` follows their name, as in "revoked watch 3". It names no resident: it outlives an erasure."""
        audit.record(db, team_id, self.signature, did, resident_id, self.now)

    def record_view(
        self, db: Connection, team_id: int, did: str, resident_id: int | None, listed: Collection[int] = ()
    ) -> None:
        """As `record`, unless they looked at the same thing a moment ago. Other residents may be `listed`."""
        audit.record_view(db, team_id, self.signature, did, resident_id, listed, self.now)

    def record_for_resident(self, db: Connection, resident_id: int, did: str) -> None:
        self.record(db, households.resident(db, resident_id).team_id, did, resident_id)

    def record_for_home(self, db: Connection, home_id: int, did: str) -> None:
        self.record(db, households.home(db, home_id).team_id, did)


def operator(now: int, by: str = COMMAND_LINE) -> Actor:
    """Whoever is at the command line. They may say who they are, which nothing checks."""
    name = parse.line(by, "by")
    return Actor(name, name if name == COMMAND_LINE else f"{name} ({COMMAND_LINE})", now, is_operator=True)


def account_holder(account: Account, now: int) -> Actor:
    return Actor(account.name, account.signature, now, account.id)


def link_holder(name: str, now: int) -> Actor:
    """Whoever opened the link in a message to the contact of this name."""
    return Actor(name, f"{name} (by a notification's link)", now)
