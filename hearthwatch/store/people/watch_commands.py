"""The way down to a care watch. Any process queues a command here, and the watch's gateway sends it."""

from collections.abc import Collection

from hearthwatch.clock import MINUTE
from hearthwatch.protocols.care_watch.commands import WatchCommand
from hearthwatch.store.connection import Connection

SEND_WITHIN = 2 * MINUTE  # time to reconnect; later, a question or a ring would only puzzle the wearer
REACHABLE_FOR = 15 * MINUTE  # after it was last heard: some watches' heartbeats are ten minutes apart


def queue_command(db: Connection, resident_id: int, command: WatchCommand, now: int) -> bool:
    """It is sent within a second or so of the commit. False if the resident has no watch that can take it."""
    queued = db.execute(
        """INSERT INTO watch_commands SELECT w.id, %(command)s, from_millis(%(until)s)
           FROM watches w JOIN watch_links l ON l.watch_id = w.id
           WHERE resident_id = %(resident)s AND revoked_at IS NULL AND direct
             AND heard_at > from_millis(%(since)s)
           ON CONFLICT (watch_id, command) DO UPDATE SET expires_at = excluded.expires_at, sent_at = NULL""",
        {
            "resident": resident_id,
            "since": now - REACHABLE_FOR,
            "command": command.value,
            "until": now + SEND_WITHIN,
        },
    )
    return queued.rowcount > 0


def was_sent(db: Connection, resident_id: int, command: WatchCommand) -> bool:
    """Whether the newest of these was written to the watch's connection. False if it waits, or lapsed."""
    query = """SELECT FROM watch_commands JOIN watches w ON w.id = watch_id
               WHERE resident_id = %s AND command = %s AND sent_at IS NOT NULL AND revoked_at IS NULL"""
    return db.execute(query, (resident_id, command.value)).rowcount > 0


def waiting_commands(db: Connection, now: int) -> list[tuple[int, WatchCommand]]:
    query = (
        "SELECT watch_id, command FROM watch_commands WHERE sent_at IS NULL AND expires_at > from_millis(%s)"
    )
    return [(watch_id, WatchCommand(command)) for watch_id, command in db.execute(query, (now,))]


def mark_commands_sent(db: Connection, sent: Collection[tuple[int, WatchCommand]], now: int) -> None:
    db.cursor().executemany(
        "UPDATE watch_commands SET sent_at = from_millis(%s) WHERE watch_id = %s AND command = %s",
        [(now, watch_id, command.value) for watch_id, command in sent],
    )
