"""A team's contacts. Their URLs are written here, and read only by the outbox."""

from dataclasses import dataclass
from datetime import time
from zoneinfo import ZoneInfo

from psycopg.rows import args_row

from hearthwatch.clock import to_datetime
from hearthwatch.domain.timezones import within_hours
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection

Duty = tuple[time, time]  # from and until, on the team's clock; it may wrap over midnight


@dataclass(frozen=True, slots=True)
class Contact:
    id: int
    team_id: int
    position: int
    name: str
    channel: str
    duty_from: time | None
    duty_until: time | None
    tested_at: int | None
    delivered_at: int | None
    failing_since: int | None
    failure: str | None


_CONTACTS = """
    SELECT id, team_id, position, name, channel, duty_from, duty_until,
           to_millis(tested_at), to_millis(delivered_at), to_millis(failing_since), failure
    FROM contacts
"""


def contacts_of(db: Connection, team_id: int) -> list[Contact]:
    """In the order in which they are told."""
    cursor = db.cursor(row_factory=args_row(Contact))
    return cursor.execute(_CONTACTS + "WHERE team_id = %s ORDER BY position, id", (team_id,)).fetchall()


def find_contact(db: Connection, contact_id: int) -> Contact | None:
    cursor = db.cursor(row_factory=args_row(Contact))
    return cursor.execute(_CONTACTS + "WHERE id = %s", (contact_id,)).fetchone()


def on_duty(db: Connection, team_id: int, now: int) -> list[int]:
    """In order. If nobody is on duty, everybody is: a hole in the rota must not swallow an alert."""
    clock = to_datetime(now).astimezone(ZoneInfo(team_hours(db, team_id)[0])).time()
    query = "SELECT id, duty_from, duty_until FROM contacts WHERE team_id = %s ORDER BY position, id"
    rows = db.execute(query, (team_id,)).fetchall()
    present = [id_ for id_, start, end in rows if start is None or within_hours(clock, start, end)]
    return present or [id_ for id_, _, _ in rows]


def insert_contact(
    db: Connection, team_id: int, name: str, duty: Duty | None, url: str, channel: str, trusted: bool
) -> int:
    added = db.execute(
        """
        INSERT INTO contacts (team_id, position, name, duty_from, duty_until, url, channel, trusted)
        SELECT t.id, (SELECT coalesce(max(position), 0) + 1 FROM contacts WHERE team_id = t.id),
               %s, %s, %s, %s, %s, %s
        FROM teams t WHERE t.id = %s
        RETURNING id
        """,
        (name, *(duty or (None, None)), url, channel, trusted, team_id),
    ).fetchone()
    if added is None:
        raise InputError(f"there is no team {team_id}")
    return int(added[0])


def set_details(db: Connection, contact_id: int, name: str, duty: Duty | None) -> None:
    db.execute(
        "UPDATE contacts SET name = %s, duty_from = %s, duty_until = %s WHERE id = %s",
        (name, *(duty or (None, None)), contact_id),
    )


def set_url(db: Connection, contact_id: int, url: str, channel: str, trusted: bool) -> None:
    """Nothing that was known of the old URL holds for the new one, and links sent there stop working."""
    db.execute(
        "UPDATE contacts SET url = %s, channel = %s, trusted = %s, tested_at = NULL, delivered_at = NULL,"
        " failing_since = NULL, failure = NULL WHERE id = %s",
        (url, channel, trusted, contact_id),
    )
    db.execute("DELETE FROM alert_links WHERE contact_id = %s", (contact_id,))


def set_order(db: Connection, contact_ids: list[int]) -> None:
    db.execute(
        "UPDATE contacts c SET position = o.place"
        " FROM unnest(%s::integer[]) WITH ORDINALITY AS o (id, place) WHERE c.id = o.id",
        (contact_ids,),
    )


def delete_contact(db: Connection, contact_id: int) -> None:
    """Alerts that were waiting for this contact's answer go on to the next at once."""
    db.execute(
        "UPDATE alerts SET due_at = raised_at WHERE due_at IS NOT NULL AND told[cardinality(told)] = %s",
        (contact_id,),
    )
    db.execute("DELETE FROM contacts WHERE id = %s", (contact_id,))


def mark_tested(db: Connection, contact_id: int, now: int) -> None:
    db.execute("UPDATE contacts SET tested_at = from_millis(%s) WHERE id = %s", (now, contact_id))


def mark_outcome(db: Connection, contact_id: int, failure: str | None, now: int) -> None:
    change = (
        "failing_since = coalesce(failing_since, at)"
        if failure
        else "failing_since = NULL, delivered_at = at"
    )
    db.execute(
        f"UPDATE contacts SET failure = %s, {change} FROM from_millis(%s) AS at WHERE id = %s",
        (failure, now, contact_id),
    )


def team_hours(db: Connection, team_id: int) -> tuple[str, time]:
    """The team's time zone, and the time of its digest."""
    row = db.execute("SELECT team_timezone(id), digest_at FROM teams WHERE id = %s", (team_id,)).fetchone()
    if row is None:
        raise InputError(f"there is no team {team_id}")
    return row[0], row[1]


def update_team_hours(db: Connection, team_id: int, timezone: str | None, digest_at: time) -> None:
    db.execute(
        "UPDATE teams SET timezone = coalesce(%s, timezone), digest_at = %s WHERE id = %s",
        (timezone, digest_at, team_id),
    )
    db.execute(
        "UPDATE alerts SET digest_due_at = next_digest(team_id, now())"
        " WHERE team_id = %s AND digest_due_at > now()",
        (team_id,),
    )
