"""What the pipeline knows of each resident, guarded by a version."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import time
from operator import attrgetter
from typing import Annotated, NamedTuple, get_args

import msgspec

from hearthwatch.domain.segmenting import ChargingHabit
from hearthwatch.store.bytea_arrays import ByteaArray
from hearthwatch.store.connection import Connection, columns

# How old the newest scan of `s` was when it was received: from our clock to that of a slow watch.
BEHIND = "coalesce(s.behind_ms, 0) * interval '1 millisecond'"


class StaleStateError(Exception):
    """Another worker wrote a resident's state since this one read it, or the resident was erased."""


# A field's type says how its column is sent to the database.
Int2 = Annotated[int | None, "int2"]
Int4 = Annotated[int | None, "int4"]
Int8 = Annotated[int | None, "int8"]
Time = Annotated[int | None, "time"]  # milliseconds since 1970 here, and a timestamptz there
Real = Annotated[float | None, "float4"]
Flag = Annotated[bool | None, "bool"]
Blob = Annotated[bytes, "bytea"]


@dataclass(slots=True)
class ResidentState:
    """A row of `resident_states`, whose comments explain it, as a batch changes it."""

    resident_id: Annotated[int, "int4"]
    version: Annotated[int, "int8"]
    lane: Int2
    heard_at: Time
    last_entry_at: Time
    newest_at: Time
    located_at: Time
    stepped_at: Time
    stuck_since: Time
    behind_ms: Int8
    late_by_ms: Int8
    behind_since: Time
    catching_up: Flag
    clock_error_s: Int4
    cadence_ms: Int4
    battery: Real
    charging: Flag
    presence: Int2
    probability: Real
    since: Time
    radio_changed: Flag
    model_id: Int4
    followed_watch_id: Int4
    rivals_state: Blob
    evidence_state: Blob
    healing_state: Blob
    window_state: Blob
    method_state: Blob
    stay_state: Blob


_TYPES = {name: get_args(hint)[1] for name, hint in ResidentState.__annotations__.items()}
_READ = ", ".join(f"to_millis(s.{name})" if kind == "time" else f"s.{name}" for name, kind in _TYPES.items())
_ARRAYS = ", ".join(
    "%b::bytea[]" if kind == "bytea" else f"%t::{kind.replace('time', 'int8')}[]" for kind in _TYPES.values()
)
_WRITTEN = ", ".join(
    f"{name} = from_millis(n.{name})" if kind == "time" else f"{name} = n.{name}"
    for name, kind in _TYPES.items()
    if name not in ("resident_id", "version")
)


class ClockCorrection(NamedTuple):
    """What corrects a watch whose clock is or was wrong."""

    offsets: list[int]  # milliseconds added to its times: now, and then under its earlier clocks
    changed_at: int


@dataclass(slots=True)
class Sender:
    """A watch, and what the pipeline needs to know of its resident."""

    watch_id: int
    paired_at: int
    home_id: int
    newest_model_id: int | None
    surveyed_until: int | None  # the end of its latest guided survey
    clock: ClockCorrection | None
    habit: ChargingHabit | None
    state: ResidentState  # shared by the resident's watches


def charging_habit(room: int | None, start: time, end: time, timezone: str) -> ChargingHabit | None:
    """From a resident's three `charging_…` columns and their home's time zone."""
    return None if room is None else ChargingHabit(room, start, end, timezone)


def senders(db: Connection, watch_ids: Collection[int]) -> dict[int, Sender]:
    rows = db.execute(
        f"""SELECT w.id, to_millis(paired_at), home_id, h.model_id, to_millis(survey_until),
                  clock_offsets, to_millis(clock_changed_at),
                  charging_room, charging_from, charging_until, timezone, {_READ}
           FROM watches w
           JOIN residents r ON r.id = w.resident_id
           JOIN resident_states s ON s.resident_id = r.id
           JOIN homes h ON h.id = r.home_id
           WHERE w.id = ANY(%b::integer[])""",
        (list(watch_ids),),
        binary=True,
    ).fetchall()
    states, found = {row[11]: ResidentState(*row[11:]) for row in rows}, {}
    for row in rows:
        watch_id, paired_at, home_id, model_id, surveyed_until, offsets, changed_at = row[:7]
        clock, habit = offsets and ClockCorrection(offsets, changed_at), charging_habit(*row[7:11])
        found[watch_id] = Sender(
            watch_id, paired_at, home_id, model_id, surveyed_until, clock, habit, states[row[11]]
        )
    return found


def save_clock(db: Connection, watch_id: int, clock: ClockCorrection) -> None:
    query = (
        "UPDATE watches SET clock_offsets = %s::bigint[], clock_changed_at = from_millis(%s) WHERE id = %s"
    )
    db.execute(query, (*clock, watch_id))


def radios_of_home(db: Connection, home_id: int) -> list[tuple[bool, bytes]]:
    """`radio_changed` and `healing_state` of each resident whom the home's present model has located."""
    return db.execute(
        """SELECT radio_changed, healing_state FROM homes h
           JOIN residents r ON r.home_id = h.id
           JOIN resident_states s ON (s.resident_id, s.model_id) = (r.id, h.model_id)
           WHERE h.id = %s""",
        (home_id,),
    ).fetchall()


def save(db: Connection, states: Collection[ResidentState]) -> None:
    """Write the states as their next versions, unless any has changed since it was read."""
    if not states:
        return
    values = zip(_TYPES.values(), columns(map(attrgetter(*_TYPES), states)), strict=True)
    updated = db.execute(
        f"""UPDATE resident_states s SET version = n.version + 1, {_WRITTEN}
            FROM unnest({_ARRAYS}) AS n ({", ".join(_TYPES)})
            WHERE s.resident_id = n.resident_id AND s.version = n.version""",
        [ByteaArray(column) if kind == "bytea" else _array_literal(column) for kind, column in values],
    )
    if updated.rowcount != len(states):
        raise StaleStateError


def _array_literal(numbers: list[object]) -> str:
    """Numbers, flags and nulls are spelled as in JSON. psycopg's own arrays cost as much as locating does."""
    return "{" + msgspec.json.encode(numbers).decode()[1:-1] + "}"


def was_revoked(db: Connection, watch_id: int, by: int) -> bool:
    query = "SELECT FROM watches WHERE id = %s AND revoked_at <= from_millis(%s)"
    return db.execute(query, (watch_id, by)).rowcount == 1
