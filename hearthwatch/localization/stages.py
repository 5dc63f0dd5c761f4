"""The stages from readings to estimates, in order: the window, then the method.

The stream, settling and `locate` all come through here, which is why they agree.
"""

from typing import NamedTuple

from hearthwatch.localization.method import FRESH_STATE, Estimates, Model, Readings
from hearthwatch.localization.windows import slide_window


class StageStates(NamedTuple):
    """What each stage carries from one of a resident's scans to the next, under one model."""

    window: bytes = FRESH_STATE
    method: bytes = FRESH_STATE


def estimate_live(model: Model, states: StageStates, readings: Readings) -> tuple[Estimates, StageStates]:
    """Estimates that use only the past, and the states after the last scan."""
    windowed, window = slide_window(model, states.window, readings, len(readings))
    estimates, method = model.live(states.method, windowed)
    return estimates, StageStates(window, method)


def estimate_settled(
    model: Model, states: StageStates, readings: Readings, final: int
) -> tuple[Estimates, StageStates]:
    """Smoothed estimates for every scan, and the states after the first `final` of them."""
    windowed, window = slide_window(model, states.window, readings, final)
    estimates, method = model.settled(states.method, windowed, final)
    return estimates, StageStates(window, method)
