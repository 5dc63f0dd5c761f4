"""The stages from readings to estimates, in order: healing, the window, then the method.

The stream, settling and `locate` all come through here, which is why they agree.
"""

from typing import NamedTuple

from hearthwatch.localization.healing.stage import heal, unless_lost
from hearthwatch.localization.method import FRESH_STATE, Estimates, Model, Readings
from hearthwatch.localization.outdoors import away_where, set_outdoors_aside
from hearthwatch.localization.windows import slide_window


class StageStates(NamedTuple):
    """What each stage carries from one of a resident's scans to the next, under one model."""

    healing: bytes = FRESH_STATE
    window: bytes = FRESH_STATE
    method: bytes = FRESH_STATE


def estimate_live(model: Model, states: StageStates, readings: Readings) -> tuple[Estimates, StageStates]:
    """Estimates that use only the past, and the states after the last scan."""
    final = len(readings.times)
    readings, outdoors = set_outdoors_aside(readings)
    healed, lost, healing = heal(model, states.healing, readings, final, settling=False)
    windowed, window = slide_window(model, states.window, healed, final)
    estimates, method = model.live(states.method, windowed)
    return away_where(outdoors, unless_lost(estimates, lost)), StageStates(healing, window, method)


def estimate_settled(
    model: Model, states: StageStates, readings: Readings, final: int
) -> tuple[Estimates, StageStates]:
    """Smoothed estimates for every scan, and the states after the first `final` of them."""
    readings, outdoors = set_outdoors_aside(readings)
    healed, lost, healing = heal(model, states.healing, readings, final, settling=True)
    windowed, window = slide_window(model, states.window, healed, final)
    estimates, method = model.settled(states.method, windowed, final)
    return away_where(outdoors, unless_lost(estimates, lost)), StageStates(healing, window, method)
