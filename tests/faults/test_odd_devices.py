"""Every kind of odd watch at once, through Kafka, while each process on the way is killed."""

import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import httpx
import numpy as np
import pytest

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime, to_millis, wall_clock
from hearthwatch.domain.stays import Stays
from hearthwatch.localization import methods
from hearthwatch.services.feeding import wait_until_stored
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.scheduler.jobs import catch_up
from hearthwatch.simulator import simulate_scans, simulate_survey, simulate_uploads
from hearthwatch.store.people import watches
from hearthwatch.store.reports.watch_troubles import watch_troubles
from hearthwatch.store.scans import surveys
from tests.faults.scenario import HOME
from tests.faults.test_faults import kill
from tests.household import move_in
from tests.waiting import eventually

pytestmark = pytest.mark.faults

WALK = ("bedroom", "kitchen", "living room", "bathroom")  # half an hour in each, until now


def uploads_of(rooms, now, seed=0):
    starts = now - 2 * HOUR + np.arange(4) * 30 * MINUTE
    stays = Stays(
        starts, starts + 30 * MINUTE, np.array([HOME.rooms.index(room) for room in rooms], np.int16)
    )
    scans = simulate_scans(replace(HOME, noise=2), stays, seed=seed)
    return [json.loads(body)["scans"] for _, body in simulate_uploads(scans, scans_per_upload=25)]


def shifted(scan, millis):
    return scan | {"time": str(np.datetime64(scan["time"].rstrip("Z")) + np.timedelta64(millis, "ms")) + "Z"}


def unpadded(name):
    return ":".join(f"{int(byte, 16):x}" for byte in name.split(":"))


def odd_scans(uploads, now):
    """By kind of watch, what it makes of the scans of an upload and that upload's number."""
    return {
        "plain": lambda scans, n: scans,
        "1970": lambda scans, n: [shifted(scan, 3 * HOUR - now) for scan in scans],
        "odd values": lambda scans, n: [
            s | {"battery": -1, "charging": 0, "x": 1, "rssi": s["rssi"] | {"": None}} for s in scans
        ],
        "unpadded": lambda scans, n: [
            s | {"rssi": {unpadded(k): dbm for k, dbm in s["rssi"].items()}} for s in scans
        ],
        "one time": lambda scans, n: [
            scan | {"time": scans[i - i % 5]["time"]} for i, scan in enumerate(scans)
        ],
        "at rest": lambda scans, n: scans if n % 6 < 2 else [{"time": scans[-1]["time"]}],
        "two watches": lambda scans, n: scans,
        "forgotten survey": lambda scans, n: scans,
        "stuck": lambda scans, n: scans if n < 3 else [s | {"rssi": uploads[2][-1]["rssi"]} for s in scans],
        "put back": lambda scans, n: scans if n < 12 else [shifted(scan, -HOUR) for scan in scans],
        "refused": lambda scans, n: [scan | {"time": "noon"} for scan in scans],
    }


def send_twice(client, token, scans, clock_ahead):
    """Compressed, and until it is answered. Gives the status."""

    def attempt():
        sent = {"sent": to_datetime(wall_clock() + clock_ahead).isoformat()} if clock_ahead else {}
        headers = {"Authorization": f"Bearer {token}", "Content-Encoding": "gzip"}
        body = gzip.compress(json.dumps({"scans": scans} | sent).encode())
        with suppress(httpx.TransportError):
            status = client.post("/v1/scans", content=body, headers=headers).status_code
            return status != 503 and status
        return None

    return eventually(attempt) and eventually(attempt)


@pytest.mark.timeout(900)
def test_odd_watches_give_the_right_rooms_or_are_told_of_while_processes_are_killed(private_settings):
    now, model = wall_clock() // MINUTE * MINUTE, methods.train(simulate_survey(replace(HOME, noise=2)))
    uploads, sofa = uploads_of(WALK, now), uploads_of(["hall"] * 4, now, seed=1)
    kinds = odd_scans(uploads, now)
    with running_platform(private_settings, True, services=("gateway", "processor"), quiet=True) as platform:
        with platform.connect() as db:
            homes = {kind: move_in(db, now - DAY).install(model) for kind in kinds}
            spare = homes["two watches"].token
            _, homes["two watches"].token = watches.pair_watch(
                db, homes["two watches"].resident_id, now - DAY
            )
            surveys.start_survey(db, homes["forgotten survey"].watch_id, "bedroom", now - 95 * MINUTE)
        killing = {4: "gateway", 10: "processor", 16: "database"}
        with (
            httpx.Client(base_url=private_settings.local_url, trust_env=False) as client,
            ThreadPoolExecutor(12) as pool,
        ):
            for n, scans in enumerate(uploads):
                if n in killing:
                    threading.Timer(0.1, kill, (platform, killing[n], 0)).start()
                ahead = {"1970": 3 * HOUR - now}
                sending = [(homes[k].token, make(scans, n), ahead.get(k, 0)) for k, make in kinds.items()]
                statuses = pool.map(lambda each: send_twice(client, *each), [*sending, (spare, sofa[n], 0)])
                assert list(statuses) == [202] * (len(kinds) - 1) + [400, 202]
        platform.wait_until_ready("database")
        with platform.connect() as db:
            wait_until_stored(db, platform.settings)
            catch_up(db, wall_clock(), platform.settings)
            for home in homes.values():
                home.db = db
            rooms = {
                kind: tuple(
                    model.rooms[room] for start, end, room in home.stays() if end - start > 15 * MINUTE
                )
                for kind, home in homes.items()
            }
            assert rooms == dict.fromkeys(kinds, WALK) | {
                "stuck": WALK[:1],
                "put back": WALK[:2],
                "refused": (),
            }
            for kind in ("plain", "1970", "odd values", "unpadded", "one time", "forgotten survey"):
                assert len(homes[kind].scan_times()) == sum(map(len, uploads)), kind
            assert (
                abs(to_millis(homes["1970"].state("newest_at")) - homes["plain"].scan_times()[-1])
                < 30 * SECOND
            )
            troubles = {
                kind: [t.kind for t in watch_troubles(db, wall_clock(), home.resident_id)]
                for kind, home in homes.items()
            }
            assert {kind: found for kind, found in troubles.items() if found} == {
                "1970": ["corrected"],
                "two watches": ["not_followed"],
                "stuck": ["stuck"],
                "put back": ["clock"],
                "refused": ["refused"],
            }
