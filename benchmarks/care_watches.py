"""Many care watches connected at once: the gateway's memory, and how soon all are back after it restarts.

Each sends a heartbeat and a report a minute, and when cut off tries again every few seconds. The last line of
the output is JSON.
"""

import argparse
import asyncio
import json
import random
import resource
import tempfile
import time
from contextlib import suppress

import uvloop

from benchmarks import fleet
from benchmarks.usage import cpu_seconds, memory_bytes
from hearthwatch.clock import wall_clock
from hearthwatch.protocols.care_watch.frames import Frame
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.services.feeding import wait_until_stored
from hearthwatch.services.gateway.care.listener import SPARE_FILES
from hearthwatch.services.runtime.fetching import progress
from hearthwatch.services.runtime.platform import Platform, running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings
from hearthwatch.simulator.care_watches import frame_content
from hearthwatch.store.connection import scalar

DESIGNS = 4
RETRY_SECONDS = (1, 5)
PATIENCE_SECONDS = 300
WATCHES_AN_ADDRESS = 2000  # each of loopback's addresses has only so many ports


class Crowd:
    def __init__(self, designs: list[fleet.Design], port: int) -> None:
        self.answered: set[int] = set()  # on their present connection
        self.entries_sent = 0
        self.cut_off = 0
        self.reporting = True
        self._designs, self._port = designs, port

    async def be_watch(self, number: int) -> None:
        rng, source = random.Random(number), (f"127.0.1.{1 + number // WATCHES_AN_ADDRESS}", 0)
        while True:
            await asyncio.sleep(rng.uniform(*RETRY_SECONDS))
            with suppress(OSError, asyncio.IncompleteReadError):
                reader, writer = await asyncio.open_connection("127.0.0.1", self._port, local_addr=source)
                try:
                    await self._converse(number, reader, writer, rng.uniform(0, 60))
                finally:
                    self.answered.discard(number)
                    self.cut_off += 1
                    writer.close()

    async def _converse(
        self, number: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, wait: float
    ) -> None:
        self._send(number, writer, DeviceReport(battery=0.8))
        await reader.readuntil(b"*LK]")
        self.answered.add(number)
        self.entries_sent += 1
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await reader.read()  # until it is cut off
                    return
            if self.reporting:
                self._send(number, writer, DeviceReport(battery=0.8), self._report(number))
                self.entries_sent += 2
            wait = 60

    def _report(self, number: int) -> DeviceReport:
        now = wall_clock()
        heard = json.loads(fleet.body_of(self._designs, number, now // 60_000, now))["scans"][0]["rssi"]
        return DeviceReport(now, rssi=dict(sorted(heard.items(), key=lambda pair: -pair[1])[:5]), battery=0.8)

    def _send(self, number: int, writer: asyncio.StreamWriter, *reports: DeviceReport) -> None:
        writer.write(
            b"".join(Frame("3G", str(number), None, frame_content(each)).to_bytes() for each in reports)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=20_000)
    parser.add_argument("--duration", type=int, default=120, help="seconds with all connected")
    parser.add_argument("--one-machine", action="store_true", help="the gateway then holds the models too")
    arguments = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    if (watches := min(arguments.watches, most_files - SPARE_FILES)) < arguments.watches:
        progress.print(f"This machine's limit on open files allows only {watches:,} watches")
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            home=folder, cache=read_settings().cache, port=free_port(), watch_port=free_port()
        )
        with running_platform(settings, not arguments.one_machine, services=(), quiet=True) as platform:
            result = uvloop.run(measure(platform, watches, arguments.duration))
    for name, value in result.items():
        print(f"{name:32} {value}")
    print(json.dumps(result))


async def measure(platform: Platform, watches: int, seconds: int) -> dict[str, object]:
    assert platform.settings.watch_port is not None
    designs = fleet.design_homes(DESIGNS)
    with platform.connect() as db:
        fleet.enrol(db, designs, watches, wall_clock())
        db.execute("UPDATE watches SET device_id = resident_id::text")
        for name in ("processor", "gateway") if platform.settings.kafka else ("gateway",):
            platform.add(name, name)
        wait_until_stored(db, platform.settings)
        idle = memory_bytes(platform.pid("gateway"))

        progress.print(f"Connecting {watches:,} watches")
        crowd = Crowd(designs, platform.settings.watch_port)
        tasks = [asyncio.create_task(crowd.be_watch(number)) for number in range(1, watches + 1)]
        connecting = await _seconds_until_all_answered(crowd, watches)
        cpu, peak, began = cpu_seconds(platform.pid("gateway")), 0, time.monotonic()
        while time.monotonic() - began < seconds:
            await asyncio.sleep(5)
            peak = max(peak, await asyncio.to_thread(memory_bytes, platform.pid("gateway")))
        cores = (cpu_seconds(platform.pid("gateway")) - cpu) / (time.monotonic() - began)
        crowd.reporting = False
        await asyncio.sleep(5)
        await asyncio.to_thread(wait_until_stored, db, platform.settings)
        stored = scalar(int, db.execute("SELECT count(*) FROM live_estimates"))
        lost, cut_off = crowd.entries_sent - stored, crowd.cut_off

        progress.print("Restarting the gateway")
        began = time.monotonic()
        await asyncio.to_thread(platform.stop, "gateway")
        await asyncio.to_thread(platform.start, "gateway")
        reconnecting = await _seconds_until_all_answered(crowd, watches)
        restart, restart_cpu = time.monotonic() - began, cpu_seconds(platform.pid("gateway"))
        peak = max(peak, memory_bytes(platform.pid("gateway")))
    for task in tasks:
        task.cancel()
    return {
        "watches": watches,
        "mode": "cluster" if platform.settings.kafka else "one machine",
        "gateway_megabytes_before": idle // 10**6,
        "gateway_megabytes_peak": peak // 10**6,
        "gateway_cores": round(cores, 2),
        "entries_stored": stored,
        "entries_lost": lost,
        "connections_cut_off": cut_off,
        "connect_seconds": connecting,
        "reconnect_seconds": reconnecting,
        "restart_and_reconnect_seconds": round(restart, 1),
        "restart_and_reconnect_gateway_cpu": round(restart_cpu, 1),
    }


async def _seconds_until_all_answered(crowd: Crowd, watches: int) -> float:
    began = time.monotonic()
    async with asyncio.timeout(PATIENCE_SECONDS):
        while len(crowd.answered) < watches:
            await asyncio.sleep(0.1)
    return round(time.monotonic() - began, 1)


if __name__ == "__main__":
    main()
