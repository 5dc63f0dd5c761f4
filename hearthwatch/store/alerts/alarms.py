"""The alarms that watches have sent, and the positions that go with alerts."""

from collections.abc import Collection
from typing import NamedTuple

from hearthwatch.domain.alarms import Alarm, Meaning
from hearthwatch.domain.positions import Fix, Position
from hearthwatch.store.connection import Connection, columns

MISSING_KINDS = ["not_home", "night_exit"]  # while one of these is unresolved, a resident is being looked for


class Call(NamedTuple):
    """The newest alarm of an alert."""

    meaning: Meaning
    time: int
    received: int
    corrections: int


class CallAlert(NamedTuple):
    id: int
    began_at: int
    state: str
    message: str


class LastSeen(NamedTuple):
    presence: int
    room: str
    time: int


def earlier_meaning(db: Connection, alarm: Alarm) -> Meaning | None:
    """What this alarm was taken to mean, if it has come before."""
    row = db.execute(
        "SELECT meaning FROM alarms"
        " WHERE watch_id = %s AND identity = %s AND abs(to_millis(received_at) - %s) <= %s",
        (alarm.watch, alarm.identity, alarm.received, alarm.resent_within),
    ).fetchone()
    return Meaning(row[0]) if row else None


def add_alarm(db: Connection, alarm: Alarm, meaning: Meaning, alert_id: int | None = None) -> None:
    db.execute(
        "INSERT INTO alarms (watch_id, identity, received_at, time, meaning, alert_id)"
        " VALUES (%s, %s, from_millis(%s), from_millis(%s), %s, %s)",
        (alarm.watch, alarm.identity, alarm.received, alarm.time, meaning.value, alert_id),
    )


def lock_newest_alert(db: Connection, resident_id: int, kind: str) -> CallAlert | None:
    """Calls of one resident take turns from here on, even if they have no such alert yet."""
    db.execute("SELECT pg_advisory_xact_lock(hashtext('calls'), %s)", (resident_id,))
    row = db.execute(
        "SELECT id, to_millis(began_at), state, message FROM alerts"
        " WHERE resident_id = %s AND kind = %s ORDER BY began_at DESC LIMIT 1 FOR NO KEY UPDATE",
        (resident_id, kind),
    ).fetchone()
    return CallAlert(*row) if row else None


def newest_call(db: Connection, alert_id: int) -> Call:
    ((meaning, *rest),) = db.execute(
        "SELECT meaning, to_millis(time), to_millis(received_at), corrections FROM alarms"
        " WHERE alert_id = %s ORDER BY received_at DESC LIMIT 1",
        (alert_id,),
    )
    return Call(Meaning(meaning), *rest)


def reword(db: Connection, alert_id: int, message: str) -> None:
    db.execute("UPDATE alerts SET message = %s WHERE id = %s", (message, alert_id))


def count_correction(db: Connection, alert_id: int) -> None:
    db.execute("UPDATE alarms SET corrections = corrections + 1 WHERE alert_id = %s", (alert_id,))


def last_seen(db: Connection, resident_id: int) -> LastSeen | None:
    row = db.execute(
        """SELECT presence, presence_name(home_id, presence), to_millis(newest_at)
           FROM resident_states JOIN residents r ON r.id = resident_id
           WHERE r.id = %s AND presence IS NOT NULL""",
        (resident_id,),
    ).fetchone()
    return LastSeen(*row) if row else None


def add_position(db: Connection, alert_id: int, fix: Fix) -> None:
    db.execute(
        "INSERT INTO positions VALUES (%s, from_millis(%s), %s, %s) ON CONFLICT DO NOTHING",
        (alert_id, fix.time, *fix.position),
    )


def newest_fix(db: Connection, alert_id: int, since: int = 0) -> Fix | None:
    row = db.execute(
        "SELECT to_millis(time), latitude, longitude FROM positions"
        " WHERE alert_id = %s AND time >= from_millis(%s) ORDER BY time DESC LIMIT 1",
        (alert_id, since),
    ).fetchone()
    return Fix(row[0], Position(*row[1:])) if row else None


def keep_fixes_of_missing(db: Connection, fixes: Collection[tuple[int, Fix]]) -> None:
    """Of these residents' fixes, keep those of the ones who are missing. The others leave no trace."""
    if fixes:
        db.execute(
            """INSERT INTO positions SELECT a.id, from_millis(time), latitude, longitude
               FROM unnest(%s::integer[], %s::bigint[], %s::float8[], %s::float8[])
                    AS fix (resident_id, time, latitude, longitude)
               JOIN alerts a USING (resident_id)
               WHERE a.resolved_at IS NULL AND a.kind = ANY(%s) AND from_millis(time) >= a.began_at
               ON CONFLICT DO NOTHING""",
            (*columns((resident_id, fix.time, *fix.position) for resident_id, fix in fixes), MISSING_KINDS),
        )


def missing_residents(db: Connection) -> set[int]:
    query = "SELECT resident_id FROM alerts WHERE resolved_at IS NULL AND kind = ANY(%s)"
    return {resident_id for (resident_id,) in db.execute(query, (MISSING_KINDS,))}
