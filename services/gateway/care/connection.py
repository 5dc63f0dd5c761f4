"""One TCP connection. It belongs to the first paired id that it gives, and is told nothing until then."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from hearthwatch.domain.alarms import Alarm
from hearthwatch.protocols.care_watch.commands import CONTENTS, SETTINGS, WatchCommand, reply_to
from hearthwatch.protocols.care_watch.frames import Frame, FrameSplitter
from hearthwatch.protocols.care_watch.reports import is_alarm, read_report

from ..limits import BYTES_PER_UNIT
from ..refusals import RefusalError
from .wearers import Wearer

if TYPE_CHECKING:
    from .listener import Listener

STRANGER_BYTES = 8192  # that a connection may send without giving a paired id
SETTLE_SECONDS = 0.3  # of silence after a bracket, which then was the end of a miscounted frame
FLOOD_SECONDS = 1  # between reads from a watch that is over its rate


class WatchConnection(asyncio.Protocol):
    __slots__ = (
        *("_greeting", "_listener", "_settling", "_splitter", "_stranger_bytes", "_transport"),
        *("asked_at", "heard_at", "opened_at", "wearer"),
    )

    def __init__(self, listener: "Listener") -> None:
        self._listener = listener
        self._splitter = FrameSplitter()
        self._settling: asyncio.TimerHandle | None = None
        self._stranger_bytes = 0
        self._greeting: Frame | None = None  # the header of its first frame under a paired id
        self.wearer: Wearer | None = None
        self.opened_at = self.heard_at = listener.clock()
        self.asked_at = 0  # for reports

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._listener.opened(self)

    def data_received(self, data: bytes) -> None:
        if self._settling:
            self._settling.cancel()
        self._take(self._splitter.feed(data), len(data))
        if self._splitter.may_be_whole:
            self._settling = asyncio.get_running_loop().call_later(SETTLE_SECONDS, self._finish_frame)

    def eof_received(self) -> bool:
        """A watch that has finished sending may still be waiting for its alarm's answer."""
        self._finish_frame()
        asyncio.get_running_loop().call_later(FLOOD_SECONDS, self._transport.close)
        return True

    def connection_lost(self, error: Exception | None) -> None:
        self._finish_frame()
        self._listener.closed(self)

    def pause_writing(self) -> None:
        """It has left 64 KiB of answers unread."""
        self.close()

    def close(self) -> None:
        self._transport.abort()

    def command(self, command: WatchCommand, now: int) -> None:
        if command is WatchCommand.REPORT and self.wearer:
            self.asked_at = now
            self.wearer.reader.expect_burst(now)
        self._send(CONTENTS[command])

    def is_still_paired(self) -> bool:
        """Also takes up any change to the watch, such as the start of a survey."""
        device = self._greeting and self._listener.devices.find(self._greeting.device_id)
        if not (device and self.wearer and device.watch.id == self.wearer.watch.id):
            return False
        self.wearer.watch = device.watch
        return True

    def _finish_frame(self) -> None:
        self._take(self._splitter.finish(), 0)

    def _take(self, frames: Sequence[Frame], size: int) -> None:
        is_new = self._greeting is None and self._identify(frames)
        if self._greeting is None or self.wearer is None:
            self._stranger_bytes += size
            if self._stranger_bytes > STRANGER_BYTES:
                self.close()
        elif not self.is_still_paired():
            self.close()
        else:
            own = [frame for frame in frames if frame.device_id == self._greeting.device_id]
            self._read(self.wearer, self._within_rate(self.wearer, own, len(frames) + size / BYTES_PER_UNIT))
            for setting in SETTINGS if is_new else ():
                self._send(setting)

    def _identify(self, frames: Sequence[Frame]) -> bool:
        for frame in frames:
            if device := self._listener.devices.find(frame.device_id):
                self._greeting, self.wearer = (
                    frame._replace(content=b""),
                    self._listener.wearers.of(device.watch),
                )
                self.wearer.link_recorded_at = 0
                self._listener.identified(self, device.watch.id)
                return True
        return False

    def _within_rate(self, wearer: Wearer, frames: list[Frame], units: float) -> list[Frame]:
        """Over its rate, only a watch's alarms are read."""
        try:
            self._listener.wearers.intake.limits.admit(wearer.watch, units)
        except RefusalError:
            if not self._transport.is_closing():
                self._transport.pause_reading()
                asyncio.get_running_loop().call_later(FLOOD_SECONDS, self._resume)
            return [frame for frame in frames if is_alarm(frame.content)]
        return frames

    def _resume(self) -> None:
        if not self._transport.is_closing():
            self._transport.resume_reading()

    def _read(self, wearer: Wearer, frames: Sequence[Frame]) -> None:
        if not frames:
            return
        wearers = self._listener.wearers
        self.heard_at = self._listener.clock()
        reports = [read_report(frame.content) for frame in frames]
        readings = wearers.read(wearer, reports, self.heard_at, direct=True)
        for frame, reading in zip(frames, readings, strict=True):
            if reading.alarm:
                self._listener.start(self._answer_once_kept(wearer, frame, reading.alarm))
            else:
                self._answer(frame)
        wearers.hold(wearer, [reading.entry for reading in readings])

    async def _answer_once_kept(self, wearer: Wearer, frame: Frame, alarm: Alarm) -> None:
        with suppress(RefusalError):  # unanswered, the watch sends it again
            meaning = await self._listener.wearers.hear(wearer, alarm)
            self._answer(frame)
            if meaning and meaning.is_call:  # to find where they are
                self.command(WatchCommand.REPORT, self._listener.clock())

    def _answer(self, frame: Frame) -> None:
        if (reply := reply_to(frame.content)) and not self._transport.is_closing():
            self._transport.write(frame.answered(reply))

    def _send(self, content: bytes) -> None:
        if self._greeting and not self._transport.is_closing():
            self._transport.write(self._greeting.answered(content))
