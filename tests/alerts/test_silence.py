"""What excuses a watch's silence, and for how long."""

from datetime import date

import pytest

from hearthwatch.alerts import pauses
from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.simulator import simulate_survey
from hearthwatch.store.alerts import alerts
from hearthwatch.store.people import households
from hearthwatch.store.scans import heartbeats, surveys


def run(db, start, end):
    """The platform is up between these times. Gives the kinds of the alerts that are then unresolved."""
    heartbeats.record(db, [(0, start, 1)])
    db.execute("UPDATE heartbeats SET beat_at = from_millis(%s)", (end,))
    assert check_due(db, end).failed == []
    return [alert.kind for alert in alerts.list_alerts(db, unresolved=True)]


@pytest.fixture
def silent(db, family, noon):
    """A resident last heard in the bathroom at noon, where less than an hour's silence is allowed."""
    family.seen("bathroom", noon - MINUTE, noon)
    run(db, noon - HOUR, noon)
    return family


def survey(family, start, end):
    surveys.start_survey(family.db, family.watch, "hall", start)
    scans = simulate_survey(family.plan, 20).scans[:2]
    scans.times[:] = start, end - 1
    surveys.add_scans(family.db, family.home, "hall", scans)


def test_restarts_do_not_put_a_silence_off_for_ever(db, silent, noon):
    found = [
        run(db, start + MINUTE, start + 20 * MINUTE) for start in range(noon, noon + 2 * HOUR, 20 * MINUTE)
    ]
    assert (found[0], found[-1]) == ([], ["silence"])


def test_the_time_of_an_outage_does_not_count(db, silent, noon):
    assert run(db, noon + 6 * HOUR, noon + 6 * HOUR + 20 * MINUTE) == []


def test_after_an_outage_a_watch_has_time_to_try_again(db, silent, noon):
    db.execute("UPDATE heartbeats SET beat_at = from_millis(%s)", (noon + 2 * HOUR,))
    assert run(db, noon + 3 * HOUR, noon + 3 * HOUR + MINUTE) == []
    assert run(db, noon + 3 * HOUR + MINUTE, noon + 3 * HOUR + 15 * MINUTE) == ["silence"]


def test_a_watch_that_is_surveying_is_not_silent(db, silent, noon):
    for start in range(noon, noon + 2 * HOUR, 10 * MINUTE):
        survey(silent, start, start + 10 * MINUTE)
        assert run(db, start, start + 10 * MINUTE) == []
    silent.seen("kitchen", noon + 2 * HOUR, noon + 2 * HOUR)
    db.execute("UPDATE live_stays SET end_at = from_millis(%s)", (noon,))
    silent.seen("hall", noon + 2 * HOUR + MINUTE, noon + 2 * HOUR + MINUTE)
    run(db, noon + 2 * HOUR, noon + 2 * HOUR + MINUTE)
    assert alerts.list_alerts(db) == []


def test_a_survey_that_brings_no_scans_excuses_nothing(db, silent, noon):
    surveys.start_survey(db, silent.watch, "hall", noon + 2 * HOUR)
    assert run(db, noon, noon + 2 * HOUR + MINUTE) == ["silence"]


def test_a_survey_does_not_excuse_a_housemate(db, silent, noon):
    housemate = households.add_resident(db, silent.home, "Bea")
    db.execute("UPDATE watches SET resident_id = %s", (housemate,))
    survey(silent, noon + 2 * HOUR, noon + 2 * HOUR + MINUTE)
    assert run(db, noon, noon + 2 * HOUR + MINUTE) == ["silence"]


def test_a_pause_undone_between_two_rounds_does_not_swallow_a_silence(db, silent, noon):
    assert run(db, noon, noon + 2 * HOUR) == ["silence"]
    pauses.pause(db, silent.resident, date(2026, 1, 20), "Ben", noon + 2 * HOUR)
    pauses.resume(db, silent.resident, "Ben", noon + 2 * HOUR + 1)
    assert run(db, noon + 2 * HOUR, noon + 4 * HOUR) == ["silence"]
