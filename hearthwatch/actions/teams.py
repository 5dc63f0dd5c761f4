"""The teams that Hearthwatch makes by itself."""

from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households

FIRST_TEAM = "Family"  # when something is added before any team is
REPLAY_TEAM = "Replays"


def caring_teams(db: Connection) -> list[households.Team]:
    """Those to offer by default: nobody real should land among replayed recordings."""
    return [team for team in households.teams(db) if team.name != REPLAY_TEAM]
