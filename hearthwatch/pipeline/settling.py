"""Stored scans to settled stays. The result depends on the scans and the models, never on when this ran."""

from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np
from numpy.typing import NDArray
from prometheus_client import Counter

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.domain.entries import STATUS_COLUMNS, TIME, WATCH, Entries
from hearthwatch.domain.evidence import SCORED, weigh
from hearthwatch.domain.segmenting import Segmented, segment_entries
from hearthwatch.domain.worn_watch import Following, each_entry, follow, is_alone
from hearthwatch.liveness import note_progress
from hearthwatch.localization.method import FRESH_STATE, SETTLING_BLOCK, align, join, settled_until
from hearthwatch.localization.stages import StageStates, estimate_settled
from hearthwatch.pipeline.fault_isolation import JobOutcome, work_through
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.store.alerts import checks, job_failures
from hearthwatch.store.connection import Connection, allow_slow_transaction, join_by_key
from hearthwatch.store.reports import days
from hearthwatch.store.scans import settlings, uploads
from hearthwatch.store.scans.settlings import Settled, SettledStay, Unsettled
from hearthwatch.store.scans.states import was_revoked
from hearthwatch.store.scans.uploads import Period

RESIDENTS_PER_TRANSACTION = 100
SHORTEST_TURN = MINUTE  # between two runs for one resident
REST_PER_RESIDENT = 6  # milliseconds: each run reads ten minutes again, so 100,000 residents wait ten minutes

SETTLED = Counter("hearthwatch_residents_settled", "Runs of settling, each for one resident.")
FAILURES = Counter("hearthwatch_settling_failures", "Runs of settling that failed for one resident.")


class Progress(msgspec.Struct, frozen=True, array_like=True, tag=1):
    """All that settling carries over a point in time. The tag is the version of this stored form."""

    model_id: int | None = None
    method_state: bytes = FRESH_STATE
    stay_state: bytes = b""
    window_state: bytes = FRESH_STATE
    evidence_state: bytes = b""
    healing_state: bytes = FRESH_STATE
    following: Following = Following()


def settle_due(db: Connection, models: ModelCache, now: int, hurry: bool = False) -> JobOutcome:
    """Settle the residents whose turn has come.

    A long history is settled a day a turn. In a hurry nobody waits for a turn, and all is settled on return.
    """
    if hurry:
        mend_late(db, models, now)
    rest = None if hurry else max(SHORTEST_TURN, REST_PER_RESIDENT * settlings.count_residents(db))
    due, failed = settlings.due_residents(db, now, rest), []
    for first in range(0, len(due), RESIDENTS_PER_TRANSACTION):
        batch = due[first : first + RESIDENTS_PER_TRANSACTION]
        failed += work_through(db, lambda ids: _settle_batch(db, models, ids, now, hurry), batch)
    settlings.postpone(db, failed, now)
    FAILURES.inc(len(failed))
    return JobOutcome.of(due, failed)


def mend_late(db: Connection, models: ModelCache, now: int) -> JobOutcome:
    """Settle again, at once, whatever late scans have changed, and have the rules look at it afresh.

    Each resident is mended in one transaction, so that nobody sees a timeline that is half rewritten.
    """

    def mend(ids: Sequence[int]) -> None:
        changes = settlings.wind_back(db, ids)
        _settle_batch(db, models, ids, now, hurry=True)
        checks.ask_for_checks(db, changes)
        days.mark_night_judged(db, ids, False)

    failing = job_failures.failed_since(db, "mend", now - SHORTEST_TURN)
    late = [resident_id for resident_id in settlings.with_late_scans(db) if resident_id not in failing]
    return JobOutcome.of(late, [failed for one in late for failed in work_through(db, mend, [one])])


def _settle_batch(db: Connection, models: ModelCache, ids: Sequence[int], now: int, hurry: bool) -> None:
    """In a transaction, settle a day for each resident; or, in a hurry, all that they have."""
    join_by_key(db)
    allow_slow_transaction(db)
    while ids:
        residents = settlings.claim(db, ids, wait=hurry)
        models.fetch(db, (resident.newest_model_id for resident in residents))
        periods = [_next_period(resident) for resident in residents]
        stored = uploads.scans_around(db, periods)
        done = [
            _settle(db, models, resident, period, stored[resident.resident_id])
            for resident, period in zip(residents, periods, strict=True)
        ]
        settlings.save(db, [result for result, _ in done], [row for _, rows in done for row in rows], now)
        SETTLED.inc(len(done))
        ids = [result.resident_id for result, _ in done if hurry and result.version is None]


def _next_period(resident: Unsettled) -> Period:
    """From where settling stands to one block past the end of that UTC day, or to the newest scan."""
    first = resident.newest_at if resident.next_at is None else resident.next_at
    start = first // SETTLING_BLOCK * SETTLING_BLOCK - SETTLING_BLOCK
    if resident.settled_until is not None:
        start = max(start, resident.settled_until)
    end = min((start // DAY + 1) * DAY + SETTLING_BLOCK, resident.newest_at + 1)
    return Period(resident.resident_id, start, end)


def _settle(
    db: Connection,
    models: ModelCache,
    resident: Unsettled,
    period: Period,
    rows: Sequence[tuple[int, Entries]],
) -> tuple[Settled, list[SettledStay]]:
    note_progress()  # a slow machine may take minutes over a batch
    finished = period.end > resident.newest_at
    until = max(period.start, settled_until(min(period.end, resident.newest_at)))
    before = msgspec.msgpack.decode(resident.progress, type=Progress) if resident.progress else Progress()

    # At one instant, the older watch comes first.
    parts = [entries for _, entries in sorted(rows, key=lambda row: row[0])]
    status = np.concatenate([np.empty((0, STATUS_COLUMNS), np.int64), *(part.status for part in parts)])
    order = np.argsort(status[:, TIME], kind="stable")
    order = order[slice(*np.searchsorted(status[order, TIME], (period.start, period.end)))]
    order, following = _of_worn_watch(db, parts, order, status[order], until, before.following)
    status, times = status[order], status[order, TIME]
    final = int(np.searchsorted(times, until))  # progress is saved after so many entries

    marks, early = weigh(status, before.evidence_state).marks, weigh(status[:final], before.evidence_state)
    scored = marks & SCORED != 0
    presence, model_id, states = _presences(
        db, models, resident, parts, order[scored], times[scored], until, before
    )

    def stays_of(count: int) -> Segmented:
        return segment_entries(times[:count], marks[:count], presence, resident.habit, before.stay_state)

    progress = msgspec.msgpack.encode(
        Progress(
            model_id,
            states.method,
            stays_of(final).state,
            states.window,
            early.state,
            states.healing,
            following,
        )
    )
    # The stay that was open may now reach across the time before this period.
    changed_from = min([period.start, *stays_of(0).stays.end.tolist()])
    result = Settled(
        resident.resident_id, resident.version if finished else None, changed_from, until, progress
    )
    return result, [
        (resident.resident_id, start, end, where, cadence or None)
        for start, end, where, cadence in stays_of(len(times)).table.tolist()
    ]


def _of_worn_watch(
    db: Connection,
    parts: Sequence[Entries],
    rows: NDArray[np.intp],
    status: NDArray[np.int64],
    until: int,
    before: Following,
) -> tuple[NDArray[np.intp], Following]:
    """Those `rows` of the parts, end to end, whose watch was being worn, and how that stood at `until`."""
    final, watches = int(np.searchsorted(status[:, TIME], until)), set(status[:, WATCH].tolist())
    if not watches or (len(watches) == 1 and is_alone(before, *watches)):
        return rows, Following(*watches) if final else before
    entries, is_retired = [entry for part in parts for entry in each_entry(part)], partial(was_revoked, db)
    early, following = follow(before, (entries[row] for row in rows[:final]), is_retired)
    late, _ = follow(following, (entries[row] for row in rows[final:]), is_retired)
    return rows[np.array(early + late)], following


def _presences(
    db: Connection,
    models: ModelCache,
    resident: Unsettled,
    parts: Sequence[Entries],
    rows: NDArray[np.intp],
    times: NDArray[np.int64],
    until: int,
    before: Progress,
) -> tuple[NDArray[np.int16], int | None, StageStates]:
    """The presence of those `rows` of the parts, end to end, and the model and its states at `until`."""
    model_id, states = (
        before.model_id,
        StageStates(before.healing_state, before.window_state, before.method_state),
    )
    presence, start = np.empty(len(rows), np.int16), 0
    while start < len(rows):  # once for each model that was in force
        home, replaced_at = models.in_force(db, resident.newest_model_id, int(times[start]))
        end = len(rows) if replaced_at is None else int(np.searchsorted(times, replaced_at))
        readings = join([align(part.scans, home.model.access_points) for part in parts])[rows[start:end]]
        final = int(np.searchsorted(readings.times, until))
        own = states if home.id == model_id else StageStates()
        estimates, after = estimate_settled(home.model, own, readings, final)
        if final:
            model_id, states = home.id, after
        presence[start:end], start = home.presences[estimates.presence], end
    return presence, model_id, states
