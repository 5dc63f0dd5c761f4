"""`hearthwatch scheduler`."""

import os

from ..runtime.database import running_database
from ..scheduler.jobs import all_jobs
from ..scheduler.run import run_scheduler
from ..starting import start_service
from ..stopping import stop_on_signals


def scheduler() -> None:
    """Derive stays and days, check the alert rules, and expire old scans. Two may run at once."""
    settings = start_service("scheduler")
    with running_database(settings) as url:
        run_scheduler(url, all_jobs(settings), stop_on_signals())
    os._exit(0)  # Python would wait for a long job, whose transaction is better rolled back
