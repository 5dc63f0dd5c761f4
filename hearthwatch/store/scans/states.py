"""What the pipeline knows of each resident, guarded by a version."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import time
from operator import attrgetter
from typing import NamedTuple

from hearthwatch.domain.segmenting import ChargingHabit
from hearthwatch.store.connection import Connection, columns


class StaleStateError(Exception):
    """Another worker wrote a resident's state since this one read it, or the resident was erased."""


@dataclass(slots=True)
class ResidentState:
    """A row of `resident_states`, whose comments explain it, as a batch changes it."""

    resident_id: int
    version: int
    lane: int
    newest_at: int | None
    cadence_ms: int | None
    battery: float | None
    charging: bool | None
    clock_error_s: int | None
    presence: int | None
    probability: float | None
    since: int | None
    radio_changed: bool
    model_id: int | None
    method_state: bytes
    stay_state: bytes
    heard_at: int | None
    behind_ms: int | None
    catching_up: bool
    window_state: bytes


class Sender(NamedTuple):
    """A watch, and what the pipeline needs to know of its resident."""

    paired_at: int
    home_id: int
    newest_model_id: int | None
    habit: ChargingHabit | None
    state: ResidentState  # shared by the resident's watches


def charging_habit(room: int | None, start: time, end: time, timezone: str) -> ChargingHabit | None:
    """From a resident's three `charging_…` columns and their home's time zone."""
    return None if room is None else ChargingHabit(room, start, end, timezone)


def senders(db: Connection, watch_ids: Collection[int]) -> dict[int, Sender]:
    rows = db.execute(
        """SELECT w.id, to_millis(paired_at), home_id, h.model_id,
                  charging_room, charging_from, charging_until, timezone,
                  s.resident_id, version, lane, to_millis(newest_at), cadence_ms, battery, charging,
                  clock_error_s, presence, probability, to_millis(since), radio_changed, s.model_id,
                  method_state, stay_state, to_millis(heard_at), behind_ms, catching_up, window_state
           FROM watches w
           JOIN residents r ON r.id = w.resident_id
           JOIN resident_states s ON s.resident_id = r.id
           JOIN homes h ON h.id = r.home_id
           WHERE w.id = ANY(%b::integer[])""",
        (list(watch_ids),),
        binary=True,
    ).fetchall()
    states = {row[8]: ResidentState(*row[8:]) for row in rows}
    return {row[0]: Sender(row[1], row[2], row[3], charging_habit(*row[4:8]), states[row[8]]) for row in rows}


def save(db: Connection, states: Collection[ResidentState]) -> None:
    """Write the states as their next versions, unless any has changed since it was read."""
    if not states:
        return
    updated = db.execute(
        """UPDATE resident_states s
           SET version = n.version + 1, lane = n.lane, newest_at = from_millis(n.newest_at),
               cadence_ms = n.cadence_ms, battery = n.battery, charging = n.charging,
               clock_error_s = n.clock_error_s, presence = n.presence, probability = n.probability,
               since = from_millis(n.since), radio_changed = n.radio_changed, model_id = n.model_id,
               window_state = n.window_state, method_state = n.method_state, stay_state = n.stay_state,
               heard_at = from_millis(n.heard_at), behind_ms = n.behind_ms, catching_up = n.catching_up
           FROM unnest(
               %b::int4[], %b::int8[], %b::int2[], %b::int8[], %b::int4[], %b::float4[], %b::bool[],
               %b::int4[], %b::int2[], %b::float4[], %b::int8[], %b::bool[], %b::int4[],
               %b::bytea[], %b::bytea[], %b::int8[], %b::int8[], %b::bool[], %b::bytea[]
           ) AS n (
               resident_id, version, lane, newest_at, cadence_ms, battery, charging, clock_error_s,
               presence, probability, since, radio_changed, model_id, method_state, stay_state,
               heard_at, behind_ms, catching_up, window_state
           )
           WHERE s.resident_id = n.resident_id AND s.version = n.version""",
        columns(map(attrgetter(*(field.name for field in fields(ResidentState))), states)),
    )
    if updated.rowcount != len(states):
        raise StaleStateError
