"""A simulated care watch's radio: it sends what `hearthwatch.simulator.care_watches` says, over real TCP."""

import select
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace

from hearthwatch.clock import SECOND, Clock
from hearthwatch.protocols.care_watch.commands import CONTENTS, WatchCommand
from hearthwatch.protocols.care_watch.frames import Frame, FrameSplitter
from hearthwatch.protocols.device_reports import DeviceReport
from hearthwatch.simulator.care_watches import CareWatchLife, frame_content

BUTTON, TAKEN_OFF, FALL = "16", "20", "21"  # its status bits
BURST_AFTER = range(4 * SECOND, 175 * SECOND, 18 * SECOND)  # ten reports follow a request
RESEND_AFTER = 30 * SECOND  # an unanswered alarm, and only once
TICK_SECONDS = 0.1
CONNECT_SECONDS = 5


class SimulatedWatch:
    def __init__(self, address: tuple[str, int], device_id: str, life: CareWatchLife, clock: Clock) -> None:
        self.life = life
        self.commands: deque[bytes] = deque(maxlen=100)  # the last that it was sent
        self._address, self._device_id, self._clock = address, device_id, clock
        self._sent_until = clock()
        self._burst: list[int] = []  # when its next reports are due
        self._alarms: deque[DeviceReport] = deque()  # unsent
        self._unanswered: tuple[int, DeviceReport] | None = None  # and when it is sent again

    def raise_alarm(self, bit: str = BUTTON) -> None:
        """Any thread may call this."""
        self._alarms.append(replace(self.life.asked(self._clock()), alarm=True, codes=frozenset({bit})))

    def run(self, stop: threading.Event) -> None:
        """Connect whenever it has a mobile signal, until `stop` is set."""
        while not stop.wait(TICK_SECONDS):
            if self.life.is_online(self._clock()):
                with suppress(OSError), socket.create_connection(self._address, CONNECT_SECONDS) as link:
                    self._converse(link, stop)

    def _converse(self, link: socket.socket, stop: threading.Event) -> None:
        splitter = FrameSplitter()
        self._send(link, [frame_content(self.life.heartbeat(self._clock()))])
        while not stop.is_set() and self.life.is_online(now := self._clock()):
            self._send(link, [frame_content(report) for report in self._due(now)])
            if select.select([link], [], [], TICK_SECONDS)[0]:
                if not (data := link.recv(4096)):
                    return
                self._send(
                    link, [echo for frame in splitter.feed(data) for echo in self._obey(frame.content)]
                )

    def _due(self, now: int) -> list[DeviceReport]:
        due = [report for _, report in self.life.unasked(self._sent_until, now)]
        due += [self.life.asked(at) for at in self._burst if at <= now]
        self._sent_until, self._burst = now, [at for at in self._burst if at > now]
        if self._unanswered and self._unanswered[0] <= now:
            due.append(self._unanswered[1])
            self._unanswered = None
        while self._alarms:
            due.append(self._alarms.popleft())
            self._unanswered = now + RESEND_AFTER, due[-1]
        return due

    def _obey(self, content: bytes) -> list[bytes]:
        """A command is answered with its own first word."""
        if content == b"AL":
            self._unanswered = None
        if content in (b"AL", b"LK"):
            return []
        if content == CONTENTS[WatchCommand.REPORT]:
            self._burst = [self._clock() + after for after in BURST_AFTER]
        self.commands.append(content)
        return [content.partition(b",")[0]]

    def _send(self, link: socket.socket, contents: list[bytes]) -> None:
        """Frames are joined, and cut in the middle, as a mobile network leaves them."""
        data = b"".join(Frame("3G", self._device_id, None, content).to_bytes() for content in contents)
        if data:
            link.sendall(data[: len(data) // 2])
            link.sendall(data[len(data) // 2 :])
