"""Times calls for help, from an alarm's last byte to its contact's webhook, in a process of their own.

Each comes from another resident's care watch, over a new connection. Before every tenth, that watch sends a
day's stored reports down the same connection.
"""

import json
import re
import socket
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.clock import DAY, MINUTE, SECOND, wall_clock
from hearthwatch.pipeline.training import train_home_from
from hearthwatch.protocols.care_watch.frames import Frame
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.simulator import simulate_home, simulate_routine, simulate_survey
from hearthwatch.simulator.care_watches import frame_content, simulate_care_watch
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import care_watches, households

EVERY_SECONDS = 1.03  # out of step with every round of the services
BACKLOG_EVERY = 10  # alarms
BACKLOG_REPORTS = 1440
PATIENCE_SECONDS = 60  # after the last, and then a call counts as lost

HOME = simulate_home()


def callers_in(seconds: int) -> int:
    return int(seconds / EVERY_SECONDS)


def enrol_callers(db: Connection, count: int, webhook_port: int) -> None:
    """A team of their own, whose one contact is a webhook."""
    now = wall_clock()
    team = households.ensure_team(db, "Simulated callers")
    home = households.add_home(db, team, "Simulated", "UTC")
    train_home_from(db, home, simulate_survey(HOME), wall_clock)
    with db.transaction():
        for number in range(count):
            resident = households.add_resident(db, home, f"Caller {number}")
            care_watches.pair_care_watch(db, resident, f"caller{number}", now - 2 * DAY)
    add_contact(db, operator(now), team, "Simulated carer", f"json://127.0.0.1:{webhook_port}/")


def time_calls(count: int, start: int, watch_port: int, webhook_port: int) -> dict[str, object]:
    heard: dict[int, float] = {}

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "help button" in message["message"]:
                heard.setdefault(int(re.findall(r"Caller (\d+)", message["title"])[0]), time.monotonic())
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    life = simulate_care_watch(HOME, simulate_routine(HOME, date(2024, 3, 4), 1))
    day = [life.asked(each) for each in life.scans.times[:BACKLOG_REPORTS].tolist()]
    sent = []
    with ThreadingHTTPServer(("127.0.0.1", webhook_port), Webhook) as server, ExitStack() as links:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for number in range(count):
            data = _frames(number, day if number % BACKLOG_EVERY == 0 else day[-1:])
            time.sleep(max(0, (start - wall_clock()) / SECOND + number * EVERY_SECONDS))
            links.enter_context(socket.create_connection(("127.0.0.1", watch_port))).sendall(data)
            sent.append(time.monotonic())
        while len(heard) < count and time.monotonic() < sent[-1] + PATIENCE_SECONDS:
            time.sleep(0.1)
        server.shutdown()
    seconds = np.array([heard.get(number, at + PATIENCE_SECONDS) - at for number, at in enumerate(sent)])
    return {
        "alarms": count,
        "alarms_lost": count - len(heard),
        "alarm_p50_seconds": round(float(np.median(seconds)), 3),
        "alarm_p99_seconds": round(float(np.percentile(seconds, 99)), 3),
        "alarm_slowest_behind_backlog": round(float(seconds[::BACKLOG_EVERY].max()), 3),
    }


def _frames(number: int, reports: list[DeviceReport]) -> bytes:
    """All but the last as stored reports, a minute apart, and then that one as an alarm."""
    now = wall_clock()
    *stored, last = (
        replace(report, time=now - age * MINUTE, stored=age > 0)
        for age, report in zip(reversed(range(len(reports))), reports, strict=True)
    )
    contents = map(frame_content, [*stored, replace(last, alarm=True, codes=frozenset({"16"}))])
    return b"".join(Frame("3G", f"caller{number}", None, content).to_bytes() for content in contents)
