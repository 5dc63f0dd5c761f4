"""From a stream of bytes to frames, and back: `[MAKER*ID*LENGTH*CONTENT]`, or with `INDEX*` before LENGTH.

Neither the length nor the closing bracket can be trusted alone. Some watches miscount, and a network's name
may hold brackets.
"""

import re
from typing import NamedTuple

MAX_CONTENT_BYTES = 2048  # a report of six networks is under 600; of voice and pictures, the rest is skipped
MAX_ID_CHARACTERS = 32  # an IMEI has 15
MAX_HEADER_BYTES = MAX_ID_CHARACTERS + len("[ZJ**0001*0002*")
REPORT_WORDS = (b"UD", b"AL", b"WT")  # what the content of a report starts with

_HEADER = re.compile(
    rb"\[(?P<maker>\w\w)\*(?P<id>\w{1,%d})\*(?:(?P<index>[0-9A-Fa-f]{4})\*)?(?P<length>[0-9A-Fa-f]{4})\*"
    % MAX_ID_CHARACTERS
)
_NUMBER_AND_BRACKET = re.compile(rb",-?[0-9.]+\]")  # how a report ends, and a network's name hardly ever


class Frame(NamedTuple):
    maker: str
    device_id: str
    number: str | None  # the INDEX, which the answer repeats
    content: bytes

    def to_bytes(self) -> bytes:
        header = (self.maker, self.device_id, self.number, f"{len(self.content):04x}")
        return b"[%s*%s]" % ("*".join(filter(None, header)).encode(), self.content)

    def answered(self, content: bytes) -> bytes:
        """The bytes of a frame to the watch that sent this one."""
        return self._replace(content=content).to_bytes()


class FrameSplitter:
    """Gives the same frames however the bytes are cut up, skips what is no frame, and holds at most 2 KiB."""

    __slots__ = ("_held",)

    def __init__(self) -> None:
        self._held = b""

    def feed(self, data: bytes) -> list[Frame]:
        """The frames that these bytes complete."""
        held, start = self._held + data, 0
        frames: list[Frame] = []
        while header := _HEADER.search(held, start):
            end = _content_end(held, header)
            if end is None:
                self._held = held[header.start() :]
                return frames
            frames.append(_frame(header, held[header.end() : end]))
            start = end
        self._held = held[max(start, len(held) - MAX_HEADER_BYTES) :].lstrip(b"]")
        return frames

    @property
    def may_be_whole(self) -> bool:
        """What is held ends in a bracket. If nothing follows soon, that was the end of a frame."""
        return self._held.endswith(b"]")

    def finish(self) -> list[Frame]:
        """No more is coming: the frame that is held, if any. An alarm that was cut short is still one."""
        held, self._held = self._held, b""
        header = _HEADER.match(held)
        return [_frame(header, held[header.end() : _cut_end(held, header, len(held))])] if header else []


def _content_end(held: bytes, header: re.Match[bytes]) -> int | None:
    """Where the frame's content ends, or None if that cannot be told yet."""
    start = header.end()
    limit = start + MAX_CONTENT_BYTES
    following = _HEADER.search(held, start, limit + MAX_HEADER_BYTES)
    stop = min(limit, following.start()) if following else limit
    if held.startswith(REPORT_WORDS, start):
        closing = _NUMBER_AND_BRACKET.search(held, start, stop)
        declared = start + int(header["length"], 16)
        ends = [closing.end() - 1 if closing else -1, held.find(b"]", declared, min(declared + 1, stop))]
    else:
        ends = [held.find(b"]", start, stop)]
    if found := [end for end in ends if end >= 0]:
        return min(found)
    return _cut_end(held, header, stop) if following or len(held) >= limit + MAX_HEADER_BYTES else None


def _cut_end(held: bytes, header: re.Match[bytes], stop: int) -> int:
    """The end of a content that stops here: its last bracket, or else its last whole field."""
    last = max(held.rfind(mark, header.end(), stop) for mark in (b"]", b","))
    return stop if last < 0 else last


def _frame(header: re.Match[bytes], content: bytes) -> Frame:
    index = header["index"].decode() if header["index"] else None
    return Frame(header["maker"].decode(), header["id"].decode(), index, content)
