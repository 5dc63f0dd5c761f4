"""The scheduled jobs. Each asks the database what is due, so it may run late, twice, or in two processes."""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

import psycopg
from prometheus_client import Counter, Gauge, Histogram

from hearthwatch.alerts.daily import close_days
from hearthwatch.alerts.job_failures import note_outcome
from hearthwatch.alerts.live_checks import check_due, compile_rules
from hearthwatch.alerts.mass_silence import look_for_mass_silence
from hearthwatch.clock import DAY, Clock
from hearthwatch.pipeline.fault_isolation import JobOutcome
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.retaking import retake
from hearthwatch.pipeline.settling import mend_late, settle_due
from hearthwatch.settings import Settings
from hearthwatch.store.alerts import alert_links, outbox
from hearthwatch.store.alerts.job_runs import record_success, turn_at
from hearthwatch.store.connection import Connection, Pool
from hearthwatch.store.scans import retention

LAST_SUCCESS = Gauge("hearthwatch_job_last_success_timestamp_seconds", "When a job last succeeded.", ["task"])
DURATION = Histogram(
    "hearthwatch_job_duration_seconds",
    "Of a job's runs.",
    ["task"],
    buckets=(0.1, 1, 3, 10, 30, 60, 180, 600),
)
FAILURES = Counter("hearthwatch_job_failures", "Runs of a job that failed as a whole.", ["task"])
RESIDENTS = Counter("hearthwatch_job_residents", "Residents that a job worked on.", ["task", "outcome"])

log = logging.getLogger(__name__)


class Job(NamedTuple):
    name: str
    every_seconds: int
    work: Callable[[Connection, int], JobOutcome]
    exclusive: bool = True  # false if it shares its work out by locking rows


def all_jobs(settings: Settings, hurry: bool = False) -> list[Job]:
    """In the order in which each feeds the next."""
    models = ModelCache()
    compile_rules()

    def take_again(db: Connection, now: int) -> JobOutcome:
        retake(db, models, now)
        return JobOutcome()

    def mass_silence(db: Connection, now: int) -> JobOutcome:
        look_for_mass_silence(db)
        return JobOutcome()

    def expire(db: Connection, now: int) -> JobOutcome:
        retention.expire(db, now, settings.retention_days)
        alert_links.drop_expired(db, now)
        outbox.drop_finished(db, now - settings.retention_days * DAY)
        return JobOutcome()

    return [
        Job("retake", 60, take_again),
        Job("mend", 3, lambda db, now: mend_late(db, models, now)),
        Job("settle", 10, lambda db, now: settle_due(db, models, now, hurry), exclusive=False),
        Job("days", 60, close_days),
        Job("mass_silence", 30, mass_silence),
        Job("live", 3, check_due),
        Job("expire", 3600, expire),
    ]


def run(job: Job, pool: Pool, clock: Clock) -> None:
    """One scheduled run, unless another scheduler is at it. After a failure, the next run tries again."""
    try:
        with pool.connection() as db:
            _run(job, db, clock)
    except Exception as error:
        FAILURES.labels(job.name).inc()
        trace = not isinstance(error, psycopg.Error)  # whose message may quote a row
        log.error("the job %s failed with %s", job.name, type(error).__name__, exc_info=trace)


def catch_up(db: Connection, now: int, settings: Settings) -> None:
    """Settle, close days and check the live rules, leaving nothing due. It may run beside a scheduler."""
    for job in all_jobs(settings, hurry=True):
        while job.name != "expire" and not _run(job, db, lambda: now):
            time.sleep(0.1)


def _run(job: Job, db: Connection, clock: Clock) -> bool:
    """False if another scheduler is at it."""
    with turn_at(db, job.name) if job.exclusive else nullcontext(True) as mine:
        if not mine:
            return False
        with DURATION.labels(job.name).time():
            outcome = job.work(db, clock())
    note_outcome(db, job.name, outcome, clock())
    RESIDENTS.labels(job.name, "done").inc(len(outcome.done))
    RESIDENTS.labels(job.name, "failed").inc(len(outcome.failed))
    if outcome.failed and not outcome.done:
        raise RuntimeError(f"the job {job.name} failed for every resident")
    record_success(db, job.name, clock())
    LAST_SUCCESS.labels(job.name).set(clock() / 1000)
    return True
