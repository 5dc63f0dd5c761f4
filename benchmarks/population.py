"""A team of simulated residents with a history, for timing pages and panels.

A few get a simulated routine, whose days the daily job works out. The rest are copies of those.
"""

from datetime import timedelta
from functools import cache

import numpy as np

from hearthwatch.alerts.daily import close_days
from hearthwatch.alerts.live_checks import check_due
from hearthwatch.clock import DAY, MINUTE, SECOND, to_datetime
from hearthwatch.domain.stays import Stays
from hearthwatch.localization.methods import DEFAULT, train
from hearthwatch.localization.model_file import dump_model
from hearthwatch.protocols.packing import pack_estimates, pack_scans
from hearthwatch.simulator import (
    presence_at,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
)
from hearthwatch.store import tables
from hearthwatch.store.alerts import contacts, job_runs
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.connection import Connection, columns
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import heartbeats, models, uploads
from hearthwatch.store.scans.stays import add_live_stays, stay_rows

ZONES = ("Europe/London", "America/New_York")  # one routine in each
LAG = 15 * MINUTE  # of the stored stays behind the newest scan
LIVE = 20 * MINUTE  # has all its uploads. Before it there is one a day, which makes each day's chunk
SCANS_KEPT = 30  # days
HOME = simulate_home(access_points=12)


def populate(
    db: Connection, *, residents: int = 200, days: int = 365, now: int, team: str = "Simulated care"
) -> int:
    """Add the team, with monitoring working at `now`, and give its id. Each resident lives alone."""
    team_id = households.ensure_team(db, team)
    with db.transaction():
        ids = [_enrol(db, team_id, number, now - days * DAY) for number in range(residents)]
    originals = ids[: len(ZONES)]
    for seed, resident_id in enumerate(originals):
        _live(db, resident_id, _routine(days, now, seed), now)
    heartbeats.record(db, [(0, now, 1)])
    assert not close_days(db, now).failed
    ask_for_checks(db, [(resident_id, None) for resident_id in originals])
    assert not check_due(db, now).failed
    _copy(db, {copy: originals[n % len(ZONES)] for n, copy in enumerate(ids) if copy not in originals})
    _add_alerts(db, team_id, days, now)

    db.execute(
        """INSERT INTO contacts (team_id, position, name, url, channel, trusted)
           VALUES (%s, 1, 'Simulated carer', 'json://carer.invalid', 'JSON', false)""",
        (team_id,),
    )
    contacts.mark_tested(db, contacts.contacts_of(db, team_id)[0].id, now)
    job_runs.record_success(db, "live", now)
    db.execute("UPDATE watchdog SET checked_at = from_millis(%s)", (now,))
    db.execute("ANALYZE")
    return team_id


@cache
def _model() -> bytes:
    return dump_model(train(simulate_survey(HOME)))


def _enrol(db: Connection, team_id: int, number: int, since: int) -> int:
    home_id = households.add_home(db, team_id, f"Simulated home {number + 1}", ZONES[number % len(ZONES)])
    rooms = [households.ensure_room(db, home_id, room) for room in HOME.rooms]
    models.add_model(db, home_id, since, DEFAULT, rooms, [], _model())
    resident_id = households.add_resident(db, home_id, f"Simulated resident {number + 1}")
    watches.pair_watch(db, resident_id, since)
    return resident_id


def _routine(days: int, now: int, seed: int) -> Stays:
    """Up to now, with a stay lost now and then."""
    stays = simulate_routine(
        HOME, to_datetime(now).date() - timedelta(days), days + 2, ZONES[seed], seed=seed
    )
    lost = (np.arange(len(stays)) % 97 == 50) & (stays.end < now - LIVE)
    return _between(stays[~lost], 0, now - SECOND)


def _between(stays: Stays, start: int, end: int) -> Stays:
    stays = stays[(stays.end > start) & (stays.start < end)]
    return Stays(np.maximum(stays.start, start), np.minimum(stays.end, end), stays.presence)


def _live(db: Connection, resident_id: int, stays: Stays, now: int) -> None:
    """What the pipeline and settling would have stored, had they made no mistakes."""
    db.execute(
        """INSERT INTO stays SELECT id, from_millis(start), from_millis(stop), presence
           FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::int2[]) AS t (id, start, stop, presence)""",
        columns(stay_rows(resident_id, _between(stays, 0, now - LAG))),
    )
    add_live_stays(db, list(stay_rows(resident_id, _between(stays[:-1], now - LAG, now))))
    [watch] = watches.watches(db, resident_id)
    for start in (*range(now - SCANS_KEPT * DAY, now, DAY), *range(now - LIVE, now, MINUTE)):
        scans = simulate_scans(HOME, _between(stays, start, start + MINUTE))
        if times := scans.times.tolist():
            estimates = pack_estimates(
                times[0], scans.times, presence_at(stays, scans.times), np.full(len(times), 950, np.int16)
            )
            row = uploads.UploadRow(times[-1], times[0], resident_id, watch.id, pack_scans(scans), estimates)
            uploads.insert(db, [row])
    db.execute(
        """UPDATE resident_states SET newest_at = from_millis(%s), since = from_millis(%s), presence = %s,
                  probability = 0.95, cadence_ms = 60000, battery = 0.8, charging = false
           WHERE resident_id = %s""",
        (int(stays.end[-1]) - 1, int(stays.start[-1]), int(stays.presence[-1]), resident_id),
    )
    query = "UPDATE settlings SET settled_until = from_millis(%s) WHERE resident_id = %s"
    db.execute(query, (now - LAG, resident_id))


def _copy(db: Connection, originals: dict[int, int]) -> None:
    """In order of time, so that each resident's rows lie scattered, as they would after a real year."""
    order = {"stays": "start_at", "days": "date", "day_summaries": "date", "uploads": "received_at"}
    order |= dict.fromkeys(("resident_states", "live_stays", "settlings", "rhythms", "whereabouts"), "copy")
    changed = {"resident_id": "copy", "watch_id": "(SELECT id FROM watches WHERE resident_id = copy)"}
    for table in tables.tables(db):
        if table.name in order:
            db.execute(f"DELETE FROM {table.name} WHERE resident_id = ANY(%s)", (list(originals),))
            db.execute(
                f"""INSERT INTO {table.name} ({", ".join(table.columns)})
                    SELECT {", ".join(changed.get(column, column) for column in table.columns)}
                    FROM unnest(%s::int4[], %s::int4[]) AS pair (copy, original)
                    JOIN {table.name} ON resident_id = original ORDER BY {order[table.name]}""",
                (list(originals), list(originals.values())),
            )


def _add_alerts(db: Connection, team_id: int, days: int, now: int) -> None:
    """One a fortnight each. The newest is still open for one resident in forty."""
    db.execute(
        """INSERT INTO alerts (team_id, resident_id, kind, urgency, message, began_at, raised_at,
                               ended_at, resolved_at, resolved_by)
           SELECT team_id, r.id, 'long_stay', 'urgent', 'Usually 30 min in the bathroom; there for 1 h.',
                  raised - interval '1 hour', raised, ended, ended,
                  CASE WHEN ended IS NOT NULL THEN 'Simulated carer' END
           FROM residents r JOIN homes h ON h.id = r.home_id,
                generate_series(0, %(days)s - 1, 14) AS ago,
                LATERAL (SELECT from_millis(%(now)s) - (24 * ago + 1) * interval '1 hour' AS raised) a,
                LATERAL (SELECT CASE WHEN ago > 0 OR r.id %% 40 <> 3 THEN raised + '9 min' END AS ended) b
           WHERE team_id = %(team)s ORDER BY raised""",
        {"team": team_id, "days": days, "now": now},
    )
