from typing import NamedTuple

import pytest

from benchmarks.population import populate
from hearthwatch.clock import wall_clock
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.people import households


class World(NamedTuple):
    url: str
    db: Connection
    now: int
    team: int
    ours: list[households.Resident]
    theirs: list[households.Resident]


@pytest.fixture(scope="package")
def world(new_database):
    """Two teams of simulated residents. Tests must leave its data as they found it."""
    with new_database() as url, connect(url) as db:
        now = wall_clock()
        other = populate(db, residents=1, days=3, now=now, team="Others")
        team = populate(db, residents=3, days=35, now=now)
        yield World(url, db, now, team, households.residents(db, team), households.residents(db, other))
