import json
from dataclasses import dataclass

import pytest
from litestar.testing import TestClient

from hearthwatch.clock import SECOND, to_datetime
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.services.gateway import batching
from hearthwatch.services.gateway.app import create_app
from hearthwatch.settings import Settings
from hearthwatch.simulator import simulate_uploads
from hearthwatch.store.connection import connect
from tests.household import START
from tests.waiting import eventually


@dataclass
class Gateway:
    """A running gateway whose clock a test sets."""

    db: object
    now: int = START
    client: TestClient = None

    def post(self, token, body, path="/v1/scans", **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.client.post(path, content=content, headers={"Authorization": f"Bearer {token}"} | headers)

    def send(self, token, scans, per_upload=None, ahead=0, says_sent=False):
        """Each upload a second after its last scan, from a watch whose clock is `ahead`. Gives the bodies."""
        bodies = []
        wrong = type(scans)(scans.times + ahead, scans.access_points, scans.rssi, scans.off_wrist)
        for sent, body in simulate_uploads(wrong, scans_per_upload=per_upload):
            self.now = sent - ahead
            bodies.append(json.loads(body) | ({"sent": to_datetime(sent).isoformat()} if says_sent else {}))
            assert self.post(token, bodies[-1]).status_code == 202
        return bodies

    def settle(self):
        settle_due(self.db, ModelCache(), self.now + SECOND, hurry=True)


@pytest.fixture(scope="module")
def running(new_database, tmp_path_factory):
    """Shared by a module's tests, each of which moves in a household of its own."""
    with new_database() as url, connect(url) as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "GATHER_SECONDS", 0)
        patch.setattr(batching, "KEEP_SECONDS", 600)  # the first batch may have kernels to compile
        gateway = Gateway(db)
        settings = Settings(home=str(tmp_path_factory.mktemp("home")), database_url=url)
        with TestClient(create_app(settings, lambda: gateway.now)) as gateway.client:
            eventually(lambda: gateway.client.get("/readyz").status_code == 200)
            yield gateway
