"""Every method is given the window, whoever wrote it and however the scans arrive."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearthwatch.localization.locating import locate
from hearthwatch.localization.method import Estimates, align
from hearthwatch.localization.methods import METHODS, train
from hearthwatch.localization.stages import StageStates, estimate_live
from hearthwatch.localization.windows import USUAL_WINDOW


@dataclass
class Onlooker:
    """A `Model` with no more than the protocol asks for. It notes the series that it is given."""

    access_points: np.ndarray
    rooms: tuple = ("hall",)
    given: list = field(default_factory=list)

    def live(self, state, readings):
        self.given.append((readings.series_times(), readings.series()))
        n = len(readings)
        return Estimates(np.zeros(n, np.int16), np.ones(n), np.ones((n, 1)), np.zeros(n, bool)), state

    def settled(self, state, readings, final):
        return self.live(state, readings)


@given(st.integers(1, 12), st.lists(st.integers(0, 9), max_size=8))
def test_a_method_is_given_the_scans_before_each_upload(later, window, uploads):
    model, states, first = Onlooker(later.scans.access_points), StageStates(), 0
    model.window = window
    for count in uploads:
        states = estimate_live(model, states, align(later.scans[first : first + count], model.access_points))[
            1
        ]
        expected = later.scans[max(first - window + 1, 0) : first + count]
        assert [part.tolist() for part in model.given[-1]] == [
            expected.times.tolist(),
            expected.rssi.tolist(),
        ]
        first += count


@pytest.mark.parametrize("settled", [False, True])
def test_locate_gives_the_usual_window_to_a_model_that_names_none(later, settled, monkeypatch):
    monkeypatch.setattr("hearthwatch.localization.locating.STEP", 50)
    model = Onlooker(later.scans.access_points)
    scans = later.scans[:100]
    scans = type(scans)(np.arange(100) * 60_000, scans.access_points, scans.rssi, scans.off_wrist)
    locate(model, [scans], settled)
    resumed_at = 40 if settled else 50  # settling holds back its last two blocks
    assert np.array_equal(model.given[1][1], scans.rssi[resumed_at - USUAL_WINDOW + 1 :])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_makes_use_of_the_window(method, survey, later):
    model = train(survey, method)
    readings = align(later.scans, model.access_points)
    cut = int(np.flatnonzero(np.diff(later.labels))[0]) - 1
    readings.times = np.arange(len(readings)) * 1000
    states = estimate_live(model, StageStates(), readings[:cut])[1]
    with_window = estimate_live(model, states, readings[cut : cut + 4])[0]
    without = estimate_live(model, states._replace(window=b""), readings[cut : cut + 4])[0]
    assert not np.array_equal(with_window.scores, without.scores)
