"""Times whole commands as users run them, at a usual size and at ten times that."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from hearthwatch.clock import to_millis
from hearthwatch.files.writing import write_rows, write_scans, write_stays
from hearthwatch.protocols.messages import UPLOAD, decode
from hearthwatch.services.runtime.database import running_database
from hearthwatch.settings import Settings, read_settings
from hearthwatch.simulator import (
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)

USUAL = "a survey of 200 scans a room, a day of scans, 90 days of stays, 200 residents"


def main() -> None:
    argparse.ArgumentParser(description=f"{__doc__} The usual size is {USUAL}.").parse_args()
    dict(_timings(1))  # compiles the kernels
    usual, large = dict(_timings(1)), dict(_timings(10))
    print(f"{'seconds':18} {'usual':>7} {'× 10':>7} {'ratio':>7}")
    for name in usual:
        print(f"{name:18} {usual[name]:7.1f} {large[name]:7.1f} {large[name] / usual[name]:7.1f}")


def _timings(scale: int) -> Iterator[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        _write_inputs(Path(folder), scale)
        settings = Settings(home=f"{folder}/home", cache=read_settings().cache)
        commands = {
            "train": "train survey.csv --output model",
            "locate": "locate model scans.csv",
            "locate --settled": "locate model scans.csv --settled",
            "signal": "signal survey.csv",
            "evaluate": "evaluate survey.csv test.csv",
            "find3 import": "find3 import dump.jsons --output imported",
            "rhythm": "rhythm stays.csv --timezone UTC",
            "backtest": "backtest stays.csv --timezone UTC",
            "replay --keep": "replay survey.csv scans.csv --keep",
            "enrol": "enrol residents.csv",
            "home train": "home train 1 survey.csv",
            **{f"{noun} list": f"{noun} list" for noun in ("team", "home", "resident", "watch", "alert")},
            "migrate": "migrate",
            "doctor": "doctor",
            "export": "export 1 --output export.zip",
            "backup": "backup backup.zip",
            "erase": "erase 1 --yes",
            "restore": "restore backup.zip",
        }
        with running_database(settings):
            for name, arguments in commands.items():
                environment = os.environ | settings.environment()
                if name == "restore":
                    environment["HEARTHWATCH_HOME"] = f"{folder}/restored"
                command = [sys.executable, "-m", "hearthwatch.services", *arguments.split()]
                started = time.time()
                done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
                if done.returncode and name != "doctor":  # it finds that the services are not running
                    sys.exit(f"{name} failed: {done.stderr}")
                yield name, time.time() - started


def _write_inputs(folder: Path, scale: int) -> None:
    home, first_day = simulate_home(), date(2024, 3, 4)
    with (folder / "survey.csv").open("w") as file:
        write_scans(file, simulate_survey(home, 200 * scale))
    with (folder / "test.csv").open("w") as file:
        write_scans(file, simulate_survey(home, 100 * scale, seed=1))
    scans = simulate_scans(home, simulate_routine(home, first_day, scale))
    with (folder / "scans.csv").open("w") as file:
        write_scans(file, scans)
    with (folder / "dump.jsons").open("w") as file:
        for _, body in simulate_uploads(scans):
            for scan in decode(UPLOAD, body).scans:
                fingerprint = {
                    "f": "family",
                    "d": "watch",
                    "t": to_millis(scan.time),
                    "s": {"wifi": scan.rssi},
                }
                print(json.dumps(fingerprint), file=file)
    with (folder / "stays.csv").open("w") as file:
        write_stays(file, simulate_routine(home, first_day, 90 * scale), home.rooms)
    with (folder / "residents.csv").open("w") as file:
        write_rows(file, ("name", "timezone"), ((f"Simulated {n}", "UTC") for n in range(200 * scale)))


if __name__ == "__main__":
    main()
