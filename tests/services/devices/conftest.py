import threading
from typing import NamedTuple

import httpx
import pytest
import uvicorn

from hearthwatch.clock import wall_clock
from hearthwatch.protocols.packing import unpack_scans
from hearthwatch.services.gateway.app import create_app
from hearthwatch.store.people import households, watches


class Paired(NamedTuple):
    home_id: int
    watch_id: int
    token: str


@pytest.fixture
def paired(db):
    home_id = households.add_home(db, households.ensure_team(db, "family"), "simulated", "UTC")
    resident_id = households.add_resident(db, home_id, "Simulated")
    return Paired(home_id, *watches.pair_watch(db, resident_id, wall_clock()))


@pytest.fixture
def start_gateway(settings, paired, eventually):
    """Starts the real gateway on `settings.port`, and gives its address."""
    server = uvicorn.Server(uvicorn.Config(create_app(settings), port=settings.port, log_config=None))
    thread = threading.Thread(target=server.run)

    def start():
        thread.start()
        eventually(lambda: server.started and httpx.get(settings.local_url + "/readyz").is_success)
        return settings.local_url

    yield start
    server.should_exit = True
    if thread.is_alive():
        thread.join()


@pytest.fixture
def gateway(start_gateway):
    return start_gateway()


@pytest.fixture
def stored(db):
    """Gives each stored scan as its time and its readings, in order."""

    def read():
        rows = db.execute("SELECT to_millis(first_at), scans FROM uploads ORDER BY first_at")
        uploads = [unpack_scans(*row) for row in rows]
        return [
            (time, dict(zip(scans.access_points.tolist(), rssi, strict=True)))
            for scans in uploads
            for time, rssi in zip(scans.times.tolist(), scans.rssi.tolist(), strict=True)
        ]

    return read
