"""The people who are told of alerts. An Apprise URL is written here, and read only by the notifier."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import time
from zoneinfo import ZoneInfo

from psycopg.rows import args_row

from hearthwatch.clock import to_datetime
from hearthwatch.domain.duty import EVERY_DAY, Duty
from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection


@dataclass(frozen=True, slots=True)
class Contact:
    id: int
    team_id: int
    name: str
    channel: str
    address: str | None  # a phone number or an e-mail address; none for an Apprise URL, which is secret
    call_number: str | None
    duty_days: list[int] | None
    duty_from: time | None
    duty_until: time | None
    tested_at: int | None
    rings_through: bool | None  # Do Not Disturb; none if that has not been checked
    delivered_at: int | None
    failing_since: int | None
    failure: str | None

    @property
    def duty(self) -> Duty:
        return _duty(self.duty_days, self.duty_from, self.duty_until)


_CONTACTS = """
    SELECT id, team_id, name, channel, CASE WHEN url NOT LIKE '%%://%%' THEN substring(url FROM ':(.*)') END,
           call_number, duty_days, duty_from, duty_until,
           to_millis(tested_at), rings_through, to_millis(delivered_at), to_millis(failing_since), failure
    FROM contacts
"""
_UNTESTED = (
    "tested_at = NULL, rings_through = NULL, delivered_at = NULL, failing_since = NULL, failure = NULL"
)


def _select(db: Connection, rest: str, value: int) -> list[Contact]:
    return db.cursor(row_factory=args_row(Contact)).execute(_CONTACTS + rest, (value,)).fetchall()


def contacts_of(db: Connection, team_id: int) -> list[Contact]:
    """In the team's order. To tell people of a resident, use `contacts_in_circle`."""
    return _select(db, "WHERE team_id = %s ORDER BY position, id", team_id)


def contacts_in_circle(db: Connection, resident_id: int) -> list[Contact]:
    """In the order in which they are told."""
    return _select(db, "JOIN circles ON person_id = id WHERE resident_id = %s ORDER BY turn", resident_id)


def find_contact(db: Connection, contact_id: int) -> Contact | None:
    return next(iter(_select(db, "WHERE id = %s", contact_id)), None)


def on_duty(db: Connection, team_id: int, resident_ids: Collection[int], now: int) -> dict[int, list[int]]:
    """For each of these residents of the team, the contacts in their circle who are on duty, in order.

    If nobody in a circle is on duty, everybody is: a hole in the rota must not swallow an alert.
    """
    moment = to_datetime(now).astimezone(ZoneInfo(team_hours(db, team_id)[0]))
    everybody, present = defaultdict(list), defaultdict(list)
    for resident_id, contact_id, *duty in db.execute(
        "SELECT resident_id, id, duty_days, duty_from, duty_until"
        " FROM circles JOIN contacts ON id = person_id WHERE resident_id = ANY(%s) ORDER BY turn",
        (list(resident_ids),),
    ):
        everybody[resident_id].append(contact_id)
        if _duty(*duty).covers(moment):
            present[resident_id].append(contact_id)
    return {resident_id: present[resident_id] or everybody[resident_id] for resident_id in resident_ids}


def failing_first(db: Connection, team_id: int | None) -> list[str]:
    """The names of those who cannot be reached, and who are first in some circle at some hour."""
    failing = db.execute(
        "SELECT id, name FROM contacts WHERE failing_since IS NOT NULL AND team_id = coalesce(%s, team_id)"
        " ORDER BY team_id, position",
        (team_id,),
    ).fetchall()
    if not failing:
        return []
    first = db.execute(
        """
        SELECT DISTINCT id FROM (
            SELECT id, bool_or(duty_days IS NULL AND duty_from IS NULL) OVER earlier AS covered
            FROM circles JOIN contacts ON id = person_id
            WHERE resident_id = ANY(ARRAY(SELECT DISTINCT resident_id FROM circles WHERE person_id = ANY(%s)))
            WINDOW earlier AS (
                PARTITION BY resident_id ORDER BY turn ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)
        ) places
        WHERE covered IS NOT TRUE
        """,
        ([contact_id for contact_id, _ in failing],),
    ).fetchall()
    return [name for contact_id, name in failing if (contact_id,) in first]


def set_duty(db: Connection, contact_id: int, duty: Duty) -> None:
    days = None if duty.days == EVERY_DAY else sorted(duty.days)
    db.execute(
        "UPDATE people SET duty_days = %s, duty_from = %s, duty_until = %s WHERE id = %s",
        (days, *(duty.hours or (None, None)), contact_id),
    )


def set_call_number(db: Connection, contact_id: int, number: str | None) -> None:
    db.execute("UPDATE people SET call_number = %s WHERE id = %s", (number, contact_id))


def set_url(db: Connection, person_id: int, url: str, channel: str, trusted: bool) -> None:
    """Nothing that was known of an old URL holds for the new one, and links sent there stop working.

    Someone who had none becomes the last in the team's order.
    """
    db.execute(
        f"""
        UPDATE people p SET url = %s, channel = %s, trusted = %s, {_UNTESTED}, position = CASE
            WHEN url IS NULL THEN (SELECT max(position) + 1 FROM people WHERE team_id = p.team_id)
            ELSE position END
        WHERE id = %s
        """,
        (url, channel, trusted, person_id),
    )
    db.execute("DELETE FROM alert_links WHERE contact_id = %s", (person_id,))


def set_order(db: Connection, contact_ids: list[int]) -> None:
    db.execute(
        "UPDATE people p SET position = o.place"
        " FROM unnest(%s::integer[]) WITH ORDINALITY AS o (id, place) WHERE p.id = o.id",
        (contact_ids,),
    )


def stop_telling(db: Connection, person_id: int) -> None:
    """Their address, links, tests and unsent messages go. Without an account, so does the person."""
    db.execute("DELETE FROM alerts WHERE contact_id = %s", (person_id,))
    db.execute("DELETE FROM alert_links WHERE contact_id = %s", (person_id,))
    db.execute(
        "UPDATE deliveries SET due_at = NULL WHERE contact_id = %s AND due_at IS NOT NULL", (person_id,)
    )
    db.execute(
        f"UPDATE people SET url = NULL, channel = NULL, call_number = NULL, {_UNTESTED} WHERE id = %s",
        (person_id,),
    )
    pass_on_from(db, person_id)
    db.execute("DELETE FROM people WHERE id = %s AND email IS NULL", (person_id,))


def pass_on_from(db: Connection, person_id: int) -> None:
    """Alerts that await this person's answer, and of which they are no longer told, go on to the next now."""
    db.execute(
        """
        UPDATE alerts a SET due_at = raised_at
        WHERE due_at IS NOT NULL AND told[cardinality(told)] = %(id)s AND NOT EXISTS (
            SELECT FROM circles JOIN contacts ON id = person_id
            WHERE resident_id = a.resident_id AND person_id = %(id)s)
        """,
        {"id": person_id},
    )


def mark_tested(db: Connection, contact_id: int, now: int) -> None:
    db.execute("UPDATE contacts SET tested_at = from_millis(%s) WHERE id = %s", (now, contact_id))


def set_rings_through(db: Connection, contact_id: int, rings: bool) -> None:
    db.execute("UPDATE contacts SET rings_through = %s WHERE id = %s", (rings, contact_id))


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


def _duty(days: list[int] | None, start: time | None, end: time | None) -> Duty:
    return Duty(frozenset(days or EVERY_DAY), (start, end) if start and end else None)
