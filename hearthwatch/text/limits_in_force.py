"""Each setting's limit in force, in words."""

from collections.abc import Iterable
from math import inf

from hearthwatch.clock import MINUTE
from hearthwatch.domain.presence import NOT_ROOMS, RoomKind
from hearthwatch.rhythm.places import IN_BATHROOM, IN_OTHER_ROOM, NO_DATA, NOT_WORN, places_of
from hearthwatch.rhythm.profile import STEP_MINUTES
from hearthwatch.rules.limits import Limits
from hearthwatch.rules.live.silence import LONGEST_SILENCE
from hearthwatch.text.quantities import clock_time, duration


def limits_in_force(limits: Limits, kinds: Iterable[RoomKind]) -> dict[str, str]:
    """By the name of the setting, or of a rule that has none. `kinds` are those of the home's rooms."""
    others = set(places_of(kinds)[: -len(NOT_ROOMS)].tolist()) - {IN_BATHROOM} or {IN_OTHER_ROOM}
    own = limits.own
    return {
        "bathroom_minutes": _stay(limits, own.bathroom_minutes, [IN_BATHROOM], "the hour"),
        "stay_minutes": _stay(limits, own.stay_minutes, others, "the room and the hour"),
        "silence_minutes": _stay(
            limits, own.silence_minutes, [NO_DATA], "the hour", LONGEST_SILENCE / MINUTE
        ),
        "up_by": _between(clock_time(limits.up_from), clock_time(limits.up_by), "when they went to bed"),
        "home_by": clock_time(limits.home_by),
        "night_from": clock_time(limits.night_from),
        "night_until": clock_time(limits.night_until),
        "night_moves": str(limits.night_moves),
        "off_wrist": _stay(limits, None, [NOT_WORN], "the hour"),
    }


def _stay(limits: Limits, own: int | None, places: Iterable[int], varies_with: str, most: float = inf) -> str:
    if own:
        return duration(own)
    steps = [step for place in places for step in limits.stay_steps[place * 24 : place * 24 + 24]]
    shortest, longest = (duration(min(extreme(steps) * STEP_MINUTES, most)) for extreme in (min, max))
    return _between(shortest, longest, varies_with)


def _between(least: str, most: str, varies_with: str) -> str:
    return least if least == most else f"{least} to {most}, depending on {varies_with}"
