import random

import numpy as np
import pytest

from hearthwatch.alerts.daily import close_days
from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import DAY, HOUR, MINUTE, to_datetime
from hearthwatch.domain.segmenting import segment
from hearthwatch.localization.locating import locate
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.pipeline.transaction import process_batch
from hearthwatch.store.alerts.alerts import list_alerts
from hearthwatch.store.connection import connect
from hearthwatch.store.people.households import ensure_room
from hearthwatch.store.scans.retention import expire
from hearthwatch.store.scans.stays import stay_rows
from tests.household import START, between, located_stays, move_in, simulated

NOW = START + 100 * DAY


def deliver(db, arrivals):
    process_batch(db, ModelCache(), arrivals, NOW)
    return len(settle_due(db, ModelCache(), NOW, hurry=True).done)


def changed_from(db):
    [(since,)] = db.execute("SELECT to_millis(changed_from) FROM settlings")
    db.execute("UPDATE settlings SET changed_from = NULL")
    return since


@pytest.mark.parametrize("seed", range(4))
def test_stays_equal_locate_settled_in_any_order_of_arrival(db, seed):
    model, scans = simulated(seed % 2)
    chance = random.Random(seed)
    scans = between(scans, 19 * HOUR, 2 * DAY + 9 * HOUR)
    scans = scans[(scans.times // (47 * MINUTE)) % 7 != seed]  # with gaps
    home = move_in(db).install(model)
    arrivals = home.arrivals(scans, per_upload=chance.choice([23, 120]))
    arrivals.sort(key=lambda a: a.message.received.timestamp() + chance.choice([0] * 9 + [600, 90_000]))
    if seed == 0:
        arrivals.reverse()
    while arrivals:
        count = chance.randrange(1, 30)
        deliver(db, arrivals[:count])
        del arrivals[:count]
    assert home.stays() == located_stays(model, scans)


def test_settling_after_every_upload_gives_the_same_stays(db):
    model, scans = simulated()
    scans = between(scans, 7 * HOUR, 8 * HOUR + 30 * MINUTE)
    home = move_in(db).install(model)
    for arrival in home.arrivals(scans):
        deliver(db, [arrival])
    assert home.stays() == located_stays(model, scans)


def test_scans_that_came_before_the_first_model_are_settled_by_it(db):
    model, scans = simulated()
    scans, home = between(scans, 6 * HOUR, 10 * HOUR), move_in(db)
    assert deliver(db, home.arrivals(scans)) == 0
    home.install(model, now=NOW)
    assert deliver(db, []) == 1
    assert (home.stays(), home.estimates()) == (located_stays(model, scans), [])


def test_history_keeps_its_model(db):
    (old, scans), (new, _), switch = simulated(), simulated(method="hmm"), 8 * HOUR + 7 * MINUTE
    scans = between(scans, 6 * HOUR, 10 * HOUR)
    home = move_in(db).install(old).install(new, now=START + switch)
    for arrival in reversed(home.arrivals(scans, per_upload=200)):
        deliver(db, [arrival])
    halves = (old, between(scans, 0, switch)), (new, between(scans, switch, DAY))
    presence = np.concatenate([locate(model, [half], settled=True)[1].presence for model, half in halves])
    assert home.stays() == [row[1:] for row in stay_rows(0, segment(scans.times, presence).stays)]


def test_a_late_scan_is_settled_again_from_its_own_day_and_no_earlier(db):
    model, scans = simulated()
    home = move_in(db).install(model)
    arrivals = home.arrivals(scans, per_upload=50)
    late = arrivals.pop(-60)
    deliver(db, arrivals)
    changed_from(db)
    deliver(db, [late])
    assert START + 2 * DAY - MINUTE <= changed_from(db) <= START + 2 * DAY
    assert home.stays() == located_stays(model, scans)


def test_years_without_scans_are_skipped(db):
    model, scans = simulated()
    home, scans = move_in(db, paired=0).install(model), between(scans, 0, HOUR)
    scans.times[:100] -= 5000 * DAY
    deliver(db, home.arrivals(scans))
    assert home.stays() == located_stays(model, scans)
    assert db.execute("SELECT count(*) FROM checkpoints").fetchone()[0] < 5


def test_a_day_whose_scans_have_expired_is_frozen(db):
    model, scans = simulated()
    home = move_in(db).install(model)
    db.execute("UPDATE residents SET created_at = %s", (to_datetime(START),))
    deliver(db, home.arrivals(scans, per_upload=50))
    before = home.stays()
    expire(db, START + 31 * DAY + HOUR, days=30)
    assert START + DAY - 15 * MINUTE < home.scan_times()[0] <= START + DAY
    stray = between(scans, 12 * HOUR, 12 * HOUR + MINUTE)
    deliver(db, home.arrivals(stray, received=START + 31 * DAY))
    assert home.stays() == before


def test_retention_counts_from_receipt_and_spares_surveys_and_models(db):
    model, scans = simulated()
    home = move_in(db).install(model)
    old, survey = (
        home.arrivals(scans[:5]),
        home.arrival(home.arrivals(scans[:5])[0].message.scans, room="hall"),
    )
    deliver(db, [*old, survey, *home.arrivals(scans[5:10], received=NOW)])
    expire(db, NOW, days=30)
    assert home.scan_times() == scans.times[5:10].tolist()
    kept = db.execute("SELECT (SELECT count(*) FROM survey_scans), (SELECT count(*) FROM models)").fetchone()
    assert kept == (5, 1)


def test_a_resident_is_settled_once_a_minute_and_only_after_new_scans(db):
    model, scans = simulated()
    home, cache = move_in(db).install(model), ModelCache()
    runs = []
    for step, arrival in enumerate(home.arrivals(scans[:60])):
        process_batch(db, cache, [arrival], NOW)
        runs.append(len(settle_due(db, cache, NOW + step * MINUTE // 4).done))
    assert sum(runs[1:9]) == 2
    settle_due(db, cache, NOW + HOUR)
    assert settle_due(db, cache, NOW + 2 * HOUR).done == []


def test_a_broken_home_is_settled_once_it_is_mended_and_delays_nobody(db):
    model, scans = simulated()
    scans = between(scans, 7 * HOUR, 8 * HOUR)
    broken, sound = move_in(db).install(model), move_in(db).install(model)
    db.execute("UPDATE models SET file = 'x' || file WHERE home_id = %s", (broken.home_id,))
    deliver(db, broken.arrivals(scans) + sound.arrivals(scans))
    assert (broken.stays(), sound.stays()) == ([], located_stays(model, scans))
    db.execute("UPDATE models SET file = substr(file, 2) WHERE home_id = %s", (broken.home_id,))
    deliver(db, [])
    assert broken.stays() == sound.stays()


def test_the_next_sound_model_stands_in_for_a_damaged_one(db):
    (old, scans), (new, _) = simulated(), simulated(method="hmm")
    scans, home = between(scans, 7 * HOUR, 9 * HOUR), move_in(db).install(old)
    db.execute("UPDATE models SET file = 'x'")
    deliver(db, home.arrivals(scans))
    home.install(new, now=START + 8 * HOUR)
    deliver(db, [])
    assert home.stays() == located_stays(new, scans)


def test_a_late_scan_counts_on_the_first_day_of_someone_enrolled_long_before(db):
    model, scans = simulated()
    scans, home = between(scans, 7 * HOUR, 10 * HOUR), move_in(db).install(model)
    db.execute("UPDATE residents SET created_at = %s", (to_datetime(START - 60 * DAY),))
    expire(db, START, days=30)
    first, *rest = home.arrivals(scans, per_upload=200)
    deliver(db, rest)
    deliver(db, [first])
    assert home.stays() == located_stays(model, scans)


def test_each_day_is_judged_by_how_often_the_watch_scanned_on_that_day(db):
    model, scans = simulated()
    second_day = (scans.times - START) // DAY == 1
    scans = scans[~second_day | (scans.times // MINUTE % 10 == 0)]
    days = []
    for together in 20, 1000:
        home = move_in(db, recorded=True).install(model)
        arrivals = home.arrivals(scans, per_upload=50)
        for first in range(0, len(arrivals), together):
            deliver(db, arrivals[first : first + together])
            close_days(db, NOW)
        query = "SELECT room_changes IS NOT NULL FROM days WHERE resident_id = %s ORDER BY date LIMIT 2"
        days.append(db.execute(query, (home.resident_id,)).fetchall())
    assert days == [[(True,), (False,)]] * 2


def test_a_damaged_model_is_an_urgent_alert_until_a_new_one_is_trained(db):
    def urgent_after(part):
        deliver(db, home.arrivals(part))
        check_due(db, NOW)
        return [alert.kind for alert in list_alerts(db, unresolved=True) if alert.urgency == "urgent"]

    model, scans = simulated()
    home = move_in(db).install(model)
    db.execute("UPDATE models SET file = 'x'")
    assert urgent_after(scans[:5]) == ["unchecked"]
    home.install(model)
    assert urgent_after(scans[5:10]) == []


def test_a_home_that_is_being_trained_holds_up_no_batch(db, database_url):
    model, scans = simulated()
    home = move_in(db).install(model)
    db.execute("SET lock_timeout = '1s'")
    with connect(database_url) as trainer, trainer.transaction():
        ensure_room(trainer, home.home_id, "attic")
        deliver(db, [home.arrival(home.arrivals(scans[:5])[0].message.scans, room=model.rooms[0])])
    assert db.execute("SELECT FROM survey_scans").rowcount == 5
