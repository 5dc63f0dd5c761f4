"""Kills and freezes real processes under load. `make test-faults SEED=…` runs it for longer."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import psutil
import psycopg
import pytest
from msgspec.structs import replace

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.protocols.messages import MAX_SCANS_PER_MESSAGE, Heartbeat
from hearthwatch.services.feeding import wait_until_stored
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.scheduler.jobs import catch_up
from hearthwatch.store.connection import connect
from hearthwatch.store.people import households
from hearthwatch.store.scans import heartbeats
from tests.faults.freezing import each, family, frozen
from tests.faults.scenario import Scenario, Uploader
from tests.waiting import eventually

pytestmark = pytest.mark.faults

SEED = int(os.environ.get("HEARTHWATCH_FAULT_SEED") or 0)
LONG = os.environ.get("HEARTHWATCH_FAULT_ROUNDS") == "long"
# A round's seconds for each freeze, and whether scans must flow again before the next fault. The long ones
# outlast a worker's session and the gateway's patience, and then a heartbeat's and an open transaction's.
ROUNDS = [(3, False), (20, True), (70, True)]
SESSION_SECONDS = 14  # a little longer than it takes a silent worker to lose its partitions


def kill(platform, name, seconds):
    each(family(platform.pid(name)), psutil.Process.kill)
    time.sleep(min(seconds, 5))  # it is started again at once


def freeze(platform, name, seconds):
    with frozen(family(platform.pid(name))):
        time.sleep(seconds)


def add_worker(platform, name, seconds):
    """A second worker joins, the first is frozen until its partitions have moved, and the second leaves."""
    platform.add(name, "processor")
    eventually(lambda: scans_stored_by(platform, name) > 0)
    freeze(platform, "processor", SESSION_SECONDS)
    time.sleep(min(seconds, 5))
    platform.stop(name)


def scans_stored_by(platform, name):
    with suppress(httpx.TransportError):
        for line in httpx.get(platform.metrics_url(name), trust_env=False).text.splitlines():
            if line.startswith("hearthwatch_scans_stored_total"):
                return float(line.split()[1])
    return 0


def plan(chance, parts, rounds):
    """Every fault for every part in every round, in a seeded order."""
    faults = [(fault, name, *round_) for round_ in rounds for fault in (kill, freeze) for name in parts]
    if "processor" in parts:
        faults += [(add_worker, f"processor-{number}", *round_) for number, round_ in enumerate(rounds, 2)]
    return chance.sample(faults, len(faults))


def inflict(platform, fault, name, seconds, then_flowing):
    print(f"{to_datetime(wall_clock()):%T} {fault.__name__} {name} {seconds} s")
    fault(platform, name, seconds)
    ended = wall_clock()
    if name in ("broker", "database"):
        platform.wait_until_ready(name)
    if then_flowing:  # or a process that had hung would be cured, unseen, by the next kill
        with platform.connect() as db:
            eventually(lambda: heartbeats.stored_until(db) > ended)


def outcome(db):
    """All that must not depend on the faults."""
    queries = {
        "scans": "SELECT resident_id, time FROM live_estimates",
        "stays": "SELECT * FROM stays",
        "days": "SELECT resident_id, date, days::text FROM days",
        "alerts": "SELECT resident_id, kind FROM alerts",
        "set aside": "SELECT reason, detail FROM set_aside",
    }
    return {name: sorted(db.execute(query)) for name, query in queries.items()}


def undisturbed(db, scenario, watches, settings, now):
    for home, watch in zip(scenario.move_in(db), watches, strict=True):
        scans, size = watch.accepted_scans(), MAX_SCANS_PER_MESSAGE
        arrivals = [home.arrival(scans[i : i + size]) for i in range(0, len(scans), size)]
        process_batch(db, ModelCache(), arrivals, now)
    process_batch(db, ModelCache(), [Arrival(0, Heartbeat(1, to_datetime(now), 1))], now)
    catch_up(db, now, settings)
    return outcome(db)


def is_delivered(url, webhook, stuck):
    """Whether the scheduler and the notifier, by themselves, have told of everyone who is stuck."""
    told = " ".join(body["title"] + body["message"] for body in webhook.got("carer"))
    with suppress(psycopg.OperationalError), connect(url) as db:
        unsettled = "SELECT FROM settlings JOIN resident_states USING (resident_id) WHERE seen_version = 0"
        return all(name in told for name in stuck) and not db.execute(unsettled).rowcount
    return False


@pytest.mark.timeout(7200 if LONG else 1200)
@pytest.mark.parametrize("mode", ["cluster", "one machine"] if LONG else ["cluster"])
def test_nothing_is_lost_or_invented_while_processes_are_killed_and_frozen(
    private_settings, db, webhook, mode
):
    kafka = mode == "cluster"
    rounds = ROUNDS[: 1 if not LONG else 3 if kafka else 2]
    path = ["gateway", "database", *(["processor", "broker"] if kafka else [])]
    scenario = Scenario(SEED, steady=5, stuck=3)
    settings = replace(private_settings, operator_url=webhook.url("operator"))
    with running_platform(settings, kafka, quiet=True) as platform, ExitStack() as stack:
        url = platform.settings.database_url
        with connect(url) as real:
            homes = scenario.move_in(real)
            real.execute("UPDATE residents SET name = 'Resident ' || id")
            add_contact(
                real,
                operator(wall_clock()),
                households.ensure_team(real, "Team"),
                "Carer",
                webhook.url("carer"),
            )
        address = f"{settings.local_url}/v1/scans"
        watches = [
            Uploader(address, *each_, SEED + n)
            for n, each_ in enumerate(zip(homes, scenario.uploads, strict=True))
        ]
        with httpx.Client(timeout=60, trust_env=False) as client:
            for number in scenario.steady:
                history = watches[number].take_history(scenario.began, hold_back=30)
                eventually(lambda watch=watches[number], history=history: watch.post(client, history))
                watches[number].start()
                stack.callback(watches[number].stopping.set)

        on_the_path = plan(scenario.chance, path, rounds)
        beside_it = plan(scenario.chance, ["scheduler", "notifier"], rounds)
        joining = dict(zip(scenario.chance.sample(range(len(beside_it)), 3), scenario.stuck, strict=True))
        with ThreadPoolExecutor(1) as thread:
            meanwhile = thread.map(lambda fault: inflict(platform, *fault), on_the_path)
            for step, (fault, name, seconds, _) in enumerate(beside_it):
                if step in joining:  # so that its alert is raised and delivered amid the faults
                    watches[joining[step]].start()
                    stack.callback(watches[joining[step]].stopping.set)
                inflict(platform, fault, name, seconds, then_flowing=False)
            list(meanwhile)

        stuck = [f"Resident {homes[number].resident_id}" for number in scenario.stuck]
        eventually(lambda: is_delivered(url, webhook, stuck), seconds=300)
        recovered = wall_clock()
        eventually(lambda: all(watch.unsent[0][0] > recovered for watch in watches), seconds=300)
        stack.close()
        for watch in watches:
            watch.join()
        with connect(url) as real:
            wait_until_stored(real, platform.settings)
            now = wall_clock()
            catch_up(real, now, platform.settings)
            found = outcome(real)
        logs = {log.name: log.read_text() for log in (settings.data_folder / "logs").iterdir()}

    expected = undisturbed(db, scenario, watches, settings, now)
    accepted = [(w.home.resident_id, scan.time) for w in watches for scan in w.accepted_scans()]
    assert expected["scans"] == accepted
    assert {(homes[number].resident_id, "long_stay") for number in scenario.stuck} <= set(expected["alerts"])
    assert expected["days"]
    for name, rows in expected.items():
        assert found[name] == rows, name
    assert [name for name, text in logs.items() if "Traceback" in text] == []  # a restart hides a crash
    # These watches retry ten times a second, which in a long outage runs into the rate limit.
    assert set().union(*(watch.statuses for watch in watches)) <= {202, 429, 503}
    for _, body in webhook.requests:
        assert "monitoring has" in body["title"] or any(
            name in body["title"] + body["message"] for name in stuck
        )
