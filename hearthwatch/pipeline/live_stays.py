"""A resident's new entries to their live stay: weigh them, score the scans, then carry the stay on."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.entries import Entries
from hearthwatch.domain.evidence import SCORED, TAKEN_OFF, VOUCHES, Evidence, weigh
from hearthwatch.domain.segmenting import segment_entries
from hearthwatch.domain.worn_watch import ABSENT_AFTER, Following, each_entry, follow, is_alone
from hearthwatch.pipeline.live_estimates import LiveEstimator
from hearthwatch.protocols.packing import pack_no_estimates
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans.states import ResidentState, Sender, was_revoked
from hearthwatch.store.scans.stays import StayRow

_NO_PRESENCES = np.empty(0, np.int16)


def advance(
    estimator: LiveEstimator, sender: Sender, row_at: int, entries: Entries
) -> tuple[bytes, list[StayRow]]:
    """Move the resident's state on by a row of `uploads`. Gives its estimates, and the stays that ended."""
    state, estimates = sender.state, b""
    if (counted := _counted(estimator.db, sender, entries)) is not None:
        estimates, entries = pack_no_estimates(row_at, entries.scans.times[~counted]), entries[counted]
        if not entries:
            return estimates, []

    evidence, scans = weigh(entries.status, state.evidence_state), entries.scans
    _remember(state, evidence)
    if evidence.scored < len(scans):
        scored = evidence.marks & SCORED != 0
        estimates, scans = estimates + pack_no_estimates(row_at, scans.times[~scored]), scans[scored]

    presence: NDArray[np.int16] | None
    if evidence.scored:
        found, presence = estimator.estimate(sender, row_at, scans)
        estimates += found
    else:  # a place is not carried on while the model is failing
        presence = None if state.radio_changed and state.model_id is None else _NO_PRESENCES
    if sender.newest_model_id is None and evidence.marks.item(-1) & (VOUCHES | TAKEN_OFF) == VOUCHES:
        # It is being worn, and before the survey no room can take the place of `off_wrist`.
        state.presence, state.since, state.stay_state = None, None, b""
        return estimates, []
    if presence is None:
        return estimates, []

    table, state.cadence_ms, state.stay_state = segment_entries(
        entries.scans.times, evidence.marks, presence, sender.habit, state.stay_state
    )
    stays = table.tolist()
    if stays:
        state.since, _, state.presence, _ = stays.pop()
    return estimates, [(state.resident_id, start, end, where) for start, end, where, _ in stays]


def _counted(db: Connection, sender: Sender, entries: Entries) -> NDArray[np.bool_] | None:
    """Which entries are of the worn watch and not late, unless all are. Late ones are left to settling."""
    state, times = sender.state, entries.scans.times
    following, located_at = Following(state.followed_watch_id, state.rivals_state), state.located_at or 0
    if is_alone(following, sender.watch_id):
        state.followed_watch_id = sender.watch_id
        return None if times.item(0) > located_at else times > located_at
    counted = times > located_at - ABSENT_AFTER  # an old backlog does not show which is worn now
    counted[counted.copy()], following = follow(
        following, each_entry(entries[counted]), partial(was_revoked, db)
    )
    state.followed_watch_id, state.rivals_state = following
    return counted & (times > located_at)


def _remember(state: ResidentState, evidence: Evidence) -> None:
    state.evidence_state, state.stuck_since = evidence.state, evidence.stuck_since
    if evidence.vouched_at is not None:
        state.newest_at = max(evidence.vouched_at, state.newest_at or evidence.vouched_at)
    state.located_at = evidence.located_at or state.located_at
    state.stepped_at = evidence.stepped_at or state.stepped_at
    # A watch whose scans have stopped saying, such as a replacement, says nothing.
    if evidence.battery is not None or evidence.scored:
        state.battery = evidence.battery
    state.charging = evidence.charging
