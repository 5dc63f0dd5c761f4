"""Times every panel's query, as a team's login, over simulated residents with a year of history.

python -m benchmarks.dashboards [--residents 200] [--days 365]
"""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import psycopg
import typer
from psycopg.conninfo import make_conninfo

from benchmarks.population import populate
from hearthwatch.clock import DAY, to_datetime, wall_clock
from hearthwatch.grafana.generate import generated
from hearthwatch.services.runtime.database import running_database
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.people import households
from hearthwatch.store.people.logins import keyed_teams, renew_login

TARGET_MS = 200


class Query(NamedTuple):
    title: str
    kind: str  # a panel's type, "variable" or "annotation"
    format: str
    sql: str


def sql_queries() -> Iterator[Query]:
    """All the SQL in the dashboards."""
    for text in generated().values():
        board = json.loads(text)
        sources: list[tuple[str, str, dict[str, Any]]] = [
            *((panel["title"], panel["type"], t) for panel in board["panels"] for t in panel["targets"]),
            *((mark["name"], "annotation", mark["target"]) for mark in board["annotations"].get("list", [])),
            *(
                (variable["name"], "variable", {"rawSql": variable["query"], "format": "table"})
                for variable in board["templating"].get("list", [])
                if variable["type"] == "query"
            ),
        ]
        for title, kind, target in sources:
            if "rawSql" in target:
                yield Query(f"{board['title']}: {title} ({kind})", kind, target["format"], target["rawSql"])


def expand(sql: str, resident: int | str, zone: str, since: int, until: int) -> str:
    """The statement that Grafana sends: each variable and macro becomes a string with no type."""
    values = {
        "${resident:sqlstring}": resident,
        "${zone:sqlstring}": zone,
        "$__timeFrom()": f"{to_datetime(since):%Y-%m-%dT%H:%M:%S.%fZ}",
        "$__timeTo()": f"{to_datetime(until):%Y-%m-%dT%H:%M:%S.%fZ}",
    }
    for name, value in values.items():
        sql = sql.replace(name, f"'{value}'")
    return sql


@contextmanager
def team_session(url: str, team_id: int) -> Iterator[Connection]:
    """A connection as the team's login, made as Grafana makes it. The login is removed afterwards."""
    with connect(url) as db:
        login = renew_login(db, next(team for team in keyed_teams(db) if team.id == team_id))
        try:
            address = make_conninfo(url, user=login.user, password=login.password)
            with psycopg.connect(address, autocommit=True, prepare_threshold=None) as session:
                yield session
        finally:
            db.execute(f"DROP OWNED BY {login.user}; DROP ROLE {login.user}")


def main(residents: int = 200, days: int = 365, runs: int = 7) -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        running_database(Settings(home=home, cache=read_settings().cache), timescale=True) as url,
        connect(url) as db,
    ):
        now = wall_clock()
        team_id = populate(db, residents=residents, days=days, now=now)
        everyone = households.residents(db, team_id)
        slowest = 0.0
        print(f"{'':52}{'30 days':>20}{f'{days} days':>20}\n{'ms':52}" + f"{'median':>12}{'worst':>8}" * 2)
        with team_session(url, team_id) as session:
            for query in sql_queries():
                print(f"{query.title:52}", end="")
                for shown in (30, days):
                    taken = []
                    for run in range(runs):  # another resident each time, so that no run warms the next
                        resident = everyone[(run * 31 + shown) % len(everyone)]
                        zone = households.home(db, resident.home_id).timezone
                        statement = expand(query.sql, resident.id, zone, now - shown * DAY, now)
                        started = time.perf_counter()
                        session.execute(statement)
                        taken.append((time.perf_counter() - started) * 1000)
                    print(f"{statistics.median(taken):12.0f}{max(taken):8.0f}", end="")
                    slowest = max(slowest, *taken)
                print()
    print(
        json.dumps(
            {"residents": residents, "days": days, "slowest_ms": round(slowest), "target_ms": TARGET_MS}
        )
    )


if __name__ == "__main__":
    typer.run(main)
