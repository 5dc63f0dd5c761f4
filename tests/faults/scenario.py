"""Simulated residents whose watches keep uploading through faults, repeating and reordering as they go."""

import random
import threading
from datetime import UTC, datetime

import httpx
import numpy as np

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, wall_clock
from hearthwatch.domain.stays import Stays
from hearthwatch.localization import methods
from hearthwatch.protocols.messages import UPLOAD, decode
from hearthwatch.simulator import Watch, simulate_home, simulate_scans, simulate_survey, simulate_uploads
from tests.household import move_in
from tests.waiting import eventually

HOME = simulate_home(seed=3, access_points=16, noise=0.5)
DAYTIME = ("living room", "kitchen", "living room", "hall", "bathroom")
FUTURE = 2 * HOUR


class Scenario:
    """Each steady resident has two days of history. Each stuck one has been in the bathroom for two hours."""

    def __init__(self, seed, steady, stuck):
        self.chance = random.Random(seed)
        self.began = wall_clock() // SECOND * SECOND
        east = (12 - datetime.now(UTC).hour + 11) % 24 - 11  # so that it is about noon there
        self.timezone, self._east = f"Etc/GMT{-east:+}", east * HOUR
        self.model = methods.train(simulate_survey(HOME))
        self.steady, self.stuck = list(range(steady)), list(range(steady, steady + stuck))
        self.uploads = [self._uploads(number, seed) for number in self.steady + self.stuck]

    def move_in(self, db):
        homes = [move_in(db, self.began - 3 * DAY).install(self.model) for _ in self.uploads]
        db.execute("UPDATE homes SET timezone = %s", (self.timezone,))
        return homes

    def _uploads(self, number, seed):
        """The history, an upload for each ten minutes, and then one a second. Each with when it is sent."""
        is_stuck = number in self.stuck
        start = np.arange(self.began - (3 * HOUR if is_stuck else 2 * DAY), self.began + FUTURE, 10 * MINUTE)
        hour = (start + self._east) % DAY // HOUR
        rooms = np.array([HOME.rooms.index(room) for room in DAYTIME])[(np.arange(len(start)) + number) % 5]
        rooms[(hour < 7) | (hour >= 22)] = HOME.rooms.index("bedroom")
        rooms[is_stuck & (start >= self.began - 2 * HOUR)] = HOME.rooms.index("bathroom")
        stays = Stays(start, start + 10 * MINUTE, rooms.astype(np.int16))
        past = simulate_scans(HOME, stays[start < self.began], Watch(burst=1), seed + number)
        coming = simulate_scans(HOME, stays[start >= self.began], Watch(1, period=SECOND), seed + number)
        return [*simulate_uploads(past, scans_per_upload=2), *simulate_uploads(coming, scans_per_upload=1)]


class Uploader(threading.Thread):
    """One watch. It forgets an upload only once it has been answered with 2xx."""

    def __init__(self, url, home, uploads, seed):
        super().__init__(daemon=True)
        self.url, self.home, self.chance = url, home, random.Random(seed)
        self.unsent = list(uploads)
        self.unanswered = set()  # it may have been kept all the same
        self.late = []  # uploads of the past, which it slips in among the new ones
        self.accepted = []
        self.statuses = set()
        self.stopping = threading.Event()

    def take_history(self, before, hold_back):
        """The scans of the past that are to be sent now. A few, never neighbours, are held back."""
        history = [body for sent, body in self.unsent if sent <= before]
        del self.unsent[: len(history)]
        self.late = self.chance.sample(history[:-100:7], hold_back) if hold_back else []
        return [body for body in history if body not in self.late]

    def run(self):
        with httpx.Client(timeout=20, trust_env=False) as client:
            while not self.stopping.wait(0.1):
                due = sum(sent <= wall_clock() for sent, _ in self.unsent[:600])
                if due and self.post(client, [body for _, body in self.unsent[:due]]):
                    del self.unsent[:due]
                luck = self.chance.random()
                if luck < 0.01 and self.late and self.post(client, self.late[-1:]):
                    self.late.pop()
                elif luck > 0.9 and self.accepted:
                    self.post(client, self.chance.choices(self.accepted, k=2))
                elif luck > 0.85 and due == 0 and self.unsent[1][0] - wall_clock() < 2 * SECOND:
                    (now, first), (then, second) = self.unsent[:2]
                    self.unsent[:2] = (now, second), (then, first)
            eventually(lambda: not self.unanswered or self.post(client, list(self.unanswered)))

    def post(self, client, bodies):
        """Send them as one upload."""
        scans = b",".join(body.removeprefix(b'{"scans":[').removesuffix(b"]}") for body in bodies)
        headers = {"Authorization": f"Bearer {self.home.token}"}
        self.unanswered.update(bodies)
        try:
            status = client.post(self.url, content=b'{"scans":[%b]}' % scans, headers=headers).status_code
        except httpx.TransportError:
            return False
        self.statuses.add(status)
        if status == 202:
            self.accepted += bodies
            self.unanswered.difference_update(bodies)
        return status == 202

    def accepted_scans(self):
        scans = {scan.time: scan for body in set(self.accepted) for scan in decode(UPLOAD, body).scans}
        return [scans[time] for time in sorted(scans)]
