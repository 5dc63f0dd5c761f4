"""`hearthwatch team`, `home`, `resident` and `watch`. A command that adds something prints only its id."""

import sys
from datetime import time
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.domain.presence import RoomKind
from hearthwatch.errors import InputError
from hearthwatch.files.scans import read_survey
from hearthwatch.files.writing import write_rows
from hearthwatch.localization import methods
from hearthwatch.pipeline.training import train_home, train_home_from
from hearthwatch.store.people import corrections, households, watches
from hearthwatch.store.scans import models

from .database import database, team_to_add_to
from .train import print_qualities

team = typer.Typer(help="Teams of caregivers. A team sees its own homes and no others.", add_completion=False)
home = typer.Typer(help="Homes, their rooms and their models.", add_completion=False)
resident = typer.Typer(help="The people who are monitored.", add_completion=False)
watch = typer.Typer(help="Watches and their tokens.", add_completion=False)

HomeId = Annotated[int, typer.Argument(metavar="HOME", help="As `hearthwatch home list` shows it.")]
ResidentId = Annotated[
    int, typer.Argument(metavar="RESIDENT", help="As `hearthwatch resident list` shows it.")
]


@team.command("add")
def add_team(name: str) -> None:
    """Add a team, and print its id."""
    with database() as db:
        print(households.ensure_team(db, name))


@team.command("list")
def list_teams() -> None:
    """List the teams."""
    with database() as db:
        write_rows(sys.stdout, ("team", "name"), ((each.id, each.name) for each in households.teams(db)))


@home.command("add")
def add_home(
    name: str,
    timezone: Annotated[str, typer.Option(help="Such as Europe/London. Days and nights are local.")],
    address: Annotated[str, typer.Option(help="Shown on an alert's page.")] = "",
    team: Annotated[str | None, typer.Option(help="The team's name or id, if there are several.")] = None,
) -> None:
    """Add a home, and print its id."""
    with database() as db, db.transaction():
        print(households.add_home(db, team_to_add_to(db, team), name, timezone, address))


@home.command("list")
def list_homes() -> None:
    """List the homes."""
    with database() as db:
        rows = (
            (h.id, h.team_id, h.name, h.timezone, "yes" if h.model_id else "no") for h in households.homes(db)
        )
        write_rows(sys.stdout, ("home", "team", "name", "timezone", "has_model"), rows)


@home.command("room")
def set_room(
    home_id: HomeId, name: str, kind: Annotated[RoomKind, typer.Argument(case_sensitive=False)]
) -> None:
    """Add a room, or correct its kind."""
    with database() as db:
        households.ensure_room(db, home_id, name, kind)


@home.command("rename-room")
def rename_room(home_id: HomeId, old: str, new: str) -> None:
    """Rename a room, in its history too."""
    with database() as db:
        room = corrections.rename_room(db, home_id, old, new)
    print(f"Renamed. Its kind is {room.kind}.", file=sys.stderr)


@home.command("drop-room")
def drop_room(home_id: HomeId, name: str) -> None:
    """Leave a room out of the survey. Past days still show it."""
    with database() as db:
        if corrections.drop_room(db, home_id, name, wall_clock()).number in models.learned_rooms(db, home_id):
            print(f"The model still names it, until `hearthwatch home train {home_id}`.", file=sys.stderr)


@home.command("timezone")
def change_timezone(home_id: HomeId, timezone: str) -> None:
    """Correct the home's time zone. Every past day is worked out again."""
    with database() as db:
        corrections.change_timezone(db, home_id, timezone)


@home.command("train")
def train(
    home_id: HomeId,
    survey: Annotated[Path | None, typer.Argument(help="Replaces the stored scans of its rooms.")] = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(methods.METHODS)}.")] = methods.DEFAULT,
) -> None:
    """Train the home's next model from a survey file, or from the survey that its watches uploaded."""
    with database() as db:
        if survey is None:
            trained = train_home(db, home_id, wall_clock, method)
        else:
            labelled = read_survey(survey, households.home(db, home_id).timezone)
            trained = train_home_from(db, home_id, labelled, wall_clock, method)
        kinds = {room.name: room.kind for room in households.rooms(db, home_id)}
    print(f"Version {trained.version} is in force.", file=sys.stderr)
    print_qualities(trained.quality, kinds)


@home.command("models")
def list_models(home_id: HomeId) -> None:
    """List the versions of the home's model. The last is in force."""
    with database() as db:
        versions = models.versions(db, households.home(db, home_id).id)
    rows = ((each.version, _moment(each.created_at), each.method) for each in versions)
    write_rows(sys.stdout, ("version", "since", "method"), rows)


@home.command("roll-back")
def roll_back(home_id: HomeId, version: int) -> None:
    """Put an earlier model in force again, and print its new version."""
    with database() as db:
        print(models.roll_back(db, home_id, version, wall_clock()))


@resident.command("add")
def add_resident(
    name: str,
    home: Annotated[int, typer.Option(help="As `hearthwatch home list` shows it.")],
    phone: Annotated[str, typer.Option(help="Shown on an alert's page.")] = "",
) -> None:
    """Add a resident, and print their id."""
    with database() as db:
        print(households.add_resident(db, home, name, phone))


@resident.command("list")
def list_residents() -> None:
    """List the residents."""
    with database() as db:
        rows = ((each.id, each.home_id, each.team_id, each.name) for each in households.residents(db))
        write_rows(sys.stdout, ("resident", "home", "team", "name"), rows)


@resident.command("charging")
def set_charging(
    resident_id: ResidentId,
    room: Annotated[str | None, typer.Argument(help="Leave it out to forget the habit.")] = None,
    hours: Annotated[str, typer.Argument(help="Local times, such as 22:00-07:00.")] = "",
) -> None:
    """Say where and when a watch that cannot report it lies on its charger."""
    with database() as db:
        home_id = households.resident(db, resident_id).home_id
        if room is None:
            households.set_charging(db, resident_id, None)
            return
        number = households.room(db, home_id, room).number
        try:
            start, end = (time.fromisoformat(part.strip().zfill(5)) for part in hours.split("-"))
        except ValueError:
            raise InputError(f"give the hours as 22:00-07:00, not {hours!r}") from None
        households.set_charging(db, resident_id, (number, start, end))


@watch.command("add")
def add_watch(resident_id: ResidentId, label: Annotated[str, typer.Option(help="For lists.")] = "") -> None:
    """Pair a watch, and print its token. It cannot be shown again."""
    with database() as db:
        watch_id, token = watches.pair_watch(db, resident_id, wall_clock(), label)
    print(f"Watch {watch_id} is paired. Its token:", file=sys.stderr)
    print(token)


@watch.command("list")
def list_watches() -> None:
    """List the watches."""
    with database() as db:
        found = watches.watches(db)
    rows = ((w.id, w.resident_id, w.label, _moment(w.paired_at), _moment(w.revoked_at)) for w in found)
    write_rows(sys.stdout, ("watch", "resident", "label", "paired", "revoked"), rows)


@watch.command("revoke")
def revoke_watch(watch_id: Annotated[int, typer.Argument(metavar="WATCH")]) -> None:
    """Refuse the watch's token from now on. Its resident's history stays."""
    with database() as db:
        watches.revoke_watch(db, watch_id, wall_clock())


def _moment(millis: int | None) -> str | None:
    return None if millis is None else to_datetime(millis).isoformat(timespec="seconds")
