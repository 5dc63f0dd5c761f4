"""Limits on size, rate and memory, enforced as a body arrives."""

import asyncio
import math
import time
import zlib
from collections.abc import Awaitable, Callable

from litestar.types import Receive

from hearthwatch.errors import InputError
from hearthwatch.store.people.watches import Watch

from .refusals import RefusalError, unavailable

MAX_BODY_BYTES = 32 * 2**20  # a day's backlog of 90 access points a scan is 16 MB
BODY_SECONDS = 300  # that backlog at 0.5 Mbit/s

# A request costs a watch one unit, and one more for each 16 KiB and for each 20 scans.
BYTES_PER_UNIT = 16 * 1024
SCANS_PER_UNIT = 20  # or tiny scans, each making a row of its own, would come cheap
UNITS_PER_SECOND = 5  # a survey sends about one request a second
BURST_UNITS = 6000  # two of the largest bodies, or three days of uploads sent one by one

# Bodies held at once. Large ones are refused first, so that backlogs cannot crowd out live uploads.
HELD_BYTES = 128 * 2**20
HELD_BYTES_FOR_LARGE = 96 * 2**20


BodyReader = Callable[[Watch, bytes], Awaitable[None]]


async def _ignore(watch: Watch, body: bytes) -> None:
    pass


class RateLimits:
    def __init__(self) -> None:
        self._held = 0
        self._paid_until: dict[int, float] = {}  # by watch: the generic cell rate algorithm

    def admit(self, watch: Watch, units: float) -> None:
        """Charge for a request. Only what the watch already owes can refuse it, so waiting always works."""
        wait = self._paid_until.get(watch.id, 0) - time.monotonic() - BURST_UNITS / UNITS_PER_SECOND
        if wait > 0:
            raise RefusalError(429, "rate", "this watch sends too much; send it again later", math.ceil(wait))
        self.charge(watch, units)

    def charge(self, watch: Watch, units: float) -> None:
        if not watch.recorded:  # a replay is run by the operator, and sends weeks in seconds
            paid_until = max(time.monotonic(), self._paid_until.get(watch.id, 0))
            self._paid_until[watch.id] = paid_until + units / UNITS_PER_SECOND

    async def read_body(
        self, watch: Watch, headers: dict[bytes, bytes], receive: Receive, over_rate: BodyReader = _ignore
    ) -> bytes:
        """The request's body, which counts against the memory limit until it is given to `release`.

        A small body that is refused for its watch's rate is first given to `over_rate`: it may hold an alarm.
        """
        encoding = headers.get(b"content-encoding", b"identity").lower()
        if encoding not in (b"identity", b"gzip", b"x-gzip", b"deflate"):
            raise RefusalError(415, "malformed", "send the body as it is, or with gzip or deflate")
        declared = int(headers.get(b"content-length", 0))
        _check_size(declared)
        refusal = self._admit_body(watch, declared)
        body = await self._receive(watch, receive, is_paid_for=declared > 0)
        if encoding != b"identity":
            body = _inflated(body, BYTES_PER_UNIT if refusal else MAX_BODY_BYTES, refusal)
            self.charge(watch, 0 if refusal else len(body) / BYTES_PER_UNIT)
        if refusal:
            await over_rate(watch, body)
            raise refusal
        self._hold(len(body), len(body))
        return body

    def release(self, body: bytes) -> None:
        self._held -= len(body)

    async def _receive(self, watch: Watch, receive: Receive, is_paid_for: bool) -> bytes:
        chunks, size, more = [], 0, True
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while more:
                    event = await receive()
                    if event["type"] != "http.request":
                        raise RefusalError(400, "disconnected", "the body was cut short")
                    chunk, more = event["body"], event["more_body"]
                    self._hold(len(chunk), size + len(chunk))
                    size += len(chunk)
                    if not is_paid_for:
                        self.charge(watch, len(chunk) / BYTES_PER_UNIT)
                    chunks.append(chunk)
        except TimeoutError:
            raise RefusalError(408, "timeout", f"the body took over {BODY_SECONDS} s to arrive") from None
        finally:
            self._held -= size
        return b"".join(chunks)

    def _hold(self, more: int, size: int) -> None:
        """Count so many more bytes, of a body that is then of that size, unless there is no room."""
        _check_size(size)
        if self._held + more > (HELD_BYTES if size < BYTES_PER_UNIT else HELD_BYTES_FOR_LARGE):
            raise unavailable("the gateway is busy")
        self._held += more

    def _admit_body(self, watch: Watch, declared: int) -> RefusalError | None:
        """As `admit`, but the refusal of a small body is given back, to be raised once that has been read."""
        try:
            self.admit(watch, 1 + declared / BYTES_PER_UNIT)
        except RefusalError as refusal:
            if 0 < declared <= BYTES_PER_UNIT:
                return refusal
            raise
        return None


def _inflated(body: bytes, limit: int, refusal: RefusalError | None) -> bytes:
    """A compressed body, which is never unpacked beyond the limit."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or zlib, by its header
    try:
        inflated = inflater.decompress(body, limit + 1)
    except zlib.error as error:
        raise refusal or InputError(
            f"the body is not compressed as its Content-Encoding says: {error}"
        ) from None
    _check_size(len(inflated))
    if not inflater.eof or inflater.unused_data:
        raise refusal or InputError("the compressed body is cut short, or has more after its end")
    return inflated


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise RefusalError(
            413, "too_large", f"a body holds at most {MAX_BODY_BYTES >> 20} MiB; send it in parts"
        )
