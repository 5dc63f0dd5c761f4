"""Times each route by which watches send scans, at its usual size and at ten times that, in both modes.

Meanwhile another watch uploads without pause. Its longest wait to be stored shows what it paid for that.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import httpx

from benchmarks import fleet
from hearthwatch.clock import HOUR, MINUTE, SECOND, to_datetime, wall_clock
from hearthwatch.protocols.messages import MAX_SCANS_PER_UPLOAD
from hearthwatch.services.feeding import wait_until_stored
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.connection import Connection, connect

RESIDENTS = 30
NEIGHBOUR = RESIDENTS

Request = tuple[str, str, dict[str, object]]  # a title, a path and a body


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    designs = fleet.design_homes(1)
    print(f"{'seconds':56} {'answer':>7} {'neighbour':>9}")
    for mode, services in (("one machine", ("gateway",)), ("cluster", ("gateway", "processor"))):
        with tempfile.TemporaryDirectory() as folder:
            settings = Settings(home=folder, cache=read_settings().cache, port=free_port())
            with (
                running_platform(settings, mode == "cluster", services=services, quiet=True) as platform,
                connect(platform.settings.database_url or "") as db,
                httpx.Client(base_url=settings.local_url, timeout=60, trust_env=False) as client,
                ThreadPoolExecutor(1) as thread,
            ):
                fleet.enrol(db, designs, RESIDENTS, wall_clock() - 200 * 24 * HOUR)
                wait_until_stored(db, platform.settings)
                neighbour = _neighbour(client, db, designs)
                neighbour()
                for resident, (title, path, body) in enumerate(_requests(designs), 1):
                    answer = thread.submit(_post, client, resident, path, _spelled(body, resident))
                    longest = neighbour()
                    while not answer.done():
                        longest = max(longest, neighbour())
                    longest = max(longest, neighbour())
                    print(f"{mode:12} {path:12} {title:30} {answer.result():7.2f} {longest:9.2f}")


def _requests(designs: list[fleet.Design]) -> Iterator[Request]:
    """Each is sent by the next resident."""
    residents = count(1)

    def scans(number: int, apart: int) -> list[dict[str, object]]:
        now = wall_clock()
        scan = json.loads(fleet.body_of(designs, next(residents), 0, now))["scans"][0]
        return [scan | {"time": to_datetime(now - i * apart).isoformat()} for i in range(number, 0, -1)]

    for number in (5, 50):
        yield f"{number} scans", "/v1/scans", {"scans": scans(number, SECOND)}
    for number in (720, 7200, MAX_SCANS_PER_UPLOAD):
        yield f"a backlog of {number} scans", "/v1/scans", {"scans": scans(number, MINUTE // 5)}
    yield "a backlog of 48 slow scans", "/v1/scans", {"scans": scans(48, 30 * MINUTE)}
    yield "a backlog of 480 slow scans", "/v1/scans", {"scans": scans(480, 30 * MINUTE)}
    yield "the most rows in one upload", "/v1/scans", {"scans": scans(MAX_SCANS_PER_UPLOAD, 10 * MINUTE)}
    for number in (200, 2000):
        yield f"{number} scans", "/v1/surveys", {"room": "kitchen", "scans": scans(number, SECOND)}
    for number in (30, 300):
        heard = {f"{key:012x}": -70 for key in range(number)}
        yield f"{number} access points", "/data", {"f": "TOKEN", "d": "watch", "s": {"wifi": heard}}
        listed = [{"mac": mac, "rssi": rssi} for mac, rssi in heard.items()]
        older: dict[str, object] = {"group": "TOKEN", "username": "watch", "wifi-fingerprint": listed}
        yield f"{number} access points", "/track", older


def _spelled(body: dict[str, object], resident: int) -> bytes:
    return json.dumps(body).replace("TOKEN", fleet.token_of(resident)).encode()


def _post(client: httpx.Client, resident: int, path: str, body: bytes) -> float:
    started, headers = time.perf_counter(), {"Authorization": f"Bearer {fleet.token_of(resident)}"}
    client.post(path, content=body, headers=headers).raise_for_status()
    return time.perf_counter() - started


def _neighbour(client: httpx.Client, db: Connection, designs: list[fleet.Design]) -> Callable[[], float]:
    """A function that sends the neighbour's next upload, and gives the seconds until it is stored."""
    body_at = partial(fleet.body_of, designs, NEIGHBOUR, 0)
    times = count(wall_clock() // SECOND * SECOND - 48 * HOUR, MINUTE)
    stored = "SELECT FROM resident_states WHERE resident_id = %s AND newest_at = from_millis(%s)"

    def upload() -> float:
        started, now = time.perf_counter(), next(times)
        _post(client, NEIGHBOUR, "/v1/scans", body_at(now))
        while not db.execute(stored, (NEIGHBOUR, now)).rowcount:
            time.sleep(0.01)
        return time.perf_counter() - started

    return upload


if __name__ == "__main__":
    main()
