"""A round of live checks: every resident's newest state through the rules, and what changed to alerts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from zoneinfo import ZoneInfo

import msgspec
import numpy as np

from hearthwatch.alerts import lifecycle, pauses, watchdog
from hearthwatch.alerts.fault_isolation import JobOutcome, work_through
from hearthwatch.domain.alert_kinds import AlertKind
from hearthwatch.rhythm.records import (
    ENDED,
    FACTS,
    GENERAL_PROFILE,
    NEW_STATE,
    PROFILE,
    STATE,
    TUNING,
    Records,
    readable,
)
from hearthwatch.rules import live
from hearthwatch.rules.events import Change
from hearthwatch.rules.tuning import Tuning
from hearthwatch.store.alerts import alerts, rules
from hearthwatch.store.alerts.alerts import Episode
from hearthwatch.store.alerts.rules import PACKED_FACTS, PACKED_STAY, Household, Watched
from hearthwatch.store.connection import Connection
from hearthwatch.text.live_alerts import describe

RESIDENTS_PER_TRANSACTION = 5000

UNCHECKED = "unchecked"  # the kind of alert that says that the rules or the model have failed
UNCHECKED_MESSAGE = "A fault keeps Hearthwatch from checking this person. Check on them another way."
STILL_SENDING = "The watch was still sending, but no scan with a usable time: check its clock."


def compile_rules() -> None:
    """Their first run on a machine can take longer than a transaction may stay idle."""
    live.check(*(np.empty(0, dtype) for dtype in (FACTS, PROFILE, TUNING, STATE, ENDED)))


def check_everyone(db: Connection, now: int) -> JobOutcome:
    pauses.resume_due(db, now)
    watchdog.look_for_hush(db)
    everyone = rules.resident_ids(db)
    failed = []
    for first in range(0, len(everyone), RESIDENTS_PER_TRANSACTION):
        batch = everyone[first : first + RESIDENTS_PER_TRANSACTION]
        failed += work_through(db, lambda ids: _check(db, ids, now), batch)
    if len(failed) < len(everyone):  # otherwise the job has failed, which is the watchdog's to say
        _report_unchecked(db, {*failed, *rules.with_failed_model(db)}, now)
    return JobOutcome(len(everyone) - len(failed), failed)


def _report_unchecked(db: Connection, failed: set[int], now: int) -> None:
    def report(resident_ids: Sequence[int]) -> None:
        for resident_id in resident_ids:
            lifecycle.raise_alert(db, resident_id, UNCHECKED, "urgent", UNCHECKED_MESSAGE, now, now)

    reported = alerts.holding(db, UNCHECKED)
    if new := sorted(failed - reported.keys()):
        work_through(db, report, new)
    for resident_id in reported.keys() - failed:
        lifecycle.end(db, reported[resident_id], now, now)


def _check(db: Connection, resident_ids: Sequence[int], now: int) -> None:
    taken = rules.take_watched(db, resident_ids[0], resident_ids[-1], watchdog.HUSH_LONGEST)
    watched = [one for one in taken if not one.paused]
    facts, ended = _facts_and_stays(watched)
    profiles = _array([readable(one.profile, GENERAL_PROFILE) for one in watched], PROFILE)
    tunings = _array([_tuning_record(one.tuning) for one in watched], TUNING)
    before = _array([readable(one.state, NEW_STATE) for one in watched], STATE)
    states = before.copy()

    changes: defaultdict[int, list[Change]] = defaultdict(list)
    for change in live.check(facts, profiles, tunings, states, ended):
        changes[watched[change.row].resident_id].append(change)

    episodes = alerts.episodes_of(db, changes)
    stored = {one.resident_id: one.tuning for one in watched}
    for resident_id, household in rules.households(db, changes).items():
        tuning = _tuning(stored[resident_id])
        _apply(db, resident_id, household, tuning, changes[resident_id], episodes[resident_id], now)
    raw = np.dtype((np.void, STATE.itemsize))
    changed = np.flatnonzero(states.view(raw) != before.view(raw))
    rules.save_states(db, [(watched[row].resident_id, states[row].tobytes()) for row in changed.tolist()])


def _facts_and_stays(watched: Sequence[Watched]) -> tuple[Records, Records]:
    facts = _widen(_array([one.facts for one in watched], PACKED_FACTS), FACTS)
    ended = _widen(_array([one.ended or b"" for one in watched], PACKED_STAY), ENDED)
    counts = [len(one.ended or b"") // PACKED_STAY.itemsize for one in watched]
    ended["row"] = np.repeat(np.arange(len(watched)), counts)
    return facts, ended


def _array(rows: Sequence[bytes], dtype: np.dtype[np.void]) -> Records:
    return np.frombuffer(bytearray().join(rows), dtype)


def _widen(packed: Records, dtype: np.dtype[np.void]) -> Records:
    wide = np.zeros(len(packed), dtype)
    for name in packed.dtype.names or ():
        wide[name] = packed[name]
    return wide


def _tuning(stored: str | None) -> Tuning:
    return msgspec.json.decode(stored or "{}", type=Tuning)


@lru_cache(maxsize=4096)
def _tuning_record(stored: str | None) -> bytes:
    return _tuning(stored).record()


def _message(change: Change, household: Household, tuning: Tuning) -> str:
    message = describe(change, household.rooms, ZoneInfo(household.timezone), tuning)
    unusable = change.kind is AlertKind.SILENCE and household.still_sending and not change.late
    return f"{message} {STILL_SENDING}" if unusable else message


def _apply(
    db: Connection,
    resident_id: int,
    household: Household,
    tuning: Tuning,
    changes: Sequence[Change],
    episodes: Sequence[Episode],
    now: int,
) -> None:
    """Turn one resident's changes into alerts. Only the last beginning of a kind can still hold."""
    holding = {episode.kind: episode.alert_id for episode in episodes}
    for index, change in enumerate(changes):
        at = change.time if household.recorded else now
        if change.kind in holding:  # it has ended; or another takes its place, as after a pause
            lifecycle.end(db, holding.pop(change.kind), change.time, at)
        if change.began:
            ends = (later.time for later in changes[index:] if later.kind == change.kind and not later.began)
            lifecycle.raise_alert(
                db,
                resident_id,
                change.kind,
                "urgent" if change.urgent else "digest",
                _message(change, household, tuning),
                change.time,
                at,
                raised_at=change.time if change.late else None,
                ended_at=next(ends, None),
            )
