"""The kinds of alert."""

from enum import StrEnum


class AlertKind(StrEnum):
    # The order is stored, as bits of states and summaries: add new kinds at the end.
    # From the live rules.
    LONG_STAY = "long_stay"
    NOT_UP = "not_up"
    NIGHT_MOVEMENT = "night_movement"
    NIGHT_EXIT = "night_exit"
    SILENCE = "silence"
    OFF_WRIST = "off_wrist"
    BATTERY = "battery"
    RECALIBRATE = "recalibrate"
    # From the review of a finished day.
    RESTLESS_NIGHT = "restless_night"
    UNUSUAL_DAY = "unusual_day"
    SHIFTED_RHYTHM = "shifted_rhythm"
    FRAGMENTED_RHYTHM = "fragmented_rhythm"
    DRIFT = "drift"
    # Live again.
    CLOCK = "clock"


BITS = {kind: 1 << number for number, kind in enumerate(AlertKind)}

TECHNICAL = frozenset(
    {AlertKind.SILENCE, AlertKind.OFF_WRIST, AlertKind.BATTERY, AlertKind.RECALIBRATE, AlertKind.CLOCK}
)
URGENT = frozenset(
    {
        AlertKind.LONG_STAY,
        AlertKind.NOT_UP,
        AlertKind.NIGHT_MOVEMENT,
        AlertKind.NIGHT_EXIT,
        AlertKind.SILENCE,
        AlertKind.OFF_WRIST,
    }
)


def kinds_in(bits: int) -> tuple[AlertKind, ...]:
    return tuple(kind for kind, bit in BITS.items() if bits & bit)
