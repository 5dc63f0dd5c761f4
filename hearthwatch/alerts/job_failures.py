"""Saying so when a scheduled job keeps failing for one resident, while it works for everyone else."""

from hearthwatch.alerts import lifecycle
from hearthwatch.pipeline.fault_isolation import JobOutcome
from hearthwatch.rules.live import unchecked
from hearthwatch.store.alerts import job_failures, outbox
from hearthwatch.store.alerts.episodes import holding_alerts
from hearthwatch.store.alerts.outbox import OPERATOR
from hearthwatch.store.alerts.watchdog import read_watchdog
from hearthwatch.store.connection import Connection

PERSISTENT = 2  # runs in a row: from then on the view `triage` says "Not protected"


def note_outcome(db: Connection, job: str, outcome: JobOutcome, now: int) -> None:
    """Remember for whom the job failed, and tell the operator once it has done so again.

    Without live checks nobody is watching the resident, so that is an urgent alert at once.
    """
    with db.transaction():
        job_failures.clear_failures(db, job, outcome.done)
        runs = job_failures.record_failures(db, job, outcome.failed, now) if outcome.failed else {}
        for resident_id, count in runs.items():
            if count == PERSISTENT and read_watchdog(db).has_operator:
                news = (
                    f"The job `{job}` keeps failing for resident {resident_id}. The scheduler's log says why."
                )
                title = "Hearthwatch: a resident is not protected"
                outbox.queue_notice(db, [OPERATOR], title, news, now, resident_id)
        for resident_id in runs.keys() - holding_alerts(db, "unchecked").keys() if job == "live" else ():
            lifecycle.raise_alert(db, resident_id, "unchecked", "urgent", unchecked.MESSAGE, now, now)
