"""Gives a team its organisation, data source and dashboards, through Grafana's HTTP API."""

import hashlib
import json
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import httpx

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.logins import CONNECTIONS, KeyedTeam, Login, renew_login

DATA_SOURCE = "hearthwatch"  # the uid that the dashboards name; it need only be unique in an organisation
LONGEST_NAME = 150  # of a team in its organisation's name, which Grafana keeps in 190 characters


@dataclass(frozen=True, slots=True)
class Route:
    """How Grafana reaches the database."""

    address: str  # host:port
    sslmode: str


def sync_team(grafana: httpx.Client, db: Connection, team: KeyedTeam, route: Route) -> int:
    """Create or update all that the team has in Grafana, and return its organisation's number."""
    organisation = _organisation(grafana, team)
    with db.transaction():  # the old password stays if Grafana does not take the new one
        source = _data_source(renew_login(db, team), db.info.dbname, route)
        sources = {found["uid"]: found for found in _ask(grafana, "GET", "datasources", organisation)}
        if DATA_SOURCE in sources:
            # An operator may have added to it, such as a private certificate authority.
            source["jsonData"] = (sources[DATA_SOURCE]["jsonData"] or {}) | source["jsonData"]
            _ask(grafana, "PUT", f"datasources/uid/{DATA_SOURCE}", organisation, source)
        else:
            _ask(grafana, "POST", "datasources", organisation, source)
    residents = _dashboard("residents")
    for dashboard in (residents, *map(resident_dashboard, team.timezones)):
        _ask(grafana, "POST", "dashboards/db", organisation, {"dashboard": dashboard, "overwrite": True})
    _ask(grafana, "PATCH", "org/preferences", organisation, {"homeDashboardUID": residents["uid"]})
    return organisation


def resident_dashboard(timezone: str) -> dict[str, Any]:
    """A Grafana dashboard has one time zone, so each zone gets a copy that lists only its own residents."""
    dashboard = _dashboard("resident")
    dashboard["uid"] += "-" + hashlib.sha256(timezone.encode()).hexdigest()[:8]  # as the Residents list links
    dashboard["title"] += f" ({timezone})"
    dashboard["timezone"] = timezone
    [zone] = (variable for variable in dashboard["templating"]["list"] if variable["name"] == "zone")
    zone["query"] = timezone
    return dashboard


def _dashboard(name: str) -> dict[str, Any]:
    return dict(json.loads((files("hearthwatch.grafana") / "json" / f"{name}.json").read_bytes()))


def _organisation(grafana: httpx.Client, team: KeyedTeam) -> int:
    """It is known by the team's key: by its name alone, a namesake's members would get these residents."""
    name = f"{team.name[:LONGEST_NAME]} [{team.key}]"
    found = _ask(grafana, "GET", f"orgs?query=%25{team.key}")  # the query is a pattern for SQL's LIKE
    if len(found) > 1:
        raise InputError(f"several Grafana organisations have {team.key} in their names: rename all but one")
    if not found:
        return int(_ask(grafana, "POST", "orgs", body={"name": name})["orgId"])
    if found[0]["name"] != name:
        _ask(grafana, "PUT", f"orgs/{found[0]['id']}", found[0]["id"], {"name": name})
    return int(found[0]["id"])


def _data_source(login: Login, database: str, route: Route) -> dict[str, Any]:
    return {
        "uid": DATA_SOURCE,
        "name": "Hearthwatch",
        "type": "grafana-postgresql-datasource",
        "access": "proxy",
        "isDefault": True,
        "url": route.address,
        "user": login.user,
        "secureJsonData": {"password": login.password},
        "jsonData": {
            "database": database,
            "sslmode": route.sslmode,
            "maxOpenConns": CONNECTIONS // 2,  # the old pool and the new overlap after an update
            "maxIdleConns": 1,
            "maxIdleConnsAuto": False,
            "connMaxLifetime": 300,
        },
    }


def _ask(
    grafana: httpx.Client, method: str, path: str, organisation: int | None = None, body: object = None
) -> Any:
    headers = {"X-Grafana-Org-Id": str(organisation)} if organisation else {}
    try:
        answer = grafana.request(method, f"api/{path}", json=body, headers=headers)
    except httpx.TransportError as error:
        raise InputError(f"Grafana cannot be reached: {error}") from None
    if answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        raise InputError(
            f"Grafana refused {method} /api/{path}: --user and HEARTHWATCH_GRAFANA_PASSWORD must be those of "
            "a server administrator who is also an Admin of each team's organisation"
        )
    if not answer.is_success or "json" not in answer.headers.get("content-type", ""):
        raise InputError(
            f"Grafana answered {method} /api/{path} with {answer.status_code}: {answer.text[:200]!r}"
        )
    return answer.json()
