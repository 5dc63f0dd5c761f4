"""Times reading scans beside pandas, `locate` on a small and a large file, and the simulator.

python -m benchmarks.files [--scans 1000000] [--access-points 30]
"""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path

import pandas as pd
import psutil
import typer

from hearthwatch.domain.scans import Scans
from hearthwatch.files.scans import read_scans
from hearthwatch.files.writing import write_scans
from hearthwatch.localization.methods import train
from hearthwatch.localization.model_file import dump_model
from hearthwatch.simulator import (
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)

SCANS_A_DAY = 7200
SMALL = 100  # scans


def main(scans: int = 1_000_000, access_points: int = 30) -> None:
    home = simulate_home(access_points=access_points)
    stays = simulate_routine(home, date(2027, 1, 4), math.ceil(scans / SCANS_A_DAY))
    recording = simulate_scans(home, stays)[:scans]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, uploads = folder / "model", folder / "uploads.jsonl"
        model.write_bytes(dump_model(train(simulate_survey(home))))
        small, quarter, whole = (_saved(folder, recording[:count]) for count in (SMALL, scans // 4, scans))
        uploads.write_bytes(b"\n".join(body for _, body in simulate_uploads(recording)))
        list(read_scans(small))  # loads the kernels

        print(f"CPU time for {scans:,} scans of {access_points} access points")
        ours = _time("read a CSV", lambda: sum(map(len, read_scans(whole))))
        theirs = _time("pandas.read_csv", lambda: pd.read_csv(whole, parse_dates=["time"]))
        print(f"  {'pandas / ours':24} {theirs / ours:6.2f}")
        _time("read uploads", lambda: sum(map(len, read_scans(uploads))))
        _time("simulate scans", lambda: simulate_scans(home, stays))
        _time("simulate uploads", lambda: sum(1 for _ in simulate_uploads(recording)))

        print("hearthwatch locate: elapsed time, CPU time and peak memory")
        for flags in ([], ["--settled"]):
            _locate(model, small, flags)  # fills the kernels' cache
            for file in (small, quarter, whole):
                elapsed, cpu, peak = _locate(model, file, flags)
                title = f"{int(file.stem):,} {' '.join(flags)}"
                print(f"  {title:24} {elapsed:6.2f} s {cpu:6.2f} s {peak / 2**20:5.0f} MiB")


def _saved(folder: Path, scans: Scans) -> Path:
    path = folder / f"{len(scans)}.csv"
    with path.open("w") as stream:
        write_scans(stream, scans)
    return path


def _time(title: str, work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    seconds = time.process_time() - started
    print(f"  {title:24} {seconds:6.2f} s")
    return seconds


def _locate(model: Path, scans: Path, flags: list[str]) -> tuple[float, float, int]:
    """Memory is sampled, since the peak that Linux reports for a child starts from its parent's."""
    started, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    command = [sys.executable, "-m", "hearthwatch.services", "locate", str(model), str(scans), *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, psutil.Process(child.pid).memory_info().rss)
            time.sleep(0.01)
    if child.returncode:
        raise SystemExit("locate failed")
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu, peak


if __name__ == "__main__":
    typer.run(main)
