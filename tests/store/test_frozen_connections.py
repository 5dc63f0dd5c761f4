"""A database of this file's own, whose processes are stopped. Silence is judged after 1 s, in place of 5."""

import threading

import psutil
import pytest

from hearthwatch.services.runtime.database import database_process, private_database
from hearthwatch.settings import Settings
from hearthwatch.store import connection
from hearthwatch.store.connection import FrozenError, connect, open_pool
from hearthwatch.store.listening import listen
from tests.conftest import CACHE
from tests.faults.freezing import family, frozen
from tests.waiting import eventually

pytestmark = pytest.mark.servers


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = Settings(home=str(tmp_path_factory.mktemp("frozen")), cache=str(CACHE))
    with database_process(settings, timescale=True) as process:
        process.wait_until_ready()
        yield process.pid(), private_database(settings).url


@pytest.fixture
def url(server, monkeypatch):
    monkeypatch.setattr(connection, "WAIT_SECONDS", 1)
    return server[1]


def backend(db):
    return [psutil.Process(db.info.backend_pid)]


def test_a_slow_statement_is_waited_for(url):
    with connect(url) as db:
        assert db.execute("SELECT 1 FROM pg_sleep(2.5)").fetchone() == (1,)


def test_a_statement_to_a_frozen_server_fails(server, url):
    with connect(url) as db, frozen(family(server[0])), pytest.raises(FrozenError):
        db.execute("SELECT 1")


def test_a_pool_replaces_a_connection_that_froze_while_it_was_idle(url):
    with open_pool(url, size=1) as pool:
        with pool.connection(60) as db:
            first = backend(db)
        with frozen(first), pool.connection(60) as db:
            assert backend(db) != first


def test_a_pool_replaces_a_connection_that_froze_in_the_middle_of_a_statement(url):
    with open_pool(url, size=1, statement_seconds=2) as pool:
        with pool.connection(60) as db:
            [first] = backend(db)
            threading.Timer(0.3, first.suspend).start()
            with pytest.raises(FrozenError):
                db.execute("SELECT pg_sleep(600)")
        with pool.connection(60) as db:
            assert backend(db) != [first]
        first.resume()


def test_a_frozen_listener_is_not_taken_for_a_quiet_one(url):
    backends, stop = [], threading.Event()
    listen(url, ["watches"], lambda db, notes: backends.append(backend(db)), stop)
    with frozen(eventually(lambda: backends)[0]):
        eventually(lambda: len(backends) == 2)
    stop.set()
