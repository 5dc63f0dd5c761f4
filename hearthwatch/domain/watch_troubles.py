"""Something about a resident's watch that a person should know. Nobody reads a watch's own error log."""

from typing import Literal, NamedTuple


class WatchTrouble(NamedTuple):
    resident_id: int
    kind: Literal[
        "refused", "unreadable", "stuck", "clock", "waiting", "location", "not_followed", "corrected"
    ]
    watch_id: int | None
    label: str | None
    detail: str  # a refusal's cause, or the room that a scanner names
    amount: int  # how many times, or how many milliseconds ahead a clock is
    since: int | None
    followed_id: int | None
    followed_label: str | None

    @property
    def stops_monitoring(self) -> bool:
        return self.kind in ("refused", "stuck", "clock", "waiting")
