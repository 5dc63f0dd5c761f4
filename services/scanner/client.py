"""Scan, keep, upload, forget: the loop that any watch should follow."""

import logging
import random
from collections.abc import Callable
from dataclasses import dataclass

import httpx
import msgspec

from hearthwatch.clock import MINUTE, SECOND, Clock, to_datetime
from hearthwatch.errors import InputError
from hearthwatch.protocols.messages import Receipt, Scan, Upload, encode

from .backlog import UnsentScans

SPACING = SECOND  # at least, between scans
FIRST_RETRY = 5 * SECOND
LONGEST_RETRY = MINUTE  # so that the end of an outage is not taken for the resident's silence
LONGEST_RETRY_AFTER = 10 * MINUTE

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Client:
    http: httpx.Client  # with the server's address and the watch's token
    backlog: UnsentScans
    take_scan: Callable[[], Scan | None]
    clock: Clock  # the time of day
    steady_clock: Clock  # never set back
    sleep: Callable[[int], object]  # for so many milliseconds
    burst: int = 5
    period: int = MINUTE
    surveying: bool = False
    failures: int = 0
    retry_at: int = 0

    def run(self) -> None:
        while True:
            started = self.steady_clock()
            self.scan()
            self.upload(until=started + self.period)
            self._sleep_until(started + (SPACING if self.surveying else self.period))

    def scan(self) -> int:
        """Add a burst to the backlog, and say how many scans it has. In a survey, one scan is a burst."""
        scans = []
        started = self.steady_clock()
        try:
            for index in range(1 if self.surveying else self.burst):
                self._sleep_until(started + index * SPACING)
                if (scan := self.take_scan()) is None:
                    break
                scans.append(scan)
        finally:
            if scans:
                self.backlog.add(scans)
        return len(scans)

    def upload(self, until: float = float("inf")) -> None:
        """Send the backlog, oldest first, until it is empty, an upload fails, or the next scans are due."""
        while self.backlog and self.steady_clock() >= self.retry_at:
            scans, files = self.backlog.oldest()
            if scans and not self._kept(scans):
                return
            self.backlog.forget(files)
            if self.steady_clock() >= until:
                return

    def _kept(self, scans: list[Scan]) -> bool:
        try:
            reply = self.http.post("/v1/scans", content=encode(Upload(scans, to_datetime(self.clock()))))
        except httpx.HTTPError as error:
            return self._failed(f"cannot reach the server ({error})")
        if reply.status_code == httpx.codes.UNAUTHORIZED:
            raise InputError("the server does not know this token: it is mistyped, or its watch was revoked")
        if not reply.is_success:
            return self._failed(
                f"the server answered {reply.status_code}", reply.headers.get("Retry-After", "")
            )
        try:
            receipt = msgspec.json.decode(reply.content, type=Receipt)
        except msgspec.DecodeError:  # a guest network's sign-in page answers 200 too
            return self._failed("the answer was not from Hearthwatch")
        if receipt.set_aside:
            log.warning(f"the server set {receipt.set_aside} scans aside: check this device's clock")
        if self.failures:
            log.info("the server is reached again")
        self.failures, self.surveying = 0, receipt.scan_continuously
        return True

    def _failed(self, why: str, retry_after: str = "") -> bool:
        wait = int(min(FIRST_RETRY << min(self.failures, 10), LONGEST_RETRY) * random.uniform(0.5, 1))
        if retry_after.isdecimal():
            wait = max(wait, min(int(retry_after[:9]) * SECOND, LONGEST_RETRY_AFTER))
        self.failures, self.surveying, self.retry_at = self.failures + 1, False, self.steady_clock() + wait
        log.warning(f"{why}; the scans are kept, and will be sent again")
        return False

    def _sleep_until(self, moment: int) -> None:
        self.sleep(max(0, moment - self.steady_clock()))
