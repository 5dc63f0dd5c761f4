"""`hearthwatch demo`."""

import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer
from filelock import FileLock, Timeout
from rich.console import Console
from rich.table import Table

from hearthwatch.actions.signing_in import demo_link
from hearthwatch.clock import MINUTE, to_datetime, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.settings import Settings, read_settings
from hearthwatch.store.alerts import alerts
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.reports.resident_summaries import last_days

from ..demonstration import (
    HISTORY_DAYS,
    TEAM,
    TIMEZONE,
    CareWatchWearer,
    SimulatedResident,
    enrol_care_watch_wearer,
    enrol_simulated,
)
from ..feeding import wait_until_stored
from ..runtime.database import has_database
from ..runtime.fetching import progress
from ..runtime.folders import private_folder
from ..runtime.platform import Platform, running_platform
from ..runtime.ports import free_port
from ..scheduler.jobs import catch_up
from .up import WithKafka

DAYS_SHOWN = 7
UPLOAD_SECONDS = 10


def demo(
    kafka: WithKafka = False,
    once: Annotated[bool, typer.Option("--once", help="Print the days and alerts, and exit.")] = False,
    minutes: Annotated[
        int | None, typer.Option(min=0, max=1440, help="How long to run: 60 in a terminal, else 2.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another gives other homes and routines.")] = 0,
) -> None:
    """Run the platform with simulated residents, in a data folder of its own. Nothing is delivered."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _demo_settings() as settings,
        running_platform(settings, kafka, ("gateway", "processor"), quiet=True) as platform,
    ):
        settings = platform.settings
        with platform.connect() as db:
            team_id = households.ensure_team(db, TEAM)
            residents, wearer = _live_history(db, settings, team_id, seed)
            for resident in residents:
                _print_resident(db, resident)
            _print_resident(db, wearer)
            if once:
                return
            link, stop = demo_link(db, settings, team_id), threading.Event()
            wearer.put_on_watch(db, settings, wall_clock, stop)
        _keep_running(
            platform, residents, link, (60 if sys.stdout.isatty() else 2) if minutes is None else minutes
        )
        stop.set()


@contextmanager
def _demo_settings() -> Iterator[Settings]:
    """None of the installation's servers or addresses: simulated people must never reach a real one."""
    real = read_settings()
    folder = private_folder(real, "demo")
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError("a demo is running already; stop it first") from None
    with lock:
        shutil.rmtree(folder / "data", ignore_errors=True)
        port = free_port(None if has_database(real) else real.port)  # watches may be uploading to it
        yield Settings(home=str(folder / "data"), cache=real.cache, port=port, watch_port=free_port())


def _live_history(
    db: Connection, settings: Settings, team_id: int, seed: int
) -> tuple[list[SimulatedResident], CareWatchWearer]:
    progress.print("Surveying simulated homes and training their models")
    residents = enrol_simulated(db, team_id, wall_clock, seed)
    wearer = enrol_care_watch_wearer(db, team_id, wall_clock, seed)
    progress.print(f"Sending {HISTORY_DAYS} days of scans through the gateway")
    for resident in residents:
        resident.send_until(settings, wall_clock())
    wearer.send_past(settings, wall_clock())
    wait_until_stored(db, settings)
    progress.print("Deriving stays, days and alerts")
    catch_up(db, wall_clock(), settings)
    return residents, wearer


def _keep_running(
    platform: Platform, residents: Sequence[SimulatedResident], link: str, minutes: int
) -> None:
    platform.add("scheduler", "scheduler")
    print(f"\nSign in to the portal at {link}\nIt runs for {minutes} minutes, or until Ctrl-C.", flush=True)
    end = wall_clock() + minutes * MINUTE
    with suppress(KeyboardInterrupt):
        while wall_clock() < end:
            for resident in residents:
                resident.send_until(platform.settings, wall_clock())
            time.sleep(UPLOAD_SECONDS)


def _print_resident(db: Connection, resident: SimulatedResident | CareWatchWearer) -> None:
    table = Table(
        "Date", "Seen", "Up at", "Room changes", "Night bathroom", "Flagged", box=None, pad_edge=False
    )
    table.columns[0].no_wrap = True
    for day in last_days(db, resident.id, DAYS_SHOWN):
        counts = (
            "-" if count is None else str(count) for count in (day.room_changes, day.night_bathroom_visits)
        )
        table.add_row(
            str(day.date), f"{day.coverage:.0%}", _local(day.rise_time, "%H:%M"), *counts, day.reason
        )
    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    console.print(f"\n{resident.name} {resident.story}.", style="bold")
    console.print(table)
    for alert in reversed(alerts.list_alerts(db, resident_id=resident.id)):
        raised = _local(to_datetime(alert.raised_at), "%Y-%m-%d %H:%M")
        urgency = f"{alert.urgency}, found late" if alert.found_late else alert.urgency
        console.print(f"Alert, {raised}, {alert.kind} ({urgency}): {alert.message}")


def _local(moment: datetime | None, form: str) -> str:
    return "-" if moment is None else moment.astimezone(ZoneInfo(TIMEZONE)).strftime(form)
