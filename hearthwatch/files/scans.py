"""Files of scans: a table with a row for each scan or for each reading, or uploads."""

import logging
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from functools import cache
from itertools import chain, islice, starmap
from typing import NamedTuple

import numpy as np

from hearthwatch.clock import SECOND
from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.header import (
    MAX_COLUMNS,
    MAX_TITLE_ROWS,
    Header,
    quoted,
    read_header,
    with_date,
    with_meanings,
)
from hearthwatch.files.hints import NO_HINTS, Hints
from hearthwatch.files.lines import Source, name_of, read_lines
from hearthwatch.files.reading_rows import ReadingRows, RowFacts, has_a_row_for_each_reading
from hearthwatch.files.readings import ReadingColumns
from hearthwatch.files.table import Block, read_blocks
from hearthwatch.files.times import TimeReader
from hearthwatch.files.uploads import read_uploads

MAX_PLACES = 32_767  # what a label can hold

_Position = tuple[float, float]

log = logging.getLogger(__name__)


class _Labelled(NamedTuple):
    scans: Scans
    places: list[str]  # empty unless the file is read as a survey
    positions: list[_Position]  # empty where the file gives none


def read_scans(source: Source, timezone: str | tzinfo = "UTC", hints: Hints = NO_HINTS) -> Iterator[Scans]:
    """The file's scans, a chunk at a time: in its own order, if it has a row for each."""
    return (part.scans for part in _read(source, timezone, hints, survey=False))


def read_survey(source: Source, timezone: str | tzinfo = "UTC", hints: Hints = NO_HINTS) -> Survey:
    """The scans in order of time. A room with `x` and `y` is at the mean position of its scans."""
    parts = list(_read(source, timezone, hints, survey=True))
    return survey_of(
        join_scans(part.scans for part in parts),
        [place for part in parts for place in part.places],
        [position for part in parts for position in part.positions],
    )


def read_access_point_names(source: Source, hints: Hints = NO_HINTS) -> dict[int, str]:
    """The heading of each access point's column, by its key, in a file that has such columns."""
    header, _ = _open(source, hints)
    return ReadingColumns(header).names() if header and "signal" not in header.meanings else {}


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


def place_name(position: _Position) -> str:
    return "({:.10g}, {:.10g})".format(*position)


def _open(source: Source, hints: Hints) -> tuple[Header | None, Iterator[str]]:
    """A table's header and the lines below it, or no header and all the lines of a file of uploads."""
    rest = read_lines(source)
    top = list(islice(rest, MAX_TITLE_ROWS))
    if next(filter(None, map(str.strip, top)), "").startswith("{"):
        return None, chain(top, rest)
    header, lines = read_header(name_of(source), chain(top, rest))
    header = with_meanings(header, ("time", "room", "x", "y", "charging", "worn"), hints)
    header = with_date(header, "time", hints)
    if has_a_row_for_each_reading(header, hints):
        header = with_meanings(header, ("access_point", "signal", "scan", "radio"), hints)
        for needed in ("access_point", "signal"):
            if needed not in header.meanings:
                raise header.lacks(needed, "though it seems to have a row for each reading")
    return header, lines


def _read(source: Source, timezone: str | tzinfo, hints: Hints, survey: bool) -> Iterator[_Labelled]:
    header, lines = _open(source, hints)
    if header is None:
        return (_Labelled(*part, []) for part in read_uploads(name_of(source), lines, survey))
    if survey and "room" not in header.meanings and not {"x", "y"} <= set(header.meanings):
        raise header.lacks("room", "or x and y, to say where each scan was taken")
    if "time" not in header.meanings:
        log.warning(f"{header.file} has no column of times: its scans are taken in order, a second apart")
    facts = _FactReader(header, TimeReader(header.file, timezone, hints.date_order), survey)
    return (_gathered if "signal" in header.meanings else _row_by_row)(header, lines, facts)


class _FactReader:
    """Reads what a row says besides its readings, whichever way the readings are laid out."""

    def __init__(self, header: Header, times: TimeReader, survey: bool) -> None:
        self._meanings, self._times, self._survey = set(header.meanings), times, survey
        self._room, self._metres, self._place = (
            cache(cells.surveyed_room),
            cache(cells.metres),
            cache(place_name),
        )
        self.count = 0  # of the rows read

    def read(self, block: Block) -> RowFacts:
        first, self.count = self.count, self.count + len(block.numbers)
        if "time" in self._meanings:
            (times,) = self._times.read(block, "time")
        else:
            times = np.arange(first, self.count) * SECOND
        off_wrist = np.zeros(len(times), np.bool_)
        for meaning, off in (("charging", True), ("worn", False)):
            if meaning in self._meanings:
                off_wrist |= [said is off for said in block.parse(meaning, cells.answer)]
        if not self._survey:
            return RowFacts(times, off_wrist, [], [])
        positions = []
        if {"x", "y"} <= self._meanings:
            positions = list(zip(block.parse("x", self._metres), block.parse("y", self._metres), strict=True))
        named = "room" in self._meanings
        places = block.parse("room", self._room) if named else list(map(self._place, positions))
        return RowFacts(times, off_wrist, places, positions)


def _row_by_row(header: Header, lines: Iterator[str], facts: _FactReader) -> Iterator[_Labelled]:
    columns = ReadingColumns(header)
    for block in read_blocks(header, lines, columns.short_cut):
        times, off_wrist, places, positions = facts.read(block)
        scans = Scans(times, columns.access_points, columns.read(block), off_wrist)
        if places and "time" not in header.meanings:
            _refuse_a_footer(block, scans, places)
        yield _Labelled(scans, places, positions)
    if not facts.count:
        raise InputError(f"{header.file} holds no scans")
    columns.report()


def _refuse_a_footer(block: Block, scans: Scans, places: list[str]) -> None:
    """With no time to give it away, a last row of totals or a remark would become a room."""
    if places.count(places[-1]) == 1 and (scans.rssi[-1] == NOT_HEARD).all():
        problem = f"{quoted(places[-1])} has no reading; remove the row if it is no scan"
        raise InputError(f"{block.header.file}, row {block.numbers[-1]}: {problem}")


def _gathered(header: Header, lines: Iterator[str], facts: _FactReader) -> Iterator[_Labelled]:
    rows = ReadingRows(header)
    for block in read_blocks(header, lines):
        rows.add(block, facts.read(block))
    if not facts.count:
        raise InputError(f"{header.file} holds no scans")
    return starmap(_Labelled, rows.scans())
