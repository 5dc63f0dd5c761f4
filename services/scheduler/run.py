"""APScheduler runs each job on a thread and a connection of its own, so that a slow one delays no other."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from threading import Event

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from hearthwatch.clock import Clock, wall_clock
from hearthwatch.liveness import must_progress
from hearthwatch.store.connection import STATEMENT_SECONDS, open_pool

from .jobs import Job, run

TICK_SECONDS = 1


def run_scheduler(database_url: str, jobs: Sequence[Job], stop: Event, clock: Clock = wall_clock) -> None:
    """Until `stop` is set. Every job runs at once on starting, and so catches up."""
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each run that a long one displaces
    scheduler = BackgroundScheduler(
        timezone=UTC,
        executors={"default": ThreadPoolExecutor(len(jobs) + 1)},
        job_defaults={"coalesce": True, "max_instances": 1, "misfire_grace_time": None},
    )
    ticked = Event()  # shows that APScheduler's own thread is at work
    scheduler.add_job(ticked.set, "interval", seconds=TICK_SECONDS)
    with ExitStack() as pools:
        for job in jobs:
            pool = pools.enter_context(open_pool(database_url, 1, max(STATEMENT_SECONDS, job.every_seconds)))
            scheduler.add_job(
                must_progress(f"the job {job.name}")(run),
                "interval",
                (job, pool, clock),
                seconds=job.every_seconds,
                next_run_time=datetime.now(UTC),
            )
        scheduler.start()
        while not stop.is_set():
            ticked.clear()
            with must_progress("the timetable"):
                while not stop.wait(TICK_SECONDS) and not ticked.is_set():
                    _follow_clock(scheduler)
        scheduler.shutdown(wait=False)


def _follow_clock(scheduler: BackgroundScheduler) -> None:
    """APScheduler goes by the wall clock: if that is put back an hour, every job would wait an hour."""
    for job in scheduler.get_jobs():
        now = datetime.now(UTC)
        if job.next_run_time > now + job.trigger.interval:
            job.modify(next_run_time=now)
