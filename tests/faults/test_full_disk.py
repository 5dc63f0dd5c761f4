"""A disk that really is full: a small tmpfs holds the whole data folder, logs and locks included."""

import os
from contextlib import contextmanager, suppress

import httpx
import psycopg
import pytest
from msgspec.structs import replace

from hearthwatch.errors import InputError
from hearthwatch.services.feeding import upload, wait_until_stored
from hearthwatch.services.runtime.fetching import run
from hearthwatch.services.runtime.platform import is_ready, running_platform
from hearthwatch.simulator import simulate_uploads
from hearthwatch.store.connection import connect
from tests.conftest import IN_CI
from tests.household import located, move_in, simulated
from tests.waiting import eventually

pytestmark = pytest.mark.faults


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    try:
        run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder])
    except InputError as error:
        (pytest.fail if IN_CI else pytest.skip)(f"no tmpfs can be mounted: {error}")
    yield folder
    run(["umount", "--lazy", folder])


@contextmanager
def full(disk):
    for log in disk.glob("home/logs/*"):
        os.truncate(log, 0)  # or it would have room in its last block
    with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**20))
    yield
    (disk / "ballast").unlink()


def exhaust_the_write_ahead_log(url):
    """A table that cannot grow only fails a statement. A log that cannot grow ends the server."""
    with suppress(psycopg.OperationalError), connect(url) as db:
        while True:
            db.execute("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")


@pytest.mark.parametrize("kafka", [False, True], ids=["database", "broker"])
def test_a_full_disk_refuses_uploads_loses_none_and_needs_only_space(private_settings, disk, kafka):
    settings = replace(private_settings, home=str(disk / "home"))
    model, scans = simulated()
    bodies = [body for _, body in simulate_uploads(scans[:5000], scans_per_upload=100)]
    with running_platform(settings, kafka, ("gateway", "processor"), quiet=True) as platform:
        url = platform.settings.database_url
        with connect(url) as db:
            home = move_in(db).install(model)
        upload(settings, home.token, [bodies.pop(0)])

        def post():
            headers = {"Authorization": f"Bearer {home.token}"}
            address = f"{settings.local_url}/v1/scans"
            return httpx.post(address, content=bodies[0], headers=headers, timeout=60, trust_env=False)

        servers = {name: pid for name, pid in platform.pids().items() if name in ("database", "broker")}
        with full(disk):
            while (answer := post()).status_code == 202:  # into space that was taken before
                del bodies[0]
            assert (answer.status_code, "Retry-After" in answer.headers) == (503, True)
            exhaust_the_write_ahead_log(url)
            eventually(lambda: all(platform.pid(name) != pid for name, pid in servers.items()))

        eventually(lambda: is_ready(settings))
        upload(settings, home.token, bodies)
        platform.wait_until_ready("database")
        with connect(url) as home.db:
            wait_until_stored(home.db, settings)
            assert home.estimates() == located(model, scans[:5000])
            assert home.db.execute("SELECT reason FROM set_aside").fetchall() == []
