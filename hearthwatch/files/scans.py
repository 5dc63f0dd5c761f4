"""Files of scans: a CSV with `time`, `room` or `x`,`y`, and a column for each access point; or uploads."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.lines import Source, name_of, read_lines
from hearthwatch.files.readings import ReadingColumns
from hearthwatch.files.table import MAX_COLUMNS, MAX_TITLE_ROWS, Block, Header, read_blocks, read_header
from hearthwatch.files.times import TimeReader
from hearthwatch.files.uploads import read_uploads

MAX_PLACES = 32_767  # what a label can hold

_Position = tuple[float, float]


class _Labelled(NamedTuple):
    scans: Scans
    places: list[str]
    positions: list[_Position]  # empty where the file gives none


def read_scans(source: Source, timezone: str | tzinfo = "UTC") -> Iterator[Scans]:
    """The file's scans in its own order, a chunk at a time."""
    header, lines = _open(source)
    if header is None:
        return (scans for scans, _ in read_uploads(name_of(source), lines, survey=False))
    return (scans for _, scans in _table_scans(header, lines, timezone))


def read_survey(source: Source, timezone: str | tzinfo = "UTC") -> Survey:
    """The scans in order of time. A room with `x` and `y` is at the mean position of its scans."""
    header, lines = _open(source)
    if header is None:
        parts = [_Labelled(*part, []) for part in read_uploads(name_of(source), lines, survey=True)]
    else:
        parts = list(_table_survey(header, lines, timezone))
    return survey_of(
        join_scans(part.scans for part in parts),
        [place for part in parts for place in part.places],
        [position for part in parts for position in part.positions],
    )


def read_access_point_names(source: Source) -> dict[int, str]:
    """The heading of each access point's column, by its key. A file of uploads has no headings."""
    header, _ = _open(source)
    return ReadingColumns(header).names() if header else {}


def join_scans(chunks: Iterable[Scans]) -> Scans:
    """One or more chunks end to end, with a column for every access point in any of them."""
    parts = list(chunks)
    access_points = np.unique(np.concatenate([part.access_points for part in parts]))
    if len(access_points) > MAX_COLUMNS:
        raise InputError(f"the scans hear {len(access_points):,} access points; the limit is {MAX_COLUMNS:,}")
    times = np.concatenate([part.times for part in parts])
    rssi = np.full((len(times), len(access_points)), NOT_HEARD, np.int8)
    start = 0
    for part in parts:
        rssi[start : start + len(part), np.searchsorted(access_points, part.access_points)] = part.rssi
        start += len(part)
    return Scans(times, access_points, rssi, np.concatenate([part.off_wrist for part in parts]))


def survey_of(scans: Scans, places: list[str], positions: list[_Position] | None = None) -> Survey:
    """A survey from scans in any order, and the name and perhaps the position of the place of each."""
    rooms = tuple(sorted(set(places)))
    if len(rooms) > MAX_PLACES:
        raise InputError(f"the survey names {len(rooms):,} places; the limit is {MAX_PLACES:,}")
    label_of = {room: label for label, room in enumerate(rooms)}
    labels = np.array([label_of[place] for place in places], np.int16)
    coordinates = None
    if positions:
        sums = np.column_stack([np.bincount(labels, axis) for axis in np.transpose(positions)])
        coordinates = (sums / np.bincount(labels)[:, None]).round(6)
    order = np.argsort(scans.times, kind="stable")
    heard = (scans.rssi != NOT_HEARD).any(axis=0)
    rssi = np.ascontiguousarray(scans.rssi[order][:, heard])
    ordered = Scans(scans.times[order], scans.access_points[heard], rssi, scans.off_wrist[order])
    return Survey(ordered, rooms, labels[order], coordinates)


def _open(source: Source) -> tuple[Header | None, Iterator[str]]:
    """A table's header and the lines below it, or no header and all the lines of a file of uploads."""
    rest = read_lines(source)
    top = list(islice(rest, MAX_TITLE_ROWS))
    lines = chain(top, rest)
    if next(filter(None, map(str.strip, top)), "").startswith("{"):
        return None, lines
    return read_header(name_of(source), lines, ("time",)), lines


def _table_scans(
    header: Header, lines: Iterator[str], timezone: str | tzinfo
) -> Iterator[tuple[Block, Scans]]:
    columns, times = ReadingColumns(header), TimeReader(header.file, timezone)
    block = None
    for block in read_blocks(header, lines, columns.short_cut):
        when = times.read_column(block, "time")
        off_wrist = np.zeros(len(when), np.bool_)
        for column, off in (("charging", True), ("worn", False)):
            if column in header.columns:
                off_wrist |= [said is off for said in block.parse(column, cells.answer)]
        yield block, Scans(when, columns.access_points, columns.read(block), off_wrist)
    if block is None:
        raise InputError(f"{header.file} holds no scans")
    columns.report()


def _table_survey(header: Header, lines: Iterator[str], timezone: str | tzinfo) -> Iterator[_Labelled]:
    has_room, has_position = "room" in header.columns, {"x", "y"} <= set(header.columns)
    if not has_room and not has_position:
        raise InputError(
            f"{header.file} needs a column named room, or x and y, to say where each scan was taken"
        )
    room, metres, place = cache(cells.surveyed_room), cache(cells.metres), cache(place_name)
    for block, scans in _table_scans(header, lines, timezone):
        positions = []
        if has_position:
            positions = list(zip(block.parse("x", metres), block.parse("y", metres), strict=True))
        yield _Labelled(
            scans, block.parse("room", room) if has_room else list(map(place, positions)), positions
        )


def place_name(position: _Position) -> str:
    return "({:.10g}, {:.10g})".format(*position)
