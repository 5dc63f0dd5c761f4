"""What each message of a batch adds: rows of scans, their live estimates, and its resident's next state."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

import psycopg
from msgspec.structs import replace
from prometheus_client import Counter

from hearthwatch.clock import SECOND, to_millis
from hearthwatch.errors import InputError
from hearthwatch.localization.method import FRESH_STATE, align, permille
from hearthwatch.messages import Scan, ScanMessage, clock_fault, encode, scans_of
from hearthwatch.model_history import HomeModel, ModelCache
from hearthwatch.scans import Scans
from hearthwatch.segmenting import segment
from hearthwatch.store import surveys
from hearthwatch.store.connection import Connection
from hearthwatch.store.packing import NO_ESTIMATE, pack_estimates, pack_scans
from hearthwatch.store.states import ResidentState, Sender
from hearthwatch.store.stays import StayRow, stay_rows
from hearthwatch.store.uploads import ROW_SPAN, SetAside, UploadRow

_INT32 = 2**31 - 1
_CLOCK_FAULTS = {
    "future": "scans from the future: the watch's clock is wrong",
    "before_pairing": "scans from before the watch was paired: its clock may be wrong",
}

MODEL_FAILURES = Counter("hearthwatch_model_failures", "Uploads kept without estimates, as a model failed.")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Batch:
    db: Connection
    models: ModelCache
    senders: dict[int, Sender]  # by watch
    seen: defaultdict[int, set[int]]  # the times that each watch has sent already
    now: int

    states: dict[int, ResidentState] = field(default_factory=dict)
    uploads: list[UploadRow] = field(default_factory=list)
    ended_stays: list[StayRow] = field(default_factory=list)
    late_scans: list[tuple[int, int]] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    stored: int = 0
    repeated: int = 0
    dropped: int = 0

    def add(self, message: ScanMessage, lane: int) -> None:
        received = min(to_millis(message.received), self.now)
        sender = self.senders.get(message.watch)
        if sender is None or sender.state.resident_id != message.resident:
            self._set_aside(message, received, "wrong_watch", "the watch is not this resident's")
            return
        if message.room is not None:
            self._add_survey(message, message.room, sender, received)
            return

        state = self.states[message.resident] = sender.state
        state.lane, state.heard_at = lane, received
        if message.sent is not None:
            state.clock_error_s = max(-_INT32, min((to_millis(message.sent) - received) // SECOND, _INT32))
        usable = self._usable(message, sender, received)
        times = sorted(usable)
        while times:
            count = bisect_left(times, times[0] + ROW_SPAN)
            self._add_row(message.watch, sender, received, times[:count], [usable[t] for t in times[:count]])
            del times[:count]

    def _usable(self, message: ScanMessage, sender: Sender, received: int) -> dict[int, Scan]:
        """By time, the scans that are neither repeats nor from a wrong clock."""
        seen, usable, faulty = self.seen[message.watch], {}, defaultdict(list)
        for scan in message.scans:
            time = to_millis(scan.time)
            if fault := clock_fault(time, received, sender.paired_at):
                faulty[fault].append(scan)
            elif time in seen:
                self.repeated += 1
            else:
                seen.add(time)
                usable[time] = scan
        for fault, scans in faulty.items():
            self._set_aside(replace(message, scans=scans), received, fault, _CLOCK_FAULTS[fault])
        return usable

    def _add_row(
        self, watch: int, sender: Sender, received: int, times: list[int], reported: list[Scan]
    ) -> None:
        state = sender.state
        scans, dropped = scans_of(reported)
        late = 0 if state.newest_at is None else bisect_right(times, state.newest_at)
        presence, probability = [0] * len(times), [NO_ESTIMATE] * len(times)
        if late:
            self.late_scans.append((state.resident_id, times[0]))
        if late < len(times):
            state.newest_at, state.behind_ms = times[-1], max(received - times[-1], 0)
            _note_status(state, reported[late:])
            try:
                first = late
                while sender.newest_model_id is not None and first < len(times):  # once for each model
                    home, replaced_at = self.models.in_force(self.db, sender.newest_model_id, times[first])
                    part = slice(
                        first, len(times) if replaced_at is None else bisect_left(times, replaced_at)
                    )
                    presence[part], probability[part] = self._estimate(sender, home, scans[part])
                    first = part.stop
            except psycopg.Error:
                raise
            except Exception:  # one broken home must stop nobody else, nor seem to be well itself
                if not state.radio_changed:
                    log.exception("the model of home %d failed", sender.home_id)
                MODEL_FAILURES.inc()
                state.presence = state.probability = state.since = state.model_id = None
                state.radio_changed = True
        packed = pack_scans(scans, reported), pack_estimates(times, presence, probability)
        self.uploads.append(UploadRow(received, times[0], state.resident_id, watch, *packed))
        self.stored += len(times)
        self.dropped += dropped

    def _estimate(self, sender: Sender, home: HomeModel, scans: Scans) -> tuple[list[int], list[int]]:
        """Each scan's presence and its probability in thousandths. Moves the resident's state on."""
        state = sender.state
        estimates, state.method_state = home.model.live(
            state.method_state if state.model_id == home.id else FRESH_STATE,
            align(scans, home.model.access_points),
        )
        presence, probability = home.presences[estimates.presence], permille(estimates.probability).tolist()
        lived = presence if sender.habit is None else sender.habit.applied(scans.times, presence)
        stays, state.cadence_ms, state.stay_state = segment(scans.times, lived, state.stay_state)
        *ended, (_, state.since, _, state.presence) = stay_rows(state.resident_id, stays)
        self.ended_stays += ended
        state.model_id = home.id
        state.probability = probability[-1] / 1000
        state.radio_changed = bool(estimates.radio_changed[-1])
        return presence.tolist(), probability

    def _add_survey(self, message: ScanMessage, room: str, sender: Sender, received: int) -> None:
        scans, dropped = scans_of(message.scans)
        try:
            with self.db.transaction():
                surveys.add_scans(self.db, sender.home_id, room, scans)
        except InputError as error:
            self._set_aside(message, received, "bad_survey", str(error))
        self.dropped += dropped

    def _set_aside(self, message: ScanMessage, received: int, reason: str, detail: str) -> None:
        self.set_aside.append(SetAside(received, message.resident, reason, detail, encode(message)))


def _note_status(state: ResidentState, scans: list[Scan]) -> None:
    """What the watch said last. One that has stopped saying, such as its replacement, says nothing."""
    state.battery = state.charging = None
    for scan in scans:
        if scan.battery is not None:
            state.battery = scan.battery
        if scan.charging is not None or scan.worn is not None:
            state.charging = scan.charging is True
