import pytest

from hearthwatch.clock import DAY, HOUR
from hearthwatch.pipeline import transaction
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.retaking import retake
from hearthwatch.pipeline.transaction import Arrival, Undecodable, process_batch
from hearthwatch.services.scheduler.jobs import catch_up
from hearthwatch.topic import compact, to_bytes
from tests.household import START, between, located, located_stays, move_in, simulated

NOW = START + DAY
MODEL, SCANS = simulated()[0], between(simulated()[1], 7 * HOUR, 8 * HOUR)


def waiting(db):
    return db.execute("SELECT FROM set_aside").rowcount


@pytest.mark.parametrize("packed", [True, False])
def test_scans_that_a_fault_of_ours_set_aside_are_taken_in_once_it_is_mended(db, monkeypatch, packed):
    home = move_in(db).install(MODEL)
    arrivals = [Arrival(0, compact(a.message)) if packed else a for a in home.arrivals(SCANS, per_upload=50)]
    with monkeypatch.context() as faulty:
        faulty.setattr(transaction, "advance", lambda *_: int("ours"))
        process_batch(db, ModelCache(), arrivals, NOW)
        assert (retake(db, ModelCache(), NOW), waiting(db), home.scan_times()) == (0, 6, [])
    assert (retake(db, ModelCache(), NOW), waiting(db)) == (6, 0)
    assert home.estimates() == located(MODEL, SCANS)


def test_what_an_older_processor_could_not_read_is_taken_in_by_the_scheduler(db, settings):
    home = move_in(db).install(MODEL)
    newer, *rest = home.arrivals(SCANS, per_upload=50)
    unread = [
        Undecodable(home.resident_id, data, "unknown") for data in (b"junk", to_bytes(compact(newer.message)))
    ]
    process_batch(db, ModelCache(), [*(Arrival(0, each) for each in unread), *rest], NOW)
    catch_up(db, NOW, settings)
    assert home.stays() == located_stays(MODEL, SCANS)
    assert db.execute("SELECT message FROM set_aside").fetchall() == [(b"junk",)]
