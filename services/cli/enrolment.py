"""`hearthwatch team`, `home`, `resident` and `watch`. A command that adds something prints only its id."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hearthwatch.actions import care_watches, homes, moving, pairing, residents, surveying, teams
from hearthwatch.clock import wall_clock
from hearthwatch.domain import parse
from hearthwatch.domain.presence import RoomKind
from hearthwatch.errors import InputError
from hearthwatch.files.writing import write_rows
from hearthwatch.localization import methods
from hearthwatch.pipeline.training import rooms_learned_late
from hearthwatch.protocols.care_watch.commands import pointing_sms
from hearthwatch.settings import read_settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import models

from .database import at_the_terminal, database, local_moment, team_id, team_to_add_to
from .file_options import Columns, Order, hints_of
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
        print(teams.add_team(db, at_the_terminal(), name))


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
        print(homes.add_home(db, at_the_terminal(), team_to_add_to(db, team), name, timezone, address))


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
        homes.set_room(db, at_the_terminal(), home_id, name, kind)


@home.command("rename-room")
def rename_room(home_id: HomeId, old: str, new: str) -> None:
    """Rename a room, in its history too."""
    with database() as db:
        room = homes.change_room(db, at_the_terminal(), home_id, old, new)
    print(f"Renamed. Its kind is {room.kind}.", file=sys.stderr)


@home.command("drop-room")
def drop_room(home_id: HomeId, name: str) -> None:
    """Leave a room out of the survey. Past days still show it."""
    with database() as db:
        if homes.drop_room(db, at_the_terminal(), home_id, name).number in models.learned_rooms(db, home_id):
            print(f"The model still names it, until `hearthwatch home train {home_id}`.", file=sys.stderr)


@home.command("timezone")
def change_timezone(home_id: HomeId, timezone: str) -> None:
    """Correct the home's time zone. Every past day is worked out again."""
    with database() as db:
        homes.change_time_zone(db, at_the_terminal(), home_id, timezone)


@home.command("train")
def train(
    home_id: HomeId,
    survey: Annotated[Path | None, typer.Argument(help="Replaces the stored scans of its rooms.")] = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(methods.METHODS)}.")] = methods.DEFAULT,
    column: Columns = None,
    date_order: Order = None,
    accept_no_away: Annotated[
        bool, typer.Option("--accept-no-away", help="Allow a method that cannot tell an outing.")
    ] = False,
) -> None:
    """Train the home's next model from a survey file, or from the survey that its watches uploaded."""
    hints = hints_of(column, date_order)
    with database() as db:
        trained = surveying.train_home(
            db, at_the_terminal(), home_id, wall_clock, method, survey, hints, accept_no_away
        )
        late = rooms_learned_late(db, home_id)
        kinds = {room.name: room.kind for room in households.rooms(db, home_id)}
    print(f"Version {trained.version} is in force.", file=sys.stderr)
    if late:
        print(
            f"To find {', '.join(late)} in past days too: hearthwatch home rework {home_id}", file=sys.stderr
        )
    print_qualities(trained.quality, kinds)


@home.command("rework")
def rework(home_id: HomeId) -> None:
    """Work out the stays and days of the kept scans again, by the model in force."""
    with database() as db:
        surveying.rework_history(db, at_the_terminal(), home_id)
    print("The scheduler will work them out, a day at a time.", file=sys.stderr)


@home.command("models")
def list_models(home_id: HomeId) -> None:
    """List the versions of the home's model. The last is in force."""
    with database() as db:
        versions = models.versions(db, households.home(db, home_id).id)
    rows = ((each.version, local_moment(each.created_at), each.method) for each in versions)
    write_rows(sys.stdout, ("version", "since", "method"), rows)


@home.command("roll-back")
def roll_back(home_id: HomeId, version: str) -> None:
    """Put an earlier model in force again, and print its new version."""
    with database() as db:
        print(surveying.roll_back(db, at_the_terminal(), home_id, version))


@resident.command("add")
def add_resident(
    name: str,
    home: Annotated[int, typer.Option(help="As `hearthwatch home list` shows it.")],
    phone: Annotated[str, typer.Option(help="Shown on an alert's page.")] = "",
) -> None:
    """Add a resident, and print their id."""
    with database() as db:
        print(residents.add_resident(db, at_the_terminal(), home, name, phone))


@resident.command("move")
def move_resident(
    resident_id: ResidentId,
    home: Annotated[int | None, typer.Option(help="Another home, of any team.")] = None,
    team: Annotated[str | None, typer.Option(help="Another team, to which their home goes too.")] = None,
    housemates: Annotated[bool, typer.Option("--housemates", help="With --team: move them all.")] = False,
) -> None:
    """Move a resident, with their watch and their history."""
    if (home is None) == (team is None):
        raise InputError("give either --home or --team")
    with database() as db:
        if home is None:
            moving.move_to_team(db, at_the_terminal(), resident_id, team_id(db, team), housemates=housemates)
        else:
            moving.move_to_home(db, at_the_terminal(), resident_id, home)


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
    ends = parse.ends_of_hours(hours, "hours") if room else ("", "")
    with database() as db:
        residents.set_charging(db, at_the_terminal(), resident_id, room or "", ends)


@watch.command("add")
def add_watch(
    resident_id: ResidentId,
    label: Annotated[str, typer.Option(help="For lists.")] = "",
    device_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Of a care watch, which needs no token.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Revoke the resident's other watches.")] = False,
) -> None:
    """Pair a watch, and print its token, which cannot be shown again. Of a care watch, print its number."""
    if device_id is not None:
        _add_care_watch(resident_id, device_id, label, replace)
        return
    with database() as db:
        watch_id, token = pairing.pair_watch(db, at_the_terminal(), resident_id, label)
        _offer_to_replace(db, watch_id, replace)
    print(f"Watch {watch_id} is paired. Its token:", file=sys.stderr)
    print(token)


def _offer_to_replace(db: Connection, watch_id: int, replace: bool) -> None:
    if replace:
        pairing.retire_other_watches(db, at_the_terminal(), watch_id)
    for other in watches.watches(db, watches.watch(db, watch_id).resident_id):
        if other.id != watch_id and other.revoked_at is None:
            offer = f"If this one replaces it, run `hearthwatch watch revoke {other.id}`."
            print(f"Watch {other.id} is still active. {offer}", file=sys.stderr)


def _add_care_watch(resident_id: int, device_id: str, label: str, replace: bool) -> None:
    with database() as db:
        watch_id = care_watches.pair_care_watch(db, at_the_terminal(), resident_id, device_id, label)
        _offer_to_replace(db, watch_id, replace)
    print(watch_id)
    if endpoint := read_settings().watch_endpoint:
        print(f"Text this to the watch's SIM: {pointing_sms(*endpoint)}", file=sys.stderr)
    else:
        print("Unless it comes through Traccar, set HEARTHWATCH_WATCH_PORT for it.", file=sys.stderr)


@watch.command("traccar")
def connect_traccar(
    team: Annotated[str | None, typer.Option(help="The team's name or id, if there are several.")] = None,
) -> None:
    """Print a new token for `POST /v1/traccar`. The team's last one stops working."""
    with database() as db:
        token = care_watches.issue_traccar_token(db, at_the_terminal(), team_id(db, team))
    print(
        "Traccar's token, which cannot be shown again (see docs/operators/care-watches.md):", file=sys.stderr
    )
    print(token)


@watch.command("list")
def list_watches() -> None:
    """List the watches."""
    with database() as db:
        found = watches.watches(db)
    rows = (
        (w.id, w.resident_id, w.label, local_moment(w.paired_at), local_moment(w.revoked_at), w.device_id)
        for w in found
    )
    write_rows(sys.stdout, ("watch", "resident", "label", "paired", "revoked", "device_id"), rows)


@watch.command("revoke")
def revoke_watch(watch_id: Annotated[int, typer.Argument(metavar="WATCH")]) -> None:
    """Refuse the watch's token from now on. Its resident's history stays."""
    with database() as db:
        pairing.revoke_watch(db, at_the_terminal(), watch_id)
