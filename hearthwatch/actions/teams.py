"""Adding teams, and those that Hearthwatch makes by itself."""

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households

FIRST_TEAM = "Family"  # when something is added before any team is
REPLAY_TEAM = "Replays"


def add_team(db: Connection, actor: Actor, name: str) -> int:
    """The id of the team of that name, which is added if it is new."""
    name = parse.line(name, "team")
    if known := [team.id for team in households.teams(db) if team.name == name]:
        return known[0]
    with db.transaction():
        team_id = households.ensure_team(db, name)
        actor.record(db, team_id, "added the team")
    return team_id


def caring_teams(db: Connection) -> list[households.Team]:
    """Those to offer by default: nobody real should land among replayed recordings."""
    return [team for team in households.teams(db) if team.name != REPLAY_TEAM]
