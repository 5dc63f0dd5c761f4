"""What the live rules find: a condition begins or ends, once for each episode."""

from dataclasses import dataclass
from typing import NamedTuple

from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.compiling import kernel
from hearthwatch.domain.alert_kinds import URGENT, AlertKind, kinds_in
from hearthwatch.rhythm.records import BATHROOM, BLOCK_HOURS, NO_DATA, UNKNOWN, Record, int64
from hearthwatch.rules.deadlines import STEP

NOT_LEARNED = -1  # as `Change.usual`
UP_AT_NIGHT = -2  # as the `Change.usual` of a silence
NOWHERE = -4  # as `Change.presence`, in a home without a model
FAR_BEHIND = 30 * MINUTE  # if the scans are really that old, every urgent alert comes too late


class Event(NamedTuple):
    """A change as the kernel writes it."""

    row: int
    bits: int
    began: bool
    time: int
    presence: int
    since: int
    observed: int
    usual: int
    place: int


@dataclass(frozen=True, slots=True)
class Change:
    """A condition of the resident in `row` began or ended."""

    row: int
    kind: AlertKind
    began: bool
    time: int
    late: bool  # it was already over when it was found
    presence: int
    since: int  # the start of the stay, the silence or the night
    observed: int  # a duration, a count, or the battery's per cent
    usual: int  # likewise; for `not_up`, minutes after midnight
    place: int  # of the clock that found a stay too long

    @property
    def urgent(self) -> bool:
        far_behind = self.kind is AlertKind.CLOCK and self.observed >= FAR_BEHIND
        return (self.kind in URGENT or far_behind) and not self.late


def changes_of(events: list[Event]) -> list[Change]:
    """The changes of one round."""
    changes, ending = [], set()
    for row, bits, began, time, where, since, observed, usual, place in reversed(events):
        for kind in kinds_in(bits):
            late = began and (row, kind) in ending
            changes.append(Change(row, kind, began, time, late, where, since, observed, usual, place))
            if not began:
                ending.add((row, kind))
    return changes[::-1]


@kernel()
def begin(events: list[Event], profile: Record, state: Record, event: Event) -> None:
    if not (state.holding | profile.muted) & event.bits:
        state.holding |= event.bits
        events.append(event)


@kernel()
def finish(events: list[Event], row: int, state: Record, bits: int, time: int) -> None:
    if state.holding & bits:
        events.append(Event(row, int64(state.holding & bits), False, time, 0, 0, 0, 0, NO_DATA))
        state.holding &= ~bits


@kernel()
def limit_of(place: int, presence: int) -> int:
    """The place whose limit holds. `unknown` together with a room is a bathroom's own clock: see `steady`."""
    return BATHROOM if place == UNKNOWN and presence >= 0 else place


@kernel()
def usual_duration(profile: Record, place: int, local_time: int) -> int:
    steps = profile.usual[place, local_time // HOUR % 24 // BLOCK_HOURS]
    return int64(steps) * STEP if profile.learned else NOT_LEARNED
