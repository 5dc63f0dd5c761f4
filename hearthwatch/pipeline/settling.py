"""Stored scans to settled stays. The result depends on the scans and the models, never on when this ran."""

import logging
from collections.abc import Sequence
from itertools import islice

import msgspec
import numpy as np
import psycopg
from prometheus_client import Counter

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.domain.scans import Scans
from hearthwatch.domain.segmenting import cadences_at, segment
from hearthwatch.localization.method import FRESH_STATE, SETTLING_BLOCK, align, join, settled_until
from hearthwatch.localization.stages import StageStates, estimate_settled
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.store.connection import Connection, allow_slow_transaction, join_by_key
from hearthwatch.store.scans import settlings, uploads
from hearthwatch.store.scans.settlings import Settled, SettledStay, Unsettled
from hearthwatch.store.scans.stays import stay_rows
from hearthwatch.store.scans.uploads import Period

RESIDENTS_PER_TRANSACTION = 100
SHORTEST_REST = MINUTE  # between two runs for one resident
REST_PER_RESIDENT = 6  # milliseconds: each run reads ten minutes again, so 100,000 residents wait ten minutes

SETTLED = Counter("hearthwatch_residents_settled", "Runs of settling, each for one resident.")
FAILURES = Counter("hearthwatch_settling_failures", "Runs of settling that failed for one resident.")

log = logging.getLogger(__name__)


class Progress(msgspec.Struct, frozen=True, array_like=True, tag=1):
    """All that settling carries over a point in time. The tag is the version of this stored form."""

    model_id: int | None = None
    method_state: bytes = FRESH_STATE
    stay_state: bytes = b""
    window_state: bytes = FRESH_STATE


def settle_due(db: Connection, models: ModelCache, now: int, hurry: bool = False) -> int:
    """Settle the residents whose turn has come, and count them.

    A long history is settled a day a turn. In a hurry nobody waits for a turn, and all is settled on return.
    """
    rest = None if hurry else max(SHORTEST_REST, REST_PER_RESIDENT * settlings.count_residents(db))
    due = settlings.due_residents(db, now, rest)
    waiting = iter(due)
    while batch := list(islice(waiting, RESIDENTS_PER_TRANSACTION)):
        while batch:
            unfinished = _settle_batch(db, models, batch, now, hurry)
            batch = unfinished if hurry else []
    return len(due)


def _settle_batch(db: Connection, models: ModelCache, ids: list[int], now: int, wait: bool) -> list[int]:
    """Settle up to a day for each resident, and give those who have more."""
    with db.transaction():
        join_by_key(db)
        allow_slow_transaction(db)
        residents = settlings.claim(db, ids, wait=wait)
        models.fetch(db, (resident.newest_model_id for resident in residents))
        periods = [_next_period(resident) for resident in residents]
        stored = uploads.scans_around(db, periods)
        results: list[Settled] = []
        rows: list[SettledStay] = []
        for resident, period in zip(residents, periods, strict=True):
            try:
                result, found = _settle(db, models, resident, period, stored[resident.resident_id])
            except psycopg.Error:
                raise
            except Exception:
                log.exception("could not settle resident %d", resident.resident_id)
                FAILURES.inc()
                settlings.postpone(db, resident.resident_id, now)
            else:
                results.append(result)
                rows.extend(found)
        settlings.save(db, results, rows, now)
    SETTLED.inc(len(results))
    return [result.resident_id for result in results if result.version is None]


def _next_period(resident: Unsettled) -> Period:
    """From where settling stands to one block past the end of that UTC day, or to the newest scan."""
    first = resident.newest_at if resident.next_at is None else resident.next_at
    start = first // SETTLING_BLOCK * SETTLING_BLOCK - SETTLING_BLOCK
    if resident.settled_until is not None:
        start = max(start, resident.settled_until)
    end = min((start // DAY + 1) * DAY + SETTLING_BLOCK, resident.newest_at + 1)
    return Period(resident.resident_id, start, end)


def _settle(
    db: Connection, models: ModelCache, resident: Unsettled, period: Period, rows: Sequence[tuple[int, Scans]]
) -> tuple[Settled, list[SettledStay]]:
    finished = period.end > resident.newest_at
    until = max(period.start, settled_until(min(period.end, resident.newest_at)))
    before = msgspec.msgpack.decode(resident.progress, type=Progress) if resident.progress else Progress()
    model_id, states = before.model_id, StageStates(before.window_state, before.method_state)
    times, presence = np.empty(0, np.int64), np.empty(0, np.int16)

    # At one instant, the older watch comes first.
    parts = [scans for _, scans in sorted(rows, key=lambda row: row[0])]
    start = period.start
    while parts and start < period.end:  # once for each model that was in force
        home, replaced_at = models.in_force(db, resident.newest_model_id, start)
        end = min(period.end, replaced_at or period.end)
        readings = join([align(scans, home.model.access_points) for scans in parts])
        order = np.argsort(readings.times, kind="stable")
        readings = readings[order[slice(*np.searchsorted(readings.times[order], (start, end)))]]
        if len(readings):
            final = int(np.searchsorted(readings.times, until))
            own = states if home.id == model_id else StageStates()
            estimates, after = estimate_settled(home.model, own, readings, final)
            if final:
                model_id, states = home.id, after
            times = np.concatenate((times, readings.times))
            presence = np.concatenate((presence, home.presences[estimates.presence]))
        start = end

    if resident.habit is not None:
        presence = resident.habit.applied(times, presence)
    final = int(np.searchsorted(times, until))
    stay_state = segment(times[:final], presence[:final], before.stay_state).state
    progress = msgspec.msgpack.encode(Progress(model_id, states.method, stay_state, states.window))
    # The stay that was open may now reach across the time before this period.
    changed_from = min(
        [period.start, *segment(times[:0], presence[:0], before.stay_state).stays.end.tolist()]
    )
    result = Settled(
        resident.resident_id, resident.version if finished else None, changed_from, until, progress
    )
    found = segment(times, presence, before.stay_state).stays
    cadences = cadences_at(found.start, times, before.stay_state)
    each = zip(stay_rows(resident.resident_id, found), cadences, strict=True)
    return result, [(*row, cadence) for row, cadence in each]
