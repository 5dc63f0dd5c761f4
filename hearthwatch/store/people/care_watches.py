"""Care watches: their ids, what their trials taught, how they reach us, and Traccar's tokens."""

import secrets
from collections.abc import Collection
from typing import NamedTuple

from psycopg.errors import UniqueViolation

from hearthwatch.clock import DAY
from hearthwatch.domain.alarms import Codes, TaughtCodes, Trial
from hearthwatch.errors import FieldError
from hearthwatch.store.connection import Connection, columns
from hearthwatch.store.people import watches

TOKENS_CHANNEL = "traccar_tokens"
SIMULATED_BUTTON_CHANNEL = "simulated_button"  # to which the demo listens
CONTESTED_FOR = DAY  # so that a caregiver who looks once a day sees it


class Trials(NamedTuple):
    resident_id: int
    taught: TaughtCodes
    trying: Trial | None
    trying_until: int | None

    def running(self, now: int) -> Trial | None:
        return self.trying if now < (self.trying_until or 0) else None


class WatchLink(NamedTuple):
    watch_id: int
    direct: bool  # false: through Traccar
    heard_at: int
    contested_at: int | None


class CareWatchNow(NamedTuple):
    watch_id: int
    device_id: str
    paired_at: int
    trials: Trials
    link: WatchLink | None

    def is_contested(self, now: int) -> bool:
        return self.link is not None and (self.link.contested_at or 0) > now - CONTESTED_FOR


def care_watch_of(db: Connection, resident_id: int) -> CareWatchNow | None:
    """The resident's newest that is not revoked."""
    for watch in reversed(watches.watches(db, resident_id)):
        if watch.device_id and watch.revoked_at is None and (tried := trials(db, watch.id)):
            return CareWatchNow(watch.id, watch.device_id, watch.paired_at, tried, link(db, watch.id))
    return None


def press_simulated_button(db: Connection, resident_id: int) -> None:
    db.execute("SELECT pg_notify(%s, %s)", (SIMULATED_BUTTON_CHANNEL, str(resident_id)))


def pair_care_watch(db: Connection, resident_id: int, device_id: str, now: int, label: str = "") -> int:
    """The new watch's id. Its token is thrown away: it has no use for one."""
    try:
        with db.transaction():
            watch_id, _ = watches.pair_watch(db, resident_id, now, label)
            db.execute("UPDATE watches SET device_id = %s WHERE id = %s", (device_id, watch_id))
    except UniqueViolation:
        raise FieldError(
            "device_id", "is that of a watch that is paired already; revoke that first"
        ) from None
    return watch_id


def teams_of_paired(db: Connection, watch_ids: Collection[int] | None = None) -> dict[int, int]:
    """By watch, the team of each care watch that is not revoked: of all, or of those among these."""
    rows = db.execute(
        """SELECT w.id, team_id
           FROM watches w JOIN residents r ON r.id = resident_id JOIN homes h ON h.id = home_id
           WHERE device_id IS NOT NULL AND revoked_at IS NULL
             AND (%(ids)s::integer[] IS NULL OR w.id = ANY(%(ids)s))""",
        {"ids": None if watch_ids is None else list(watch_ids)},
        prepare=False,
    )
    return dict(rows.fetchall())


def trials(db: Connection, watch_id: int, lock: bool = False) -> Trials | None:
    """None if the watch has been erased."""
    row = db.execute(
        "SELECT resident_id, button_codes, taken_off_codes, trying, to_millis(trying_until)"
        f" FROM watches WHERE id = %s {'FOR NO KEY UPDATE' if lock else ''}",
        (watch_id,),
    ).fetchone()
    if row is None:
        return None
    resident_id, *codes, trying, until = row
    taught = TaughtCodes(*(None if each is None else frozenset(each) for each in codes))
    return Trials(resident_id, taught, Trial(trying) if trying else None, until)


def set_trial(db: Connection, watch_id: int, trial: Trial | None, until: int | None) -> None:
    query = "UPDATE watches SET trying = %s, trying_until = from_millis(%s) WHERE id = %s"
    db.execute(query, (trial, until, watch_id))


def teach(db: Connection, watch_id: int, trial: Trial, codes: Codes) -> None:
    """Keep what the watch sent, and end the trial."""
    db.execute(
        f"UPDATE watches SET {trial}_codes = %s, trying = NULL, trying_until = NULL WHERE id = %s",
        (sorted(codes), watch_id),
    )


def record_links(db: Connection, links: Collection[WatchLink]) -> None:
    if links:
        db.execute(
            """INSERT INTO watch_links
               SELECT id, direct, from_millis(heard), from_millis(contested)
               FROM unnest(%s::integer[], %s::boolean[], %s::bigint[], %s::bigint[])
                    AS link (id, direct, heard, contested)
               JOIN watches USING (id) ORDER BY id
               ON CONFLICT (watch_id) DO UPDATE SET direct = excluded.direct, heard_at = excluded.heard_at,
                   contested_at = greatest(excluded.contested_at, watch_links.contested_at)""",
            columns(links),
        )


def link(db: Connection, watch_id: int) -> WatchLink | None:
    """None until it has been heard."""
    row = db.execute(
        "SELECT watch_id, direct, to_millis(heard_at), to_millis(contested_at) FROM watch_links"
        " WHERE watch_id = %s",
        (watch_id,),
    ).fetchone()
    return WatchLink(*row) if row else None


def issue_traccar_token(db: Connection, team_id: int) -> str:
    """It takes the place of the team's last one, and cannot be shown again."""
    token = secrets.token_hex(16)
    db.execute(
        "INSERT INTO traccar_tokens VALUES (%s, %s)"
        " ON CONFLICT (team_id) DO UPDATE SET token_hash = excluded.token_hash",
        (team_id, watches.hash_token(token)),
    )
    return token


def traccar_teams(db: Connection) -> dict[bytes, int]:
    """By the hash of each one's token."""
    return dict(db.execute("SELECT token_hash, team_id FROM traccar_tokens").fetchall())
