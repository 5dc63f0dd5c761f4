"""Files of stays: a CSV of `start,end,room`."""

from collections.abc import Iterator
from datetime import tzinfo
from functools import cache
from typing import NamedTuple

import numpy as np

from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.lines import Source, name_of, read_lines
from hearthwatch.files.table import Header, read_blocks, read_header
from hearthwatch.files.times import TimeReader

MAX_ROOMS = 1000

_NOT_ROOMS = {name: presence for presence, name in NOT_ROOMS.items()}


class _Stay(NamedTuple):
    start: int
    end: int
    room: str
    row: int


def read_stays(source: Source, timezone: str | tzinfo = "UTC") -> tuple[Stays, tuple[str, ...]]:
    """The stays in order of time, and the names of the rooms that their presences index."""
    lines = read_lines(source)
    header = read_header(name_of(source), lines, ("start", "end", "room"))
    stays = _merged(header, sorted(_rows(header, lines, timezone)))
    if not stays:
        raise InputError(f"{header.file} holds no stays")
    starts, ends, names, _ = zip(*stays, strict=True)
    rooms = tuple(sorted(set(names) - _NOT_ROOMS.keys()))
    if len(rooms) > MAX_ROOMS:
        raise InputError(f"{header.file} names {len(rooms):,} rooms, and the limit is {MAX_ROOMS:,}")
    presences = _NOT_ROOMS | {room: index for index, room in enumerate(rooms)}
    presence = np.array([presences[name] for name in names], np.int16)
    return Stays(np.array(starts, np.int64), np.array(ends, np.int64), presence), rooms


def _rows(header: Header, lines: Iterator[str], timezone: str | tzinfo) -> Iterator[_Stay]:
    times = TimeReader(header.file, timezone)
    presence_name = cache(_presence_name)

    def time(row: int, column: str, cell: str) -> int:
        try:
            return times.read(cell)
        except ValueError as error:
            raise header.fault(row, column, error) from None

    for block in read_blocks(header, lines):
        times.preview(block.cells("start") + block.cells("end"))
        columns = block.cells("start"), block.cells("end"), block.parse("room", presence_name)
        for row, start, end, room in zip(block.numbers, *columns, strict=True):
            stay = _Stay(time(row, "start", start), time(row, "end", end), room, row)
            if stay.end < stay.start:
                raise header.fault(row, "end", "the stay ends before it starts")
            if stay.end > stay.start:
                yield stay


def _presence_name(cell: str) -> str:
    name = cells.room(cell)
    joined = name.replace(" ", "_").replace("-", "_")  # "Off wrist"
    return joined if joined in _NOT_ROOMS else name


def _merged(header: Header, ordered: list[_Stay]) -> list[_Stay]:
    """Rows of one room that touch or overlap are one stay."""
    stays = ordered[:1]
    for stay in ordered[1:]:
        last = stays[-1]
        if stay.room == last.room and stay.start <= last.end:
            if stay.end > last.end:
                stays[-1] = stay._replace(start=last.start)
        elif stay.start < last.end:
            raise header.fault(
                stay.row, "start", f"the stay starts before the one in row {last.row} has ended"
            )
        else:
            stays.append(stay)
    return stays
