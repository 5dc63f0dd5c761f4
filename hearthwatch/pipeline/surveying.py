"""Which of a watch's scans are of a room that is being surveyed.

A run is one watch's time in one room: begun on the survey page, or by a FIND3 scanner that names the room.
People forget to end one. So it ends by itself, and its scans are then checked for where the watch left.
"""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE
from hearthwatch.domain.entries import CHARGING, HEARD, NO_SCAN, YES, Entries
from hearthwatch.localization.straying import scans_in_room
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.scans import survey_runs, surveys
from hearthwatch.store.scans.states import Sender
from hearthwatch.store.scans.survey_runs import SurveyRun

NAMED_RUN_LENGTH = 30 * MINUTE  # Android allows an app 60 scans in this time
NAMED_RUN_PAUSE = 35 * MINUTE  # after a longer silence, naming the same room begins a new run


def is_for_survey(entries: Entries) -> NDArray[np.bool_]:
    """A watch that is charging lies where its charger is."""
    return np.asarray((entries.status[:, HEARD] != NO_SCAN) & (entries.status[:, CHARGING] != YES))


def may_be_surveying(sender: Sender, first: int) -> bool:
    """Whether entries from that time on may be of a guided run, or the first to come after one."""
    until = sender.surveyed_until
    return until is not None and min(first, sender.state.last_entry_at or 0) < until


def take_guided(db: Connection, sender: Sender, entries: Entries, clock_error: int) -> NDArray[np.bool_]:
    """Add the scans of guided runs to the survey, and say which they are. Runs go by the server's clock."""
    times, taken = entries.scans.times - clock_error, np.zeros(len(entries), np.bool_)
    for run in survey_runs.guided_runs(db, sender.watch_id, since=times.item(0)):
        if (during := is_for_survey(entries) & (times >= run.start) & (times < run.end)).any():
            if not run.checked:
                surveys.add_scans(db, sender.home_id, run.room, entries.scans[during])
            taken |= during
        if times.item(-1) >= run.end and not run.stopped and not run.checked:
            check_forgotten(db, sender.home_id, run, times.item(-1))
    return taken


def take_named(db: Connection, sender: Sender, entries: Entries, room: str) -> NDArray[np.bool_]:
    """Add the scans for which a scanner named the room, unless it has gone on naming it for too long."""
    times, number = entries.scans.times, households.ensure_room(db, sender.home_id, room)
    first, last = times.item(0), times.item(-1)
    run = survey_runs.last_named_run(db, sender.watch_id)
    if (
        run is None
        or run.room_number != number
        or first - run.named_until > NAMED_RUN_PAUSE
        or run.named_until < (sender.state.last_entry_at or 0) < first  # the name was cleared in between
    ):
        run = survey_runs.begin_named_run(db, sender.watch_id, number, first, first + NAMED_RUN_LENGTH)
    survey_runs.note_named(db, run.id, last)
    taken = is_for_survey(entries) & (times < run.end) & (not run.checked)
    if taken.any():
        surveys.add_scans(db, sender.home_id, room, entries.scans[taken])
    if last >= run.end and not run.checked:
        check_forgotten(db, sender.home_id, run, last)
    return taken


def check_forgotten(db: Connection, home_id: int, run: SurveyRun, now: int) -> None:
    """Take out of the survey those scans of a run that nobody ended which came after the watch had left."""
    survey_runs.mark_checked(db, run.id)
    if surveys.scan_counts(db, home_id).get(run.room_number):
        survey = surveys.read_survey(db, home_id)
        times = survey.scans.times
        rows = np.flatnonzero(
            (survey.labels == survey.rooms.index(run.room)) & (times >= run.start) & (times < run.end)
        )
        if (kept := scans_in_room(survey, rows)) < len(rows):
            survey_runs.retire_from(db, home_id, run, int(times[rows[kept]]), now)
