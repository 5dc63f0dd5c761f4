"""From an empty system to an acknowledged alert, in Chromium, on the real gateway, notifier and database."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from hearthwatch.actions.signing_in import first_run_link
from hearthwatch.clock import HOUR, MINUTE, to_datetime, wall_clock
from hearthwatch.domain.scans import Scans
from hearthwatch.domain.stays import Stays
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.scheduler.jobs import catch_up
from hearthwatch.simulator import simulate_home, simulate_scans, simulate_survey, simulate_uploads

pytestmark = pytest.mark.caregivers

HOME = simulate_home(rooms={room: room for room in ("bathroom", "bedroom", "kitchen")}, access_points=12)
NAME = "<b>O'Neil</b> (simulated)"
SCREENS = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}


@pytest.fixture
def inbox():
    """A webhook, standing where a phone's app would. It gives its address and the messages so far."""
    messages = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"json://127.0.0.1:{server.server_port}/", messages
        server.shutdown()


class Person:
    """Someone at a browser. Each page must fit the screen and load nothing from elsewhere."""

    def __init__(self, browser, screen, origin, folder):
        self.page = browser.new_context(viewport=SCREENS[screen], timezone_id="Europe/London").new_page()
        self.page.set_default_timeout(180_000)
        self.folder, self.faults = folder, []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        self.page.on("request", lambda sent: sent.url.startswith(origin) or self.faults.append(sent.url))

    def press(self, name):
        self.page.get_by_role("button", name=name).or_(self.page.get_by_role("link", name=name)).first.click()

    def type(self, fields):
        for label, value in fields.items():
            self.page.get_by_label(re.compile(rf"^\s*{label}")).first.fill(value)

    def sees(self, text, picture=None):
        expect(self.page.locator("main")).to_contain_text(text)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert self.page.locator("b").count() == 0
        assert self.faults == []
        if picture:
            self.page.screenshot(path=self.folder / f"{picture}.png", full_page=True)


@pytest.mark.parametrize("screen", SCREENS)
def test_from_an_empty_system_to_an_acknowledged_alert(
    screen, browser, settings, db, inbox, eventually, tmp_path
):
    address, messages = inbox
    with running_platform(settings, services=("gateway", "notifier"), quiet=True):
        catch_up(db, wall_clock(), settings)
        carer, relative = (Person(browser, screen, settings.base_url, tmp_path) for _ in range(2))
        create_the_account_and_the_resident(carer, first_run_link(db, settings))
        send = pair_a_watch(carer, settings, db)
        survey_the_rooms(carer, send, eventually)

        add_a_contact_and_send_a_test(carer, address)
        relative.page.goto(eventually(lambda: link_in(messages, "This is a test")))
        carer.sees("Sent to Sam", "test-alert")
        relative.press("Acknowledge")
        carer.sees("Acknowledged by Sam")
        carer.page.goto(f"{settings.base_url}/residents/1/setup")
        carer.sees("Set-up is complete", "set-up-done")

        send(scans_in("bathroom", wall_clock() - 100 * MINUTE, wall_clock()))
        catch_up(db, wall_clock(), settings)
        carer.press("Residents")
        carer.sees("Needs someone now", "triage")
        relative.page.goto(eventually(lambda: link_in(messages, "bathroom")))
        relative.sees("1 Example Lane", "alert")
        expect(relative.page.get_by_role("link", name="Call")).to_have_attribute("href", "tel:02079460000")
        assert db.execute("SELECT state FROM alerts WHERE kind = 'long_stay'").fetchall() == [("open",)]

        relative.type({"Note": "Driving over"})
        relative.press("Acknowledge")
        relative.sees("Sam has been on it", "acknowledged")
        carer.page.reload()
        carer.sees("Sam is on it")
        carer.press(NAME)
        carer.sees("Driving over")
        carer.press("Resolve")
        carer.press("Resolve anyway")
        carer.sees("Resolved by Alex")
        carer.press("See their day")
        carer.sees("In the bathroom since", "resident")
    logs = "".join(log.read_text() for log in (settings.data_folder / "logs").iterdir())
    assert not re.search(r"Neil|/a/|/welcome/", logs)


def create_the_account_and_the_resident(carer, link):
    carer.page.goto(link)
    carer.sees("Welcome", "welcome")
    carer.type(
        {"Your name": "Alex", "E-mail": "alex@care.test", "Password": "four plain words", "Team": "Us"}
    )
    carer.press("Create my account")
    carer.sees("Begin with the person", "add-resident")
    expect(carer.page.get_by_label("Time zone")).to_have_value("Europe/London")
    carer.type({"Resident’s name": NAME, "Their phone": "020 7946 0000", "A name for the home": "=1+1"})
    carer.type({"Address": "1 Example Lane", "Rooms": "Kitchen, bathroom, bedroom"})
    carer.press("Add and continue")
    carer.sees(f"Set up {NAME}", "checklist")
    carer.press("Record consent")
    carer.sees("Explain this first", "consent")
    carer.press("Record their consent")


def pair_a_watch(carer, settings, db):
    """Gives a function that uploads scans as that watch, and gives the last reply."""
    carer.press("Pair a watch")
    carer.press("Show the QR code")
    carer.sees("Waiting for the first scan", "pairing")
    url, token = (carer.page.locator(name).inner_text() for name in ("#url", "#token"))
    db.execute("UPDATE watches SET paired_at = paired_at - interval '3 hours'")  # to have a past to send

    def send(scans):
        [(_, body)] = simulate_uploads(scans, scans_per_upload=len(scans))
        upload = json.loads(body) | {"sent": to_datetime(wall_clock()).isoformat()}  # its clock is right
        headers = {"Authorization": f"Bearer {token}"}
        return (
            httpx.post(url, json=upload, headers=headers, timeout=180, trust_env=False)
            .raise_for_status()
            .json()
        )

    send(scans_in("kitchen", wall_clock() - 2 * HOUR, wall_clock() - 110 * MINUTE))
    carer.sees("Scans are arriving")
    carer.press("Survey the rooms")
    return send


def survey_the_rooms(carer, send, eventually):
    survey = simulate_survey(HOME, scans_per_room=150)
    idle = scans_in("kitchen", wall_clock() - 2 * HOUR, wall_clock() - 119 * MINUTE)
    carer.sees("No scans", "survey-rooms")
    for label, room in enumerate(survey.rooms):
        carer.press(re.compile(f"Start.*{room}"))
        carer.sees("Waiting for the watch")
        eventually(lambda: send(idle)["scan_continuously"])
        taken = survey.scans[survey.labels == label]
        for first, way in ((0, "middle of the room"), (50, "Walk slowly"), (100, "usual spot")):
            expect(carer.page.locator("[aria-current=step]")).to_contain_text(way)
            part = taken[first : first + 50]
            send(Scans(wall_clock() + np.arange(50), part.access_points, part.rssi, part.off_wrist))
            carer.sees(f"{first + 50} of 150 scans", f"survey-{first}")
        carer.press("Finish this room")
        eventually(lambda: not send(idle)["scan_continuously"])
    carer.press("Learn the rooms")
    carer.sees("recognised", "survey-quality")
    expect(carer.page.locator(".badge", has_text="Good")).to_have_count(3)
    carer.press("Continue set-up")


def add_a_contact_and_send_a_test(carer, address):
    carer.press("Say who is told")
    carer.type({"Name": "Sam", "Where to send alerts": address})
    carer.sees("Nobody in this team", "add-contact")
    carer.press("Add contact")
    carer.sees("Not tested", "contacts")
    carer.press("Send a test alert")


def scans_in(room, start, end):
    return simulate_scans(
        HOME, Stays(np.array([start]), np.array([end]), np.array([HOME.rooms.index(room)], np.int16))
    )


def link_in(messages, words):
    links = re.findall(r"http\S+/a/\w+", " ".join(message for message in messages if words in message))
    return links[0] if links else None
