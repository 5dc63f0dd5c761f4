"""The daily job, rounds of live checks and the notifier, for many simulated residents on a private database.

    python -m benchmarks.jobs [--residents 100000] [--team-size 1]

Each resident has a home, 60 day summaries and the stays of one more day. A few get a simulated routine, whose
history the daily job itself works out, and the rest are copies of those. Six in a hundred change their
routine on the timed day, which is about the rate of alerts on recorded homes. Three are stuck in the bathroom
at the first round, which finds them all at once, after an hour's outage. Then one notifier
sends all that is waiting to a receiver on loopback, which answers after 0.2 s.
The full size needs about 8 GB of disk.
"""

import json
import threading
import time
from collections.abc import Callable
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

import psutil
import typer

from hearthwatch.alerts.daily import close_days
from hearthwatch.alerts.live_checks import check_due, compile_rules
from hearthwatch.clock import HOUR, SECOND
from hearthwatch.pipeline.fault_isolation import JobOutcome
from hearthwatch.rhythm.days import LOOK_BACK, day_bounds
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.services.notifier.delivery import Courier
from hearthwatch.services.runtime.database import running_database
from hearthwatch.settings import Settings, read_settings
from hearthwatch.simulator import Change, ChangeKind, simulate_home, simulate_routine
from hearthwatch.store.alerts import outbox
from hearthwatch.store.connection import Connection, columns, connect, scalar
from hearthwatch.store.people import households
from hearthwatch.store.scans import heartbeats
from hearthwatch.store.scans.stays import stay_rows

ORIGINALS = 100
ZONE = "Europe/London"
FIRST = date(2026, 1, 1)
DAY_START, DAY_END = day_bounds(FIRST + timedelta(HISTORY_DAYS), ZoneInfo(ZONE))  # of the day that is timed
FIRST_ROUND = DAY_END + 13 * HOUR  # a busy time of day
OUTAGE = HOUR  # before it
ROUNDS = 6
# Of the first originals.
CHANGES = [Change(ChangeKind.DAYS_IN_BED, HISTORY_DAYS)] * 6 + [
    Change(ChangeKind.STUCK, HISTORY_DAYS + 1)
] * 3
ANSWER_SECONDS = 0.2
STATE_BYTES = 600  # the pipeline's own state, which a round has to read past

_COPIES = f"residents r JOIN {{}} o ON o.resident_id = (r.id - 1) %% {ORIGINALS} + 1 AND r.id > {ORIGINALS}"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(ANSWER_SECONDS)
        self.send_response_only(200)
        self.end_headers()


def main(residents: int = 100_000, team_size: int = 1) -> None:
    compile_rules()  # as the scheduler does when it starts
    with TemporaryDirectory() as folder:
        settings = Settings(home=folder, cache=read_settings().cache)
        with running_database(settings, timescale=True) as url, connect(url) as db:
            populate(db, max(residents, ORIGINALS), team_size)
            settle_until(db, DAY_END + HOUR)
            daily = timed(db, "daily job", lambda: close_days(db, DAY_END + HOUR))
            timed(db, "daily job, with nothing due", lambda: close_days(db, DAY_END + HOUR))
            catch_up_after_outage(db)
            rounds = [live_round(db, FIRST_ROUND + number * 30 * SECOND) for number in range(ROUNDS)]
            delivery = deliver(db, settings, FIRST_ROUND + ROUNDS * 30 * SECOND)
    figures = {"daily": daily, "first_round": rounds[0], "slowest_later_round": max(rounds[1:])}
    seconds = {
        f"{name}_seconds": round(value, 2) for name, value in (figures | {"delivery": delivery}).items()
    }
    print(json.dumps({"residents": residents, **seconds}))


def timed(db: Connection, title: str, job: Callable[[], JobOutcome], unit: str = "residents") -> float:
    alerts = count_alerts(db)
    backend = psutil.Process(db.info.backend_pid)
    started, python, database = time.perf_counter(), time.process_time(), sum(backend.cpu_times()[:2])
    outcome = job()
    seconds = time.perf_counter() - started
    python, database = time.process_time() - python, sum(backend.cpu_times()[:2]) - database
    assert not outcome.failed
    cpu = f"CPU: Python {python:.2f} s, database {database:.2f} s"
    alerts = count_alerts(db) - alerts
    print(f"{title}: {len(outcome.done)} {unit}, {alerts} new alerts in {seconds:.2f} s ({cpu})", flush=True)
    return seconds


def deliver(db: Connection, settings: Settings, now: int) -> float:
    def drain() -> JobOutcome:
        courier = Courier(settings)
        courier.step(db, now)
        while courier.busy:
            courier.finished.wait()
            courier.step(db, now)
        assert outbox.waiting(db)[0] == 0
        return JobOutcome(range(scalar(int, db.execute("SELECT count(sent_at) FROM deliveries"))))

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.socket.listen(1024)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        db.execute("UPDATE contacts SET url = %s", (f"json://127.0.0.1:{server.server_port}",))
        seconds = timed(db, "notifier", drain, "messages")
        server.shutdown()
    return seconds


def count_alerts(db: Connection) -> int:
    return scalar(int, db.execute("SELECT count(*) FROM alerts"))


def populate(db: Connection, residents: int, team_size: int) -> None:
    home, team = simulate_home(), households.ensure_team(db, "Simulated care")
    db.execute("CREATE TEMPORARY TABLE routines (LIKE stays)")
    for seed in range(ORIGINALS):
        home_id = households.add_home(db, team, "Simulated home", ZONE)
        for room in home.rooms:
            households.ensure_room(db, home_id, room)
        resident_id = households.add_resident(db, home_id, "Simulated resident")
        routine = simulate_routine(home, FIRST, HISTORY_DAYS + 2, ZONE, CHANGES[seed : seed + 1], seed)
        db.execute(
            "INSERT INTO routines SELECT id, from_millis(s), from_millis(e), p"
            " FROM unnest(%b::int4[], %b::int8[], %b::int8[], %b::int2[]) AS new (id, s, e, p)",
            columns(stay_rows(resident_id, routine)),
        )
    db.execute("INSERT INTO stays SELECT * FROM routines WHERE start_at < from_millis(%s)", (DAY_END + HOUR,))
    settle_until(db, DAY_START)
    close_days(db, DAY_START)
    copy_originals(db, residents, team_size)
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


def copy_originals(db: Connection, residents: int, team_size: int) -> None:
    values = {"copies": residents - ORIGINALS, "since": DAY_START - LOOK_BACK, "bytes": STATE_BYTES}
    values["size"] = team_size
    for statement in (
        "INSERT INTO teams (name) SELECT 'Simulated ' || n FROM generate_series(1, %(copies)s, %(size)s) n",
        "INSERT INTO contacts (team_id, position, name, url, channel, trusted)"
        " SELECT id, 1, 'Simulated contact', '', 'JSON', true FROM teams",
        "INSERT INTO homes (team_id, name, timezone) SELECT t.id, h.name, h.timezone"
        " FROM homes h, teams t, generate_series(1, %(size)s) WHERE t.id <> h.team_id AND h.id = 1"
        " ORDER BY t.id LIMIT %(copies)s",
        "INSERT INTO residents (home_id, name) SELECT id, 'Simulated resident'"
        f" FROM homes WHERE id > {ORIGINALS}",
        "SET session_replication_role = replica",  # skips checking millions of foreign keys
        "INSERT INTO rooms SELECT h.id, number, r.name, kind FROM homes h, rooms r"
        f" WHERE r.home_id = 1 AND h.id > {ORIGINALS} ORDER BY 1, 2",
        f"INSERT INTO stays SELECT r.id, start_at, end_at, presence FROM {_COPIES.format('stays')}"
        " WHERE end_at > from_millis(%(since)s) ORDER BY date_trunc('hour', start_at), r.id",
        "UPDATE rhythms y SET closed_until = o.closed_until, next_close = o.next_close, profile = o.profile"
        f" FROM {_COPIES.format('rhythms')} WHERE y.resident_id = r.id",
        "UPDATE resident_states SET method_state = decode(repeat('00', %(bytes)s), 'hex')",
    ):
        db.execute(statement, values)
    for number in range(HISTORY_DAYS):  # a date at a time, so that rows lie on disk as they would in life
        db.execute(
            f"INSERT INTO day_summaries SELECT r.id, date, summary FROM {_COPIES.format('day_summaries')}"
            " WHERE date = %s ORDER BY r.id",
            (FIRST + timedelta(number),),
        )
    db.execute("RESET session_replication_role")


def settle_until(db: Connection, now: int) -> None:
    db.execute("UPDATE settlings SET settled_until = from_millis(%s)", (now,))
    db.execute("UPDATE resident_states SET newest_at = from_millis(%s), cadence_ms = 60000", (now,))


def catch_up_after_outage(db: Connection) -> None:
    """Store the morning's stays. Those of the last hour have just arrived, and nobody has been checked."""
    values = {"since": DAY_END + HOUR, "until": FIRST_ROUND, "outage": FIRST_ROUND - OUTAGE}
    for statement in (
        f"""INSERT INTO stays SELECT r.id, start_at, end_at, presence
            FROM residents r JOIN routines o ON o.resident_id = (r.id - 1) %% {ORIGINALS} + 1
            WHERE start_at >= from_millis(%(since)s) AND end_at <= from_millis(%(until)s)
            ORDER BY date_trunc('hour', start_at), r.id""",
        "UPDATE whereabouts SET judge_from = %(outage)s",
    ):
        db.execute(statement, values)
    db.execute("VACUUM ANALYZE whereabouts, check_requests")


def live_round(db: Connection, now: int) -> float:
    """Move everyone on to where their routine has them, as the pipeline would, and time a round."""
    db.execute(
        f"""
        WITH here AS MATERIALIZED (
            SELECT * FROM routines WHERE start_at <= from_millis(%(now)s) AND from_millis(%(now)s) < end_at
        ), moved AS (
            SELECT s.resident_id, s.since, s.presence AS was, here.start_at, here.presence
            FROM resident_states s JOIN here ON here.resident_id = (s.resident_id - 1) %% {ORIGINALS} + 1
        ), ended AS (
            INSERT INTO live_stays SELECT resident_id, since, start_at, was FROM moved WHERE since < start_at
        ), asked AS (
            INSERT INTO check_requests SELECT resident_id FROM moved WHERE since IS DISTINCT FROM start_at
        )
        UPDATE resident_states s SET newest_at = from_millis(%(now)s), since = start_at, presence = m.presence
        FROM moved m WHERE m.resident_id = s.resident_id
        """,
        {"now": now},
    )
    heartbeats.record(db, [(0, now, 1)])
    return timed(db, "live checks of those who are due", lambda: check_due(db, now))


if __name__ == "__main__":
    typer.run(main)
