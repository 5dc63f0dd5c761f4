import pytest

from hearthwatch.clock import MINUTE, to_datetime, wall_clock
from hearthwatch.store.people import households, watches
from tests.waiting import eventually


@pytest.fixture
def upload_and_await_a_scan():
    def upload_and_await_a_scan(db, client):
        home = households.add_home(db, households.ensure_team(db, "Family"), "Flat", "UTC")
        resident = households.add_resident(db, home, "Simulated resident")
        _, token = watches.pair_watch(db, resident, wall_clock() - MINUTE)
        upload = {
            "scans": [{"time": to_datetime(wall_clock()).isoformat(), "rssi": {"aa:bb:cc:00:00:01": -48}}]
        }
        headers = {"Authorization": f"Bearer {token}"}
        eventually(
            lambda: client.post("/v1/scans", json=upload, headers=headers, timeout=60).status_code == 202
        )
        eventually(lambda: db.execute("SELECT FROM uploads WHERE resident_id = %s", (resident,)).rowcount)

    return upload_and_await_a_scan
