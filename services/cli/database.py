"""What the commands that work on the database share."""

from collections.abc import Iterator
from contextlib import contextmanager
from zoneinfo import ZoneInfo

from hearthwatch.actions.actor import COMMAND_LINE, Actor, operator
from hearthwatch.actions.teams import FIRST_TEAM, add_team, caring_teams
from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.domain.parse import comparable
from hearthwatch.errors import InputError
from hearthwatch.settings import read_settings
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.people import households

from ..runtime.database import running_database


@contextmanager
def database() -> Iterator[Connection]:
    """A connection to the installation's database. The private one is started if it is not running."""
    with running_database(read_settings()) as url, connect(url) as db:
        yield db


def at_the_terminal(by: str = COMMAND_LINE) -> Actor:
    """Who acts in a command, now."""
    return operator(wall_clock(), by)


def team_id(db: Connection, typed: str | None) -> int:
    """The team with that name or id, or the only one."""
    teams = households.teams(db)
    if typed is None:
        found = caring_teams(db) or teams
    else:
        found = [team for team in teams if comparable(typed) in (str(team.id), comparable(team.name))]
    if len(found) != 1:
        known = ", ".join(f"{team.id} ({team.name})" for team in teams)
        raise InputError(f"choose a team with --team; the teams are: {known or 'none (see `team add`)'}")
    return found[0].id


def team_to_add_to(db: Connection, typed: str | None) -> int:
    """As `team_id`, but the first team is made if there is none."""
    if not households.teams(db) or (typed is None and not caring_teams(db)):
        return add_team(db, at_the_terminal(), typed or FIRST_TEAM)
    return team_id(db, typed)


def local_moment(millis: int | None, timezone: str = "UTC") -> str | None:
    if millis is None:
        return None
    return to_datetime(millis).astimezone(ZoneInfo(timezone)).isoformat(timespec="seconds")
