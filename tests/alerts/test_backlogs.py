"""Rounds of the live rules that fall in the middle of a watch's backlog."""

import numpy as np
import pytest

from hearthwatch.clock import HOUR, MINUTE, SECOND
from hearthwatch.domain.stays import Stays
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import process_batch
from hearthwatch.simulator import simulate_home, simulate_scans
from hearthwatch.store.alerts import alerts
from tests.alerts.test_wrong_clocks import MORNING, check
from tests.household import move_in, simulated

NOW = MORNING + 3 * HOUR


@pytest.fixture
def backlog(db):
    """Three hours, received at once in parts of ten minutes. The first two were spent in the bathroom."""
    home = simulate_home(access_points=10)
    edges = MORNING + np.array([0, 2, 3]) * HOUR
    rooms = np.array([home.rooms.index("bathroom"), home.rooms.index("kitchen")], np.int16)
    scans = simulate_scans(home, Stays(edges[:-1], edges[1:], rooms))
    return move_in(db).install(simulated()[0]).arrivals(scans, per_upload=50, received=NOW)


def test_what_is_over_goes_in_the_digest_whenever_a_round_falls(db, backlog):
    for part in backlog:
        process_batch(db, ModelCache(), [part], NOW)
        check(db, NOW + 10 * SECOND)
    assert [(alert.kind, alert.urgency) for alert in alerts.list_alerts(db)] == [("long_stay", "digest")]


def test_a_backlog_that_breaks_off_is_judged_by_the_next_round(db, backlog):
    process_batch(db, ModelCache(), backlog[:11], NOW)
    assert check(db, NOW) == []
    assert ("long_stay", "urgent") in check(db, NOW + MINUTE // 2)
