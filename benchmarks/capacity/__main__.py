"""Drives gateway, Kafka, Faust and TimescaleDB over HTTP, with the scheduler and the notifier running.

The cold start is reported apart: a minute in which every model is read for the first time, and one in which
the backlog from that drains.
The last line of the output is JSON.
"""

import argparse
import asyncio
import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import httpx
import numpy as np
import uvloop
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import fleet
from benchmarks.usage import cpu_seconds, memory_bytes
from hearthwatch.clock import MINUTE, SECOND, wall_clock
from hearthwatch.services.feeding import wait_until_stored
from hearthwatch.services.runtime.fetching import progress
from hearthwatch.services.runtime.platform import SERVICES, Platform, running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.connection import Connection, connect, scalar
from hearthwatch.store.migrations import has_timescale

from . import alarms
from .load import Load

COLD_MINUTES = 2
COLD_SECONDS = 60 * COLD_MINUTES
DESIGNS = 100


class Snapshot(NamedTuple):
    time: int
    accepted: int
    cpu: dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--residents", type=int, default=100_000)
    parser.add_argument("--duration", type=int, default=600, help="seconds, after the cold start")
    parser.add_argument("--one-machine", action="store_true", help="no Kafka, and plain PostgreSQL")
    parser.add_argument("--alarms", action="store_true", help="also time a call for help each second")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        watch_port = free_port() if arguments.alarms else None
        settings = Settings(home=folder, cache=read_settings().cache, port=free_port(), watch_port=watch_port)
        with running_platform(settings, not arguments.one_machine, services=(), quiet=True) as platform:
            result = measure(platform, arguments.residents, arguments.duration)
    for name, value in result.items():
        print(f"{name:32} {value}")
    print(json.dumps(result))


def measure(platform: Platform, residents: int, seconds: int) -> dict[str, object]:
    assert platform.settings.database_url is not None
    with connect(platform.settings.database_url) as db:
        progress.print(
            f"Training {min(DESIGNS, residents)} homes, and storing {residents:,} variations of them"
        )
        designs = fleet.design_homes(min(DESIGNS, residents))
        fleet.enrol(db, designs, residents, wall_clock())
        watch_port, webhook_port = platform.settings.watch_port, free_port()
        if watch_port:
            alarms.enrol_callers(db, alarms.callers_in(seconds), webhook_port)
        started = wall_clock()
        for name in reversed(SERVICES):
            if name != "processor" or platform.settings.kafka:
                platform.add(name, name)
        platform.wait_until_ready("gateway")
        wait_until_stored(db, platform.settings)
        progress.print(f"Sending {residents / 60:,.0f} uploads a second for {COLD_SECONDS} + {seconds} s")
        load, pids = Load(designs, residents, platform.settings.port), platform.pids()
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            calling = alarms.callers_in(seconds), load.start + COLD_SECONDS * SECOND, watch_port, webhook_port
            calls = apart.submit(alarms.time_calls, *calling) if watch_port else None
            first, last, memory = uvloop.run(_observe(platform, load, seconds, db))
        wait_until_stored(db, platform.settings)
        uploads, elapsed = last.accepted - first.accepted, (last.time - first.time) / SECOND
        cpu = {name: last.cpu[name] - first.cpu[name] for name in last.cpu}
        return {
            "residents": residents,
            "seconds": seconds,
            "database": "TimescaleDB" if has_timescale(db) else "PostgreSQL",
            "uploads_per_second": round(uploads / elapsed, 1),
            "refused": dict(load.refused),
            "lost": max(0, load.accepted * fleet.SCANS_PER_UPLOAD - _stored_scans(db, residents)),
            "restarts": sum(pid != pids[name] for name, pid in platform.pids().items()),
            "start_seconds": round((load.start - started) / SECOND, 1),
            **_latencies(load),
            **(calls.result() if calls else {}),
            "cpu_microseconds_per_upload": {name: round(1e6 * used / uploads) for name, used in cpu.items()},
            "cores_used": round(sum(cpu.values()) / elapsed, 2),
            "memory_megabytes": memory,
            **_storage(db),
            "jobs": _jobs(platform),
        }


async def _observe(
    platform: Platform, load: Load, seconds: int, db: Connection
) -> tuple[Snapshot, Snapshot, dict[str, int]]:
    async def snapshot_at(second: int) -> Snapshot:
        await asyncio.sleep((load.start - wall_clock()) / SECOND + second)
        time, accepted = wall_clock(), load.accepted
        cpu = await asyncio.to_thread(
            lambda: {name: cpu_seconds(pid) for name, pid in platform.pids().items()}
        )
        return Snapshot(time, accepted, cpu | {"load generator": cpu_seconds(os.getpid(), children=False)})

    total = COLD_SECONDS + seconds
    _, first, last = await asyncio.gather(load.run(total, db), snapshot_at(COLD_SECONDS), snapshot_at(total))
    return first, last, {name: memory_bytes(pid) // 10**6 for name, pid in platform.pids().items()}


def _latencies(load: Load) -> dict[str, object]:
    due, seconds = np.array(load.latencies).T
    minute = (due - load.start) // MINUTE

    def percentile(chosen: np.ndarray, rank: int) -> float:
        return round(float(np.percentile(seconds[chosen], rank)), 2)

    return {
        "cold_start_p99_seconds": percentile(minute < COLD_MINUTES, 99),
        "p50_seconds": percentile(minute >= COLD_MINUTES, 50),
        "p99_seconds": percentile(minute >= COLD_MINUTES, 99),
        "p99_seconds_by_minute": [percentile(minute == each, 99) for each in np.unique(minute)],
    }


def _stored_scans(db: Connection, residents: int) -> int:
    query = "SELECT coalesce(sum(length(estimates)) / 8, 0)::bigint FROM uploads WHERE resident_id <= %s"
    return scalar(int, db.execute(query, (residents,)))


def _storage(db: Connection) -> dict[str, object]:
    """Of the uploads' table, with its index and its half-empty pages."""
    size = "hypertable_size" if has_timescale(db) else "pg_total_relation_size"
    each = scalar(int, db.execute(f"SELECT {size}('uploads') / greatest(count(*), 1) FROM uploads"))
    return {"bytes_per_upload": each, "bytes_per_resident_per_day": each * 24 * 60}


def _jobs(platform: Platform) -> dict[str, dict[str, float]]:
    """For each of the scheduler's jobs: its runs, their seconds in all, and its failures."""
    columns = {
        "hearthwatch_job_duration_seconds_count": "runs",
        "hearthwatch_job_duration_seconds_sum": "seconds",
        "hearthwatch_job_failures_total": "failures",
    }
    jobs: dict[str, dict[str, float]] = {}
    for family in text_string_to_metric_families(
        httpx.get(platform.metrics_url("scheduler"), trust_env=False).text
    ):
        for sample in family.samples:
            if sample.name in columns:
                jobs.setdefault(sample.labels["task"], {})[columns[sample.name]] = round(sample.value, 1)
    return jobs


if __name__ == "__main__":
    main()
