"""The kinds of alert that come of comparing a night or a day with those before it."""

from enum import StrEnum


class DailyKind(StrEnum):
    RESTLESS_NIGHT = "restless_night"
    UNUSUAL_DAY = "unusual_day"
    SHIFTED_RHYTHM = "shifted_rhythm"
    FRAGMENTED_RHYTHM = "fragmented_rhythm"
    DRIFT = "drift"


DAILY_TITLES = {
    DailyKind.RESTLESS_NIGHT: "A restless night",
    DailyKind.UNUSUAL_DAY: "An unusual day",
    DailyKind.SHIFTED_RHYTHM: "A shifted rhythm",
    DailyKind.FRAGMENTED_RHYTHM: "A broken-up rhythm",
    DailyKind.DRIFT: "Slow change over weeks",
}

BITS = {kind: 1 << bit for bit, kind in enumerate(DailyKind, 8)}  # as day summaries store them
