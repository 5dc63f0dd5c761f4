"""Who wants a morning or a weekly message, and when their next is due."""

from datetime import time
from typing import NamedTuple

from hearthwatch.store.alerts.pauses import WITHDRAWN
from hearthwatch.store.connection import Connection


class MorningChoice(NamedTuple):
    daily: bool = False
    weekly: bool = False  # on Mondays
    send_at: time = time(9, 30)  # on the team's clock; most are up by then


def _next_after(moment: str) -> str:
    """SQL for the first time after this moment at which the team of `p` has `send_at` on its clock."""
    zone = "team_timezone(p.team_id)"
    return f"((({moment} AT TIME ZONE {zone}) - send_at::interval)::date + 1 + send_at) AT TIME ZONE {zone}"


def read_choice(db: Connection, person_id: int) -> MorningChoice:
    query = "SELECT daily, weekly, send_at FROM morning_messages WHERE person_id = %s"
    return MorningChoice(*db.execute(query, (person_id,)).fetchone() or ())


def save_choice(db: Connection, person_id: int, choice: MorningChoice, now: int) -> None:
    db.execute("DELETE FROM morning_messages WHERE person_id = %s", (person_id,))
    db.execute(
        f"""INSERT INTO morning_messages SELECT p.id, daily, weekly, send_at, {_next_after("chosen_at")}
            FROM people p, (VALUES (%s, %s, %s, from_millis(%s))) AS c (daily, weekly, send_at, chosen_at)
            WHERE p.id = %s AND (daily OR weekly)""",
        (*choice, now, person_id),
    )


def residents_to_tell_of(db: Connection, person_id: int) -> list[int]:
    """Their circles' residents by name, without recordings or any who have withdrawn consent."""
    rows = db.execute(
        f"""SELECT r.id FROM circles s JOIN residents r ON r.id = s.resident_id
            WHERE s.person_id = %s AND NOT r.recorded AND NOT {WITHDRAWN} ORDER BY r.name, r.id""",
        (person_id,),
    )
    return [resident_id for (resident_id,) in rows]


def queue_due(db: Connection, now: int, most_people: int) -> None:
    """Put the messages that are due in the outbox. Each takes the place of an unsent one of its kind."""
    db.execute(
        f"""
        WITH due AS (
            SELECT person_id, due_at FROM morning_messages WHERE due_at <= from_millis(%(now)s)
            ORDER BY due_at LIMIT %(most)s FOR NO KEY UPDATE SKIP LOCKED
        ), taken AS (
            UPDATE morning_messages m SET due_at = {_next_after("from_millis(%(now)s)")}
            FROM due JOIN people p ON p.id = due.person_id WHERE m.person_id = p.id
            RETURNING p.id, p.url, daily, weekly AND 1 = extract(
                isodow FROM due.due_at AT TIME ZONE team_timezone(p.team_id)) AS weekly
        ), wanted AS (
            SELECT id AS contact_id, purpose
            FROM taken, LATERAL (VALUES ('morning', daily), ('weekly', weekly)) AS kinds (purpose, chosen)
            WHERE chosen AND url IS NOT NULL
        ), replaced AS (
            UPDATE deliveries SET due_at = NULL
            WHERE due_at IS NOT NULL AND (contact_id, purpose) IN (TABLE wanted)
        )
        INSERT INTO deliveries (contact_id, purpose, created_at, due_at)
        SELECT contact_id, purpose, at, at FROM wanted, from_millis(%(now)s) AS at
        """,
        {"now": now, "most": most_people},
    )
