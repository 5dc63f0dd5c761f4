"""The outbox: messages waiting to be sent. A recipient is a contact's id, or OPERATOR."""

from collections.abc import Collection
from dataclasses import dataclass, field

from psycopg.rows import args_row

from hearthwatch.store.connection import Connection

OPERATOR = 0
WAKE_CHANNEL = "outbox"


@dataclass(frozen=True, slots=True)
class Delivery:
    id: int
    recipient: int
    purpose: str  # alert, voice, notice, digest, morning or weekly
    alert_id: int | None
    team_id: int | None  # of a digest
    created_at: int
    attempts: int  # before this one
    title: str = field(repr=False)  # of a notice
    body: str = field(repr=False)
    urgent: bool
    incident: str | None
    name: str = field(repr=False)  # the recipient's
    url: str | None = field(repr=False)  # or, of a voice call, the number; none for the operator
    trusted: bool
    allowed: bool  # the recipient is still a contact, and in the circle of the resident whom it is about


def queue_alert(db: Connection, alert_id: int, recipients: Collection[int], now: int) -> None:
    """One that is waiting for a retry is tried again now, and not doubled."""
    db.execute(
        """
        INSERT INTO deliveries (contact_id, purpose, alert_id, created_at, due_at)
        SELECT nullif(recipient, 0), 'alert', %s, at, at
        FROM from_millis(%s) AS at, unnest(%s::integer[]) AS recipient
        ON CONFLICT (alert_id, coalesce(contact_id, 0)) WHERE due_at IS NOT NULL AND purpose = 'alert'
        DO UPDATE SET due_at = excluded.due_at
        """,
        (alert_id, now, list(recipients)),
    )


def wake_notifiers(db: Connection) -> None:
    """When this transaction commits, they work the outbox without waiting for their next round."""
    db.execute(f"NOTIFY {WAKE_CHANNEL}")


def queue_voice_calls(db: Connection, alert_id: int, recipients: Collection[int], at: int) -> None:
    """For that time, to those of the recipients who have a number to be rung on."""
    db.execute(
        """
        INSERT INTO deliveries (contact_id, purpose, alert_id, created_at, due_at)
        SELECT id, 'voice', %s, at, at FROM contacts, from_millis(%s) AS at
        WHERE id = ANY(%s) AND call_number IS NOT NULL
        """,
        (alert_id, at, list(recipients)),
    )


def ring_now(db: Connection, alert_id: int, recipient: int, now: int) -> None:
    """Bring forward a voice call that is waiting."""
    db.execute(
        "UPDATE deliveries SET due_at = from_millis(%s)"
        " WHERE alert_id = %s AND contact_id = %s AND purpose = 'voice' AND due_at IS NOT NULL",
        (now, alert_id, recipient),
    )


def queue_digest(db: Connection, team_id: int, recipients: Collection[int], now: int) -> None:
    db.execute(
        """
        INSERT INTO deliveries (contact_id, purpose, team_id, created_at, due_at)
        SELECT nullif(recipient, 0), 'digest', %s, at, at
        FROM from_millis(%s) AS at, unnest(%s::integer[]) AS recipient
        """,
        (team_id, now, list(recipients)),
    )


def queue_notice(
    db: Connection,
    recipients: Collection[int],
    title: str,
    body: str,
    now: int,
    resident_id: int | None = None,
    urgent: bool = False,
    incident: str | None = None,
) -> None:
    """It replaces unsent notices on its subject, its resident or its incident: a retry would be old news."""
    db.execute(
        """
        UPDATE deliveries SET due_at = NULL
        WHERE due_at IS NOT NULL AND purpose = 'notice' AND (resident_id = %s OR incident = %s)
          AND coalesce(contact_id, 0) IN (SELECT unnest(%s::integer[]))
        """,
        (resident_id, incident, list(recipients)),
    )
    db.execute(
        """
        INSERT INTO deliveries (contact_id, purpose, resident_id, title, body, urgent, incident, created_at,
                                due_at)
        SELECT nullif(recipient, 0), 'notice', %s, %s, %s, %s, %s, at, at
        FROM from_millis(%s) AS at, unnest(%s::integer[]) AS recipient
        """,
        (resident_id, title, body, urgent, incident, now, list(recipients)),
    )


def queue_farewell(db: Connection, contact_ids: Collection[int], title: str, body: str, now: int) -> None:
    """The last notice of a resident who is erased or leaves the team. Its words are kept until it is sent."""
    db.execute(
        """
        INSERT INTO deliveries (contact_id, purpose, farewell, title, body, created_at, due_at)
        SELECT id, 'notice', true, %s, %s, at, at FROM from_millis(%s) AS at, unnest(%s::integer[]) AS id
        """,
        (title, body, now, list(contact_ids)),
    )


def reached_by(db: Connection, alert_id: int) -> list[int]:
    """Those to whom this alert has been sent, or is being sent."""
    rows = db.execute(
        "SELECT DISTINCT coalesce(contact_id, 0) FROM deliveries"
        " WHERE alert_id = %s AND (sent_at IS NOT NULL OR leased_until IS NOT NULL)",
        (alert_id,),
    )
    return [recipient for (recipient,) in rows]


def withdraw(db: Connection, alert_id: int) -> None:
    db.execute("UPDATE deliveries SET due_at = NULL WHERE alert_id = %s AND due_at IS NOT NULL", (alert_id,))


def lease(
    db: Connection, now: int, until: int, busy: Collection[int], room: int, spare: int
) -> list[Delivery]:
    """Take what is due: one for each recipient who is not being sent anything.

    Calls for help go first, then other alerts. At most `room` are taken. Only an alert's first attempt
    may take one of the last `spare` places.
    """
    cursor = db.cursor(row_factory=args_row(Delivery))
    return cursor.execute(
        """
        WITH next AS (
            SELECT DISTINCT ON (contact_id) id, purpose IN ('alert', 'voice') AND attempts = 0 AS pressing,
                   EXISTS (SELECT FROM alarms WHERE alarms.alert_id = deliveries.alert_id) AS calls
            FROM deliveries
            WHERE due_at <= from_millis(%(now)s) AND coalesce(contact_id, 0) NOT IN (
                SELECT unnest(%(busy)s::integer[]) UNION ALL
                SELECT coalesce(contact_id, 0) FROM deliveries
                WHERE due_at IS NOT NULL AND leased_until > from_millis(%(now)s))
            ORDER BY contact_id, calls DESC, purpose NOT IN ('alert', 'voice'), attempts, id
        ), ranked AS (
            SELECT id, pressing, row_number() OVER (ORDER BY pressing DESC, calls DESC, id) AS place FROM next
        ), leased AS (
            UPDATE deliveries d SET leased_until = from_millis(%(until)s)
            FROM (
                SELECT id FROM deliveries JOIN ranked USING (id)
                WHERE place <= %(room)s - CASE WHEN pressing THEN 0 ELSE %(spare)s END
                  AND due_at IS NOT NULL AND coalesce(leased_until <= from_millis(%(now)s), true)
                FOR NO KEY UPDATE OF deliveries SKIP LOCKED
            ) free
            WHERE d.id = free.id
            RETURNING d.*
        )
        SELECT d.id, coalesce(d.contact_id, 0), d.purpose, d.alert_id, d.team_id, to_millis(d.created_at),
               d.attempts, d.title, d.body, d.urgent, d.incident, coalesce(c.name, 'the operator'),
               address, coalesce(c.trusted, true),
               d.contact_id IS NULL OR address IS NOT NULL AND (about IS NULL OR c.id IN (
                   SELECT person_id FROM circles WHERE resident_id = about AND person_id = c.id))
        FROM leased d LEFT JOIN contacts c ON c.id = d.contact_id LEFT JOIN alerts a ON a.id = d.alert_id,
             coalesce(d.resident_id, a.resident_id) AS about,
             LATERAL (SELECT CASE d.purpose WHEN 'voice' THEN c.call_number ELSE c.url END AS address) way
        """,
        {"now": now, "until": until, "busy": list(busy), "room": room, "spare": spare},
    ).fetchall()


def renew(db: Connection, delivery_ids: Collection[int], until: int) -> None:
    db.execute(
        "UPDATE deliveries SET leased_until = from_millis(%s) WHERE id = ANY(%s)", (until, list(delivery_ids))
    )


def mark_sent(db: Connection, delivery_id: int, now: int) -> None:
    db.execute(
        "UPDATE deliveries SET sent_at = from_millis(%s), due_at = NULL, leased_until = NULL, failure = NULL,"
        " attempts = attempts + 1 WHERE id = %s",
        (now, delivery_id),
    )


def mark_failed(db: Connection, delivery_id: int, failure: str, retry_at: int | None) -> None:
    db.execute(
        "UPDATE deliveries SET failure = %s, attempts = attempts + 1, leased_until = NULL,"
        " due_at = CASE WHEN due_at IS NOT NULL THEN from_millis(%s) END WHERE id = %s",
        (failure, retry_at, delivery_id),
    )


def waiting(db: Connection) -> tuple[int, int | None]:
    """How many are unsent, and when the oldest was written. A voice call that awaits its time is not late."""
    ((count, oldest),) = db.execute(
        "SELECT count(*), to_millis(min(created_at)) FROM deliveries"
        " WHERE due_at IS NOT NULL AND purpose <> 'voice'"
    )
    return count, oldest


def drop_finished(db: Connection, before: int) -> None:
    db.execute("DELETE FROM deliveries WHERE due_at IS NULL AND created_at < from_millis(%s)", (before,))
