"""Files of uploads: one body of `POST /v1/scans` or `POST /v1/surveys` a line."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import msgspec

from hearthwatch.domain.scans import Scans
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.readings import report_impossible
from hearthwatch.protocols.messages import MAX_SCANS_PER_MESSAGE, RoomName, Scan, Upload, decode, scans_of

Body = TypeVar("Body")


class _Line(Upload, frozen=True):
    room: RoomName | None = None


def decode_lines(
    file: str, lines: Iterable[str], decoder: msgspec.json.Decoder[Body]
) -> Iterator[tuple[int, Body]]:
    """Each line that is not empty, with its number."""
    for number, line in enumerate(lines, start=1):
        if not line.isspace():
            try:
                yield number, decode(decoder, line.encode())
            except InputError as error:
                raise InputError(
                    f"{file}, line {number}: {error} (each line must be one JSON object)"
                ) from None


def read_uploads(file: str, lines: Iterable[str], survey: bool) -> Iterator[tuple[Scans, list[str]]]:
    """Chunks of scans, and the room of each scan if the file is read as a survey."""
    scans = _scans(file, lines, survey)
    impossible = 0
    while part := list(islice(scans, MAX_SCANS_PER_MESSAGE)):
        chunk, dropped = scans_of([scan for scan, _ in part])
        impossible += dropped
        yield chunk, [room for _, room in part]
    report_impossible(file, impossible)


def _scans(file: str, lines: Iterable[str], survey: bool) -> Iterator[tuple[Scan, str]]:
    for number, line in decode_lines(file, lines, msgspec.json.Decoder(_Line)):
        try:
            room = cells.surveyed_room(line.room or "") if survey else ""
        except ValueError as error:
            raise InputError(f"{file}, line {number}, field room: {error}") from None
        for scan in line.scans:
            if scan.rssi is not None:  # a sign of life shows no place
                yield scan, room
