"""A small simulated home, with a survey and a later recording of it."""

import pytest

from hearthwatch.simulator import simulate_home, simulate_survey


@pytest.fixture(scope="session")
def small_home():
    return simulate_home(seed=3, rooms=4, access_points=8)


@pytest.fixture(scope="session")
def survey(small_home):
    return simulate_survey(small_home, scans_per_room=120, seed=1)


@pytest.fixture(scope="session")
def later(small_home):
    return simulate_survey(small_home, scans_per_room=60, seed=2)
