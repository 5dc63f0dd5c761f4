"""Jobs under APScheduler, side by side and through failures."""

import threading
from contextlib import contextmanager
from datetime import datetime, timedelta

from prometheus_client import REGISTRY

from hearthwatch.pipeline.fault_isolation import JobOutcome
from hearthwatch.services.scheduler.jobs import Job, all_jobs, run
from hearthwatch.services.scheduler.run import run_scheduler
from hearthwatch.store.alerts.job_runs import last_successes, turn_at
from hearthwatch.store.connection import open_pool


@contextmanager
def scheduling(database_url, jobs):
    stop = threading.Event()
    thread = threading.Thread(target=run_scheduler, args=(database_url, jobs, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def counting(runs):
    return lambda db, now: runs.append(db.execute("SELECT 1").fetchone()) or JobOutcome([3], [])


def test_every_job_runs_on_starting_and_records_its_success(db, settings, eventually):
    jobs = all_jobs(settings)
    with scheduling(settings.database_url, jobs):
        eventually(lambda: last_successes(db).keys() == {job.name for job in jobs})
        metric = "hearthwatch_job_last_success_timestamp_seconds"
        eventually(lambda: all(REGISTRY.get_sample_value(metric, {"task": job.name}) for job in jobs))
    assert next(job.every_seconds for job in jobs if job.name == "live") <= 5


def test_a_slow_job_delays_no_other(db, database_url, eventually):
    release, runs = threading.Event(), []
    slow = Job("slow", 0.05, lambda db, now: release.wait() and JobOutcome([3], []))
    with scheduling(database_url, [slow, Job("quick", 0.05, counting(runs))]):
        eventually(lambda: len(runs) >= 3)
        assert last_successes(db).keys() == {"quick"}
        release.set()


def test_jobs_go_on_after_the_database_drops_every_connection(db, database_url, eventually):
    runs = []
    with scheduling(database_url, [Job("quick", 0.05, counting(runs))]):
        eventually(lambda: runs)
        db.execute(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        runs.clear()
        assert eventually(lambda: len(runs) >= 2)


def test_a_job_that_another_scheduler_is_running_is_left_to_it(db, database_url):
    runs = []
    job = Job("live", 30, counting(runs))
    with open_pool(database_url) as pool:
        with turn_at(db, "live"):
            run(job, pool, lambda: 1000)
        assert not runs
        run(job, pool, lambda: 2000)
    assert (len(runs), last_successes(db)) == (1, {"live": 2000})


def test_a_job_that_fails_for_everyone_records_no_success(db, database_url):
    with open_pool(database_url) as pool:
        run(Job("all", 30, lambda db, now: JobOutcome([], [1, 2])), pool, lambda: 1000)
        run(Job("some", 30, lambda db, now: JobOutcome([3], [2])), pool, lambda: 1000)
    assert last_successes(db).keys() == {"some"}


def test_jobs_go_on_when_the_clock_is_put_back(database_url, eventually, monkeypatch):
    class AnHourAgo(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(hours=1)

    runs = []
    with scheduling(database_url, [Job("quick", 0.05, counting(runs))]):
        eventually(lambda: runs)
        for module in ("apscheduler.schedulers.base", "hearthwatch.services.scheduler.run"):
            monkeypatch.setattr(f"{module}.datetime", AnHourAgo)
        runs.clear()
        assert eventually(lambda: len(runs) >= 5, seconds=30)
