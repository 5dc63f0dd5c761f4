"""Choosing whether someone gets the morning and the weekly message."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.store.alerts.morning_messages import MorningChoice, read_choice, save_choice
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, persons


def choose_mornings(
    db: Connection, actor: Actor, person_id: int, daily: bool, weekly: bool, at: str = ""
) -> None:
    """Without a time, theirs stays as it is. The messages go wherever their alerts do."""
    team_id = persons.person(db, person_id).team_id
    with db.transaction():
        households.lock_team(db, team_id)
        send_at = parse.time_of_day(at, "at") if at.strip() else read_choice(db, person_id).send_at
        save_choice(db, person_id, MorningChoice(daily, weekly, send_at), actor.now)
        actor.record(db, team_id, f"chose the morning messages of person {person_id}")
