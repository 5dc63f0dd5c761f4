"""Which uploads are news to the live rules. Most only continue a stay, and need no check."""

from collections.abc import Iterable, Mapping
from math import ceil

from hearthwatch.clock import MINUTE
from hearthwatch.store.scans.states import ResidentState

BATTERY_STEPS = 20  # a change of five per cent is news
LAG_STEP = 2 * MINUTE  # and so is one of this much in how late the scans come

News = tuple[object, ...]


def news_of(states: Iterable[ResidentState]) -> dict[int, tuple[int, News]]:
    """By resident, the time of the newest scan, and all that the rules must hear of when it changes."""
    return {state.resident_id: (state.newest_at or 0, _news(state)) for state in states}


def changes_since(
    before: Mapping[int, tuple[int, News]], states: Iterable[ResidentState]
) -> list[tuple[int, int]]:
    """Each resident who has news, and the time after which it lies."""
    return [
        (state.resident_id, known[0])
        for state in states
        if (known := before[state.resident_id])[1] != _news(state) and state.newest_at is not None
    ]


def _news(state: ResidentState) -> News:
    return (
        state.newest_at is None,
        state.since,
        state.lane,
        state.charging,
        state.battery and ceil(round(state.battery * BATTERY_STEPS, 2)),
        state.radio_changed,
        state.behind_since,
        (state.behind_ms or 0) // LAG_STEP,
    )
