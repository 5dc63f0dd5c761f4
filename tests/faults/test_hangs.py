"""Processes that freeze and never wake, or wake only after minutes. These wait out the real limits."""

import os
import subprocess
import sys
import time

import psutil
import pytest
from msgspec.structs import replace

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact, send_test
from hearthwatch.alerts.watchdog import find_trouble
from hearthwatch.clock import SECOND, wall_clock
from hearthwatch.liveness import STUCK_SECONDS
from hearthwatch.services.runtime.platform import SERVICES, running_platform
from hearthwatch.store.people import households
from hearthwatch.text.notifications import local_time
from tests.faults.freezing import family, frozen
from tests.household import move_in
from tests.waiting import eventually

pytestmark = [
    pytest.mark.faults,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(os.environ.get("HEARTHWATCH_FAULT_ROUNDS") != "long", reason="make test-faults"),
]

STOPPED, RESUMED = "Hearthwatch: monitoring has stopped", "Hearthwatch: monitoring has resumed"
RESTARTED_WITHIN_SECONDS = 120
ANSWERED_WITHIN_SECONDS = 15


@pytest.fixture(params=["cluster", "one machine"])
def platform(request, private_settings, webhook):
    """It is monitoring one resident, who has one contact."""
    settings = replace(private_settings, operator_url=webhook.url("operator"))
    with running_platform(settings, kafka=request.param == "cluster", quiet=True) as platform:
        with platform.connect() as db:
            team = households.resident(db, move_in(db, wall_clock()).resident_id).team_id
            platform.carer = add_contact(db, operator(wall_clock()), team, "Carer", webhook.url("carer"))
        await_monitoring(platform)
        yield platform


def await_monitoring(platform):
    """Until scans have been stored, and the rules checked, since this call."""
    began = wall_clock()
    with platform.connect() as db:
        eventually(lambda: not find_trouble(db, now := wall_clock(), limit=now - began), seconds=600)


def services(platform):
    return {name: pid for name, pid in platform.pids().items() if name in SERVICES}


def test_every_service_that_freezes_is_replaced_within_two_minutes(platform, webhook):
    stuck = [psutil.Process(pid) for pid in services(platform).values()]
    with frozen(stuck):
        with platform.connect() as db:
            send_test(db, operator(wall_clock()), platform.carer)
        eventually(
            lambda: not {process.pid for process in stuck} & set(services(platform).values()),
            RESTARTED_WITHIN_SECONDS,
        )
    await_monitoring(platform)
    assert eventually(lambda: webhook.got("carer"))[0]["title"] == "Hearthwatch: test alert"


@pytest.mark.parametrize("platform", ["cluster"], indirect=True)
def test_no_service_is_restarted_for_waiting_on_a_frozen_broker(platform):
    before = services(platform)
    with frozen(family(platform.pid("broker"))):
        time.sleep(STUCK_SECONDS + 45)
        assert services(platform) == before
    await_monitoring(platform)


def test_a_frozen_database_is_named_at_once_restarts_nothing_and_is_one_true_outage(
    platform, private_settings, webhook
):
    def ask(*command):
        return subprocess.run(
            [sys.executable, "-m", "hearthwatch.services", *command],
            env=os.environ | private_settings.environment(),
            capture_output=True,
            text=True,
            timeout=ANSWERED_WITHIN_SECONDS,
        )

    time.sleep(15)  # for the notifier to learn of the contact
    before = services(platform)
    with frozen(family(platform.pid("database"))):
        froze_at = wall_clock()
        assert "does not answer" in ask("doctor").stdout
        assert "does not answer" in ask("alert", "list").stderr
        eventually(lambda: webhook.got("carer") and webhook.got("operator"), seconds=400)
        time.sleep(60)
        assert services(platform) == before
    woke_at = wall_clock()
    eventually(lambda: len(webhook.got("carer")) > 1)
    heard_at = wall_clock()
    time.sleep(150)  # longer than the watchdog's patience, after which it would speak again

    for who in ("carer", "operator"):
        assert [body["title"] for body in webhook.got(who)] == [STOPPED, RESUMED]
    starts = {local_time(at, "UTC") for at in range(froze_at - 20 * SECOND, froze_at + SECOND, SECOND)}
    ends = {local_time(at, "UTC") for at in range(woke_at, heard_at + SECOND, SECOND)}
    resumed = webhook.got("operator")[1]["message"]
    assert any(f"from {start} to {end}" in resumed for start in starts for end in ends)
