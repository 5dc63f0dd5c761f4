"""Runs one checkout's gateway, Kafka, processor and database until standard input closes.

That checkout's own Python runs this text, in its own folder, so it uses only what every release has.
"""

import json
import sys
import tempfile

from benchmarks import fleet
from hearthwatch.clock import wall_clock
from hearthwatch.services.feeding import wait_until_stored
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings


def main(residents: int, designs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(home=folder, cache=read_settings().cache, port=free_port())
        with running_platform(settings, True, services=(), quiet=True) as platform, platform.connect() as db:
            fleet.enrol(db, fleet.design_homes(designs), residents, wall_clock())
            for name in ("processor", "gateway"):
                platform.add(name, name)
            platform.wait_until_ready("gateway")
            wait_until_stored(db, platform.settings)
            url = platform.settings.database_url
            print(json.dumps({"port": settings.port, "url": url, "pids": platform.pids()}), flush=True)
            sys.stdin.read()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
