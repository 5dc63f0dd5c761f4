"""The words of a call for help: what the watch said, and where its wearer is."""

from hearthwatch.clock import MINUTE
from hearthwatch.domain.alarms import Meaning
from hearthwatch.domain.positions import Position
from hearthwatch.domain.presence import AWAY, OFF_WRIST, UNKNOWN
from hearthwatch.text.notifications import MAP_LEAD, local_time

RECENT = 5 * MINUTE  # anything older is given its time

CALLED_AGAIN = "The watch raised the alarm again."

_WHAT = {
    Meaning.BUTTON: "They pressed the help button.",
    Meaning.FALL: "Their watch reports a fall.",
    Meaning.UNEXPLAINED: "Their watch raised an alarm without saying why. Treat it as a call for help.",
}
_NOT_ROOMS = {UNKNOWN: "at home, in no surveyed room", AWAY: "away from home"}


def what_happened(meaning: Meaning, time: int, received: int, timezone: str) -> str:
    late = f" That was {local_time(time, timezone)}, by the watch." if received - time > RECENT else ""
    return _WHAT[meaning] + late


def where(seen: tuple[int, str, int] | None, position: Position | None, received: int, timezone: str) -> str:
    """`seen` is the newest presence, its name and its time."""
    sentences = []
    if seen is not None and seen[0] != OFF_WRIST:
        presence, room, time = seen
        when = f", {local_time(time, timezone)}" if received - time > RECENT else ""
        sentences.append(f"Last seen {_NOT_ROOMS.get(presence, f'in the {room}')}{when}.")
    if position is not None:
        sentences.append(MAP_LEAD + position.map_link)
    return " ".join(sentences) or "Where they are is not known."
