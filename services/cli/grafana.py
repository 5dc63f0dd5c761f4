"""`hearthwatch grafana`."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import httpx
import typer

from hearthwatch.errors import InputError
from hearthwatch.store.people.circles import has_narrow_circles
from hearthwatch.store.people.logins import keyed_teams
from hearthwatch.text.circles import GRAFANA_SEES_ALL

from ..grafana_api import Route, sync_team
from .database import database

PASSWORD = "HEARTHWATCH_GRAFANA_PASSWORD"  # not an option, which every user of the machine could read
PATIENCE_SECONDS = 30


class SslMode(StrEnum):
    DISABLE = "disable"
    REQUIRE = "require"
    VERIFY_CA = "verify-ca"
    VERIFY_FULL = "verify-full"


grafana = typer.Typer(add_completion=False)


@grafana.callback()
def _describe() -> None:
    """Set up Grafana for caregivers."""


@grafana.command()
def sync(
    url: Annotated[str, typer.Option(help="Grafana's address.")] = "http://127.0.0.1:3000",
    user: Annotated[str, typer.Option(help=f"Its administrator, whose password is in {PASSWORD}.")] = "admin",
    database_host: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where Grafana finds the database, if not where we do."),
    ] = None,
    sslmode: Annotated[
        SslMode | None, typer.Option(help="From Grafana to the database: verify-full, except on loopback.")
    ] = None,
) -> None:
    """Give each team its organisation, database login, data source and dashboards.

    Run it again after adding a team or a time zone, upgrading, or restoring a backup.
    """
    password = os.environ.get(PASSWORD)
    if not password:
        raise InputError(f"set {PASSWORD} to the password of Grafana's administrator")
    with _client(url, user, password) as client, database() as db:
        address = database_host or f"{db.info.host}:{db.info.port}"
        on_loopback = address.partition(":")[0] in ("127.0.0.1", "localhost")
        route = Route(address, sslmode or (SslMode.DISABLE if on_loopback else SslMode.VERIFY_FULL))
        teams = keyed_teams(db)
        for team in teams:
            organisation = sync_team(client, db, team, route)
            print(f"team {team.id}: {url.rstrip('/')}/?orgId={organisation}")
            if has_narrow_circles(db, team.id):
                print(f"warning: in team {team.id}, {GRAFANA_SEES_ALL}", file=sys.stderr)
    if not teams:
        print("There are no teams yet: run this again once there is one.", file=sys.stderr)


def _client(url: str, user: str, password: str) -> httpx.Client:
    try:
        return httpx.Client(base_url=url, auth=(user, password), timeout=PATIENCE_SECONDS)
    except httpx.InvalidURL as error:
        raise InputError(f"--url is not a web address: {error}") from None
