"""Release 0.1 trained this model on the simulated home, and the state is of a day with a watch 6 dB high."""

import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from hearthwatch.localization.method import align
from hearthwatch.localization.model_file import dump_model, load_model
from hearthwatch.localization.tracker.state import MEMORY
from hearthwatch.simulator import Watch, presence_at, simulate_home, simulate_routine, simulate_scans

STORED = zipfile.Path(Path(__file__).with_name("tracker-0.1.zip"))
MODEL, STATE = load_model((STORED / "model").read_bytes()), (STORED / "state").read_bytes()
HOME = simulate_home(seed=5, access_points=20)
STAYS = simulate_routine(HOME, date(2024, 3, 4), 1, seed=5)
READINGS = align(simulate_scans(HOME, STAYS, Watch(offset_db=6)), MODEL.access_points)


def test_a_released_model_and_its_state_go_on_finding_rooms():
    for model in (MODEL, load_model(dump_model(MODEL))):
        presence = model.live(STATE, READINGS)[0].presence
        assert np.mean(presence == presence_at(STAYS, READINGS.times)) > 0.97


def test_what_a_released_state_had_learnt_is_kept():
    estimates, state = MODEL.live(STATE, READINGS[:1])
    assert estimates.presence[0] == STAYS.presence[0]
    assert 4 < np.frombuffer(state, MEMORY, 1)["offset"][0] < 8


def test_a_state_of_another_size_is_refused():
    with pytest.raises(ValueError, match="another model"):
        MODEL.live(STATE[:-7], READINGS)
