"""Files of stays: a row for each stay, for each change of room, or for each estimate."""

import logging
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, SECOND
from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.domain.segmenting import SCAN_LENGTH, segment
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError
from hearthwatch.files.header import Header, quoted, read_header, with_date, with_meanings
from hearthwatch.files.hints import NO_HINTS, Hints
from hearthwatch.files.lines import Source, name_of, read_lines
from hearthwatch.files.room_words import NO_DATA_WORD, meaning_of, spelled
from hearthwatch.files.table import read_blocks
from hearthwatch.files.times import TimeReader

MAX_ROOMS = 1000
LONGEST_OVERLAP = 10 * MINUTE  # sensors hold a room for some minutes; more is a wrong time, or two people

_NO_DATA = min(NOT_ROOMS) - 1  # as a presence, until such stays are left out

log = logging.getLogger(__name__)


class _Rows(NamedTuple):
    numbers: NDArray[np.int64]  # (n,) as a spreadsheet numbers them
    times: NDArray[np.int64]  # (1, n) starts, or (2, n) with ends
    words: list[str]


def read_stays(
    source: Source, timezone: str | tzinfo = "UTC", hints: Hints = NO_HINTS
) -> tuple[Stays, tuple[str, ...]]:
    """The stays in order of time, and the names of the rooms that their presences index."""
    header, lines = read_header(name_of(source), read_lines(source))
    header = with_meanings(header, ("start", "end", "room", "entity", "duration", "probability"), hints)
    header = with_date(header, "start", hints)
    for needed, why in (("start", "or time"), ("room", "to say where each stay was")):
        if needed not in header.meanings:
            raise header.lacks(needed, why)
    rows = _read_rows(header, lines, TimeReader(header.file, timezone, hints.date_order), hints.entity)
    presence, names = _presences(header.file, rows.words, hints.kinds)
    if "end" in header.meanings:
        stays = _without_overlaps(header, rows, presence)
    else:
        stays = _until_the_next(header, rows.times[0], presence, hints)
    stays = _joined(stays[(stays.end > stays.start) & (stays.presence != _NO_DATA)])
    if not len(stays):
        raise InputError(f"{header.file} holds no stays")
    visited = np.unique(stays.presence[stays.presence >= 0])
    renumbered = np.where(stays.presence < 0, stays.presence, np.searchsorted(visited, stays.presence))
    return Stays(stays.start, stays.end, renumbered.astype(np.int16)), tuple(names[room] for room in visited)


def _read_rows(header: Header, lines: Iterator[str], reader: TimeReader, entity: str | None) -> _Rows:
    """The rows of the one entity, which has to be named if there are several."""
    timed = [meaning for meaning in ("start", "end") if meaning in header.meanings]
    numbers: list[int] = []
    times, words, entities, word = [], [], set(), cache(spelled)
    for block in read_blocks(header, lines):
        if "entity" in header.meanings:
            whose = [cell.strip() for cell in block.cells("entity")]
            entities.update(whose)
            block = block if entity is None else block.only([each == entity for each in whose])
        if block.numbers:
            numbers += block.numbers
            times.append(reader.read(block, *timed))
            words += block.parse("room", word)
    entities.discard("")
    if entities and (len(entities) > 1 if entity is None else entity not in entities):
        shown = ", ".join(map(quoted, sorted(entities)[:10]))
        raise InputError(f"{header.file} has rows for {shown}: choose one with --entity")
    if not numbers:
        raise InputError(f"{header.file} holds no stays")
    return _Rows(np.array(numbers), np.hstack(times), words)


def _presences(file: str, words: list[str], kinds: Mapping[str, str]) -> tuple[NDArray[np.int16], list[str]]:
    """Each word's presence, and the rooms that those index."""
    meanings = {word: meaning_of(word, kinds) for word in sorted(set(words))}
    rooms = [word for word, meaning in meanings.items() if meaning is None]
    if len(rooms) > MAX_ROOMS:
        raise InputError(f"{file} names {len(rooms):,} rooms, and the limit is {MAX_ROOMS:,}")
    presence_of = {room: index for index, room in enumerate(rooms)}
    not_rooms = {name: presence for presence, name in NOT_ROOMS.items()} | {NO_DATA_WORD: _NO_DATA}
    for word, meaning in meanings.items():
        if meaning is not None:
            presence_of[word] = not_rooms[meaning]
            if word != spelled(meaning):
                log.warning(f"{file}: {quoted(word)} is read as {meaning}")
    return np.array([presence_of[word] for word in words], np.int16), rooms


def _until_the_next(
    header: Header, times: NDArray[np.int64], presence: NDArray[np.int16], hints: Hints
) -> Stays:
    """Stays from rows that have no end. A change lasts until the next, but a gap in samples is no data."""
    order = np.argsort(times, kind="stable")
    times, presence = times[order], presence[order]
    rows = hints.rows or ("samples" if "probability" in header.meanings else None)
    if rows is None and "duration" in header.meanings:
        raise InputError(
            f"{header.file} has durations, which are not read: add a column named end, "
            "or give --rows changes if each stay lasts until the next"
        )
    if rows is None:
        later = np.diff(times) > 0
        repeats = np.count_nonzero(later & (np.diff(presence) == 0))
        rows = "samples" if 2 * repeats > np.count_nonzero(later) else "changes"
        how = "a gap between them is no data" if rows == "samples" else "each lasts until the next"
        log.warning(f"{header.file} has no ends, and is read as --rows {rows}: {how}")
    if rows == "samples":
        return segment(times, presence).stays
    return Stays(times, np.append(times[1:], times[-1] + SCAN_LENGTH), presence)


def _without_overlaps(header: Header, rows: _Rows, presence: NDArray[np.int16]) -> Stays:
    """Each moment goes to the last stay that has begun and not ended, so one that is interrupted goes on."""
    start, end = rows.times
    if np.any(end < start):
        row = int(rows.numbers[np.argmax(end < start)])
        raise header.fault(row, header.heading("end"), "the stay ends before it starts")
    kept = np.flatnonzero((end > start) & (presence != _NO_DATA))
    kept = kept[np.lexsort((-end[kept], start[kept]))]
    start, end, presence, numbers = start[kept], end[kept], presence[kept], rows.numbers[kept]
    overlapped = np.flatnonzero(end[:-1] > start[1:])
    if not len(overlapped):
        return Stays(start, end, presence)
    edges = np.union1d(start, end)  # between two of them, one stay or none holds throughout
    latest = np.searchsorted(start, edges[:-1], "right") - 1
    holder = np.where(end[latest] > edges[:-1], latest, -1)
    clashes = []
    for stay in overlapped[::-1].tolist():
        held = holder[np.searchsorted(edges, start[stay]) : np.searchsorted(edges, end[stay])]
        held[held < 0] = stay
        for other in np.unique(held[presence[held] != presence[stay]]).tolist():
            overlap = min(end[stay], end[other]) - start[other]
            if overlap > LONGEST_OVERLAP:
                problem = (
                    f"the stay starts {overlap // MINUTE} minutes before the one in row {numbers[stay]} has "
                    "ended; mend a time, or keep each person's stays in a file of their own"
                )
                raise header.fault(numbers[other], header.heading("start"), problem)
            clashes.append((overlap, numbers[other]))
    if clashes:
        longest, row = max(clashes)
        log.warning(
            f"{header.file}: where two rooms overlap the later one wins: {len(clashes):,} in all, "
            f"at most by {longest / SECOND:.0f} s, in row {row}"
        )
    return Stays(edges[:-1], edges[1:], presence[holder])[holder >= 0]


def _joined(stays: Stays) -> Stays:
    """Stays in one room that touch are one stay."""
    if not len(stays):
        return stays
    broken = (stays.start[1:] > stays.end[:-1]) | (np.diff(stays.presence) != 0)
    first, last = np.r_[True, broken], np.r_[broken, True]
    return Stays(stays.start[first], stays.end[last], stays.presence[first])
