"""The alarms among the entries of an upload."""

from collections.abc import Sequence
from datetime import datetime

from hearthwatch.clock import DAY, to_millis
from hearthwatch.domain.alarms import Alarm
from hearthwatch.protocols.messages import Scan

RESENT_WITHIN = 365 * DAY  # an entry's time is exact, and a backlog may be sent again at any time

_CODES = {"help": "sos", "sos": "sos", "fall": "fallDown"}


def alarms_in(entries: Sequence[Scan], watch_id: int, sent: datetime | None, now: int) -> list[Alarm]:
    """The newest of each kind. Without `sent` the watch's clock cannot be checked, so they date from now."""
    raised = [(to_millis(entry.time), _CODES.get(entry.alarm, "other")) for entry in entries if entry.alarm]
    if not raised:
        return []
    newest = {code: time for time, code in sorted(raised)}
    return [
        Alarm(watch_id, now, now - _age(time, sent), f"{code} {time}", RESENT_WITHIN, frozenset({code}))
        for code, time in newest.items()
    ]


def _age(time: int, sent: datetime | None) -> int:
    age = 0 if sent is None else to_millis(sent) - time
    return age if 0 < age < RESENT_WITHIN else 0
