"""From a boxed care watch to an answered call for help, in Chromium, with a simulated watch on real TCP."""

import re
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from hearthwatch.actions.signing_in import first_run_link
from hearthwatch.clock import HOUR, SECOND
from hearthwatch.domain.presence import AWAY
from hearthwatch.domain.stays import Stays
from hearthwatch.services.gateway.app import create_app as create_gateway
from hearthwatch.services.notifier.run import Notifier
from hearthwatch.services.portal.app import create_app as create_portal
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.services.serving import combined
from hearthwatch.services.simulated_watch import TAKEN_OFF, SimulatedWatch
from hearthwatch.simulator.care_watches import PARK, CareWatch, simulate_care_watch
from hearthwatch.store.alerts import alerts
from tests.waiting import eventually
from tests.wrist import DEVICE_ID, Wrist

from .people import MovableClock
from .test_journey import HOME, Person, create_the_account_and_the_resident, link_in

pytestmark = pytest.mark.caregivers


def staying(presence, now):
    stay = Stays(np.array([now - HOUR]), np.array([now + HOUR]), np.array([presence], np.int16))
    return simulate_care_watch(HOME, stay, CareWatch(offline_spells_a_day=0))


def test_from_a_boxed_watch_to_an_answered_call(browser, serving, settings, db, webhook, tmp_path):
    clock, stop, port = MovableClock(), threading.Event(), free_port()
    settings = replace(settings, watch_port=port, watch_address="care.example.org:5093")
    watch = SimulatedWatch(("127.0.0.1", port), DEVICE_ID, staying(0, clock()), clock)
    with ExitStack() as stack:
        url = stack.enter_context(
            serving(combined(create_gateway(settings, clock), create_portal(settings, clock)))
        )
        stack.callback(stop.set)
        settings = replace(settings, public_url=url)
        notifier = Notifier(settings, stop, clock)
        threading.Thread(target=notifier.run, args=(settings.database_url,), daemon=True).start()
        carer = Person(browser, "phone", url, tmp_path)
        create_the_account_and_the_resident(carer, first_run_link(db, settings))

        connect_and_try(carer, watch, stop)
        assert alerts.list_alerts(db) == []
        survey_by_bursts(carer, watch, clock, db)

        carer.press("Say who is told")
        carer.type({"Name": "Sam", "Where to send alerts": webhook.url("sam")})
        carer.press("Add contact")
        carer.sees("Not tested")
        watch.life = staying(AWAY, clock())
        watch.raise_alarm()
        carer.page.goto(
            eventually(lambda: link_in([body["message"] for body in webhook.got("sam")], "help button"))
        )
        carer.sees("They pressed the help button", "call")
        expect(carer.page.get_by_role("link", name="map")).to_have_attribute("href", PARK.map_link)
        carer.press("Acknowledge")
        carer.sees("Sam has been on it")

        with Wrist(port) as impostor:
            impostor.send("LK").wait_for("LK")
            watch.raise_alarm()
            eventually(lambda: db.execute("SELECT FROM watch_links WHERE contested_at IS NOT NULL").rowcount)
        carer.page.goto(f"{url}/residents/1")
        carer.sees("Two connections claimed")
        carer.sees("Hearthwatch detects none", "resident")


def connect_and_try(carer, watch, stop):
    carer.sees("Which device will they wear?", "which-device")
    carer.press("A 4G care watch")
    carer.sees("pw,123456,ts#", "find-id")
    carer.type({"The watch’s id": f"ID:{DEVICE_ID};"})
    carer.press("Pair this watch")
    carer.sees("pw,123456,ip,care.example.org,5093#")
    carer.sees("Waiting for the watch to connect", "point-it")
    threading.Thread(target=watch.run, args=(stop,), daemon=True).start()
    carer.sees("The watch is connected")
    carer.press("Try the button")
    carer.sees("Hold the help button down", "try-button")
    watch.raise_alarm()
    carer.sees("The help button works")
    carer.press("Try taking it off")
    carer.sees("Take the watch off now")
    watch.raise_alarm(TAKEN_OFF)
    carer.sees("Taking it off is recognised", "tried")
    carer.press("Survey the rooms")


def survey_by_bursts(carer, watch, clock, db):
    """The clock is hurried on, a report at a time."""

    def surveyed():
        return db.execute("SELECT FROM survey_scans").rowcount

    for number, room in enumerate(HOME.rooms):
        watch.life = staying(number, clock())
        carer.press(re.compile(f"Start.*{room}"))
        carer.sees("of 20 scans", "survey")
        wanted = surveyed() + 20
        while (before := surveyed()) < wanted:
            clock.ahead += 18 * SECOND
            eventually(lambda: surveyed() > before)
        carer.sees("That is enough")
        carer.press("Finish this room")
    carer.press("Learn the rooms")
    carer.sees("recognised", "survey-quality")
    assert "Too few" not in carer.page.content()
    carer.press("Continue set-up")
    carer.sees("Its button works", "checklist")
