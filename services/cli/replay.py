"""`hearthwatch replay`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer
from msgspec.structs import replace

from hearthwatch.actions.teams import REPLAY_TEAM
from hearthwatch.clock import wall_clock
from hearthwatch.domain.presence import presence_names
from hearthwatch.domain.scans import Scans, Survey
from hearthwatch.errors import InputError
from hearthwatch.files.scans import join_scans, read_scans, read_survey
from hearthwatch.files.writing import write_estimates
from hearthwatch.localization import methods
from hearthwatch.pipeline.training import train_home_from
from hearthwatch.settings import Settings, read_settings
from hearthwatch.simulator import Watch, simulate_uploads
from hearthwatch.store.connection import Connection, allow_slow_transaction
from hearthwatch.store.people import households, watches
from hearthwatch.store.reports.resident_summaries import count_derived
from hearthwatch.store.scans import uploads

from ..feeding import SCANS_PER_UPLOAD, upload, wait_until_stored
from ..runtime.fetching import progress
from ..runtime.folders import private_folder
from ..runtime.platform import running_platform
from ..runtime.ports import free_port
from ..scheduler.jobs import catch_up
from .file_options import Columns, Order, hints_of
from .up import WithKafka


def replay(
    survey: Annotated[Path, typer.Argument(help="A CSV of scans with their rooms.")],
    scans: Annotated[Path, typer.Argument(help="The recording.")],
    kafka: WithKafka = False,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(methods.METHODS)}.")] = methods.DEFAULT,
    timezone: Annotated[str, typer.Option(help="The home's, and that of times without an offset.")] = "UTC",
    column: Columns = None,
    date_order: Order = None,
    keep: Annotated[
        bool, typer.Option("--keep", help=f"Use your installation, and stay in its team {REPLAY_TEAM}.")
    ] = False,
) -> None:
    """Send a recording through a gateway and a database of its own, run the jobs, and print its estimates."""
    hints = hints_of(column, date_order)
    labelled, recording = read_survey(survey, timezone, hints), join_scans(read_scans(scans, timezone, hints))
    recording = recording[np.argsort(recording.times, kind="stable")]
    if not len(recording):
        raise InputError(f"{scans} holds no scans")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _replay_settings(keep) as settings,
        running_platform(settings, kafka, ("gateway", "processor"), quiet=keep) as platform,
    ):
        settings = platform.settings
        with platform.connect() as db:
            resident, token = _enrol(db, labelled, recording, method, timezone)
            who = f" as resident {resident.id} of the team {REPLAY_TEAM}" if keep else ""
            progress.print(f"Sending {len(recording):,} scans{who}")
            bodies = simulate_uploads(recording, None, Watch(says_charging=False), SCANS_PER_UPLOAD)
            upload(settings, token, (body for _, body in bodies))
            wait_until_stored(db, settings)
            catch_up(db, wall_clock(), settings)
            _report(db, resident, len(recording))


@contextmanager
def _replay_settings(keep: bool) -> Iterator[Settings]:
    """The installation's own, or else those of a data folder that is deleted afterwards."""
    real = read_settings()
    if keep:
        yield replace(real, host="127.0.0.1", port=free_port())
    else:
        with TemporaryDirectory(dir=private_folder(real, "run")) as folder:
            yield Settings(home=folder, cache=real.cache, port=free_port())


def _enrol(
    db: Connection, survey: Survey, recording: Scans, method: str, timezone: str
) -> tuple[households.Resident, str]:
    with db.transaction():
        allow_slow_transaction(db)
        home_id = households.add_home(db, households.ensure_team(db, REPLAY_TEAM), "Replay", timezone)
        train_home_from(db, home_id, survey, wall_clock, method)
        resident_id = households.add_resident(db, home_id, "Replay", recorded=True)
        _, token = watches.pair_watch(db, resident_id, int(recording.times[0]))
    return households.resident(db, resident_id), token


def _report(db: Connection, resident: households.Resident, sent: int) -> None:
    stored = np.array(list(uploads.live_estimates(db, resident.id)), np.int64).reshape(-1, 3)
    names = presence_names([room.name for room in households.rooms(db, resident.home_id)])
    presence, permille = stored[:, 1:].astype(np.int16).T
    write_estimates(sys.stdout, stored[:, 0], names, presence, permille)
    stays, days, flagged = count_derived(db, resident.id)
    progress.print(f"Stored {len(stored):,} estimates, {stays:,} stays and {days} days ({flagged} flagged)")
    if len(stored) < sent:
        progress.print(
            f"{sent - len(stored):,} scans repeat a time or are from the future, and got no estimate"
        )
