"""Tables with a row for each reading, as Wi-Fi loggers write them: which rows make up each scan."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.domain.access_points import access_point_keys
from hearthwatch.domain.scans import NOT_HEARD_DBM, Scans, tabulate
from hearthwatch.errors import InputError
from hearthwatch.files import cells
from hearthwatch.files.columns import is_bssid, is_value
from hearthwatch.files.header import MAX_COLUMNS, Header, candidates
from hearthwatch.files.hints import Hints
from hearthwatch.files.readings import report_impossible
from hearthwatch.files.table import Block

READING_GAP = 2 * SECOND  # between rows of one scan, where each has a time of its own: a channel takes less
LONGEST_SCAN = 30 * SECOND  # rows further apart are two scans, though their number is the same
FEWEST_READINGS = 1.5  # in the average scan: with fewer, the rows were not put together
SCANS_IN_A_CHUNK = 1000

_OTHER_RADIOS = {"bt", "ble", "bluetooth", "gsm", "cdma", "wcdma", "umts", "lte", "nr"}
_NOT_HEARD = NOT_HEARD_DBM[0]

Integers = NDArray[np.int64]
_Position = tuple[float, float]


class RowFacts(NamedTuple):
    """What n rows say besides their readings."""

    times: Integers
    off_wrist: NDArray[np.bool_]
    places: list[str]  # or none
    positions: list[_Position]  # or none


def has_a_row_for_each_reading(header: Header, hints: Hints) -> bool:
    """Whether a column names access points, where otherwise the headings do."""
    if "access_point" in hints.columns:
        return bool(hints.columns["access_point"])
    if any(map(is_bssid, header.headings)):
        return False
    naming, signals = candidates(header, "access_point"), candidates(header, "signal", hints)
    if naming:  # with one name throughout and many signals, it is the scanner's own address
        return len(signals) == 1 or len(set(header.sample(naming[0]))) > 1
    if len(signals) != 1 or "time" not in header.meanings:
        return False
    # One column of dBm, and many rows for each time: are there names beside it that were not recognised?
    times = header.sample(header.meanings.index("time"))
    others = (
        column for column, meaning in enumerate(header.meanings) if not meaning and column != signals[0]
    )
    varied = (set(header.sample(column)) for column in others)
    return 2 * len(set(times)) <= len(times) and any(map(_are_names, varied))


class ReadingRows:
    """Takes a whole file's rows, since those of one scan may lie anywhere in it, and gives its scans."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._numbers: dict[Any, int] = defaultdict(count().__next__)  # of places and scans, as they come
        self._dbm = cache(_dbm)
        self._blocks: list[tuple[NDArray[Any], ...]] = []

    def add(self, block: Block, facts: RowFacts) -> None:
        meanings, nothing = self._header.meanings, [None] * len(facts.times)
        names = block.parse("access_point", _name)
        dbm = np.array(block.parse("signal", self._dbm))
        dbm[[not name for name in names]] = _NOT_HEARD
        places = self._numbered(list(zip(facts.places or nothing, facts.positions or nothing, strict=True)))
        scans = self._numbered(block.cells("scan") if "scan" in meanings else nothing)
        times = facts.times if "time" in meanings else np.zeros_like(facts.times)
        radios = block.cells("radio") if "radio" in meanings else [""] * len(names)
        is_wifi = np.array([radio.strip().lower() not in _OTHER_RADIOS for radio in radios])
        columns = times, places, scans, access_point_keys(names), dbm, facts.off_wrist
        self._blocks.append(tuple(column[is_wifi] for column in columns))

    def scans(self) -> Iterator[tuple[Scans, list[str], list[_Position]]]:
        """Chunks of scans in order of time, with the place and the position of each where there are any."""
        header = self._header
        columns = [np.concatenate(parts) for parts in zip(*self._blocks, strict=True)]
        order = np.lexsort(columns[2::-1])
        times, places, scans, keys, dbm, off_wrist = (column[order] for column in columns)
        if not np.any((dbm < 0) & (dbm != _NOT_HEARD)):
            raise InputError(
                f"{header.file}: the column {header.heading('signal')} holds no Wi-Fi reading in dBm, "
                "such as -61; if another does, give --column signal=HEADING"
            )
        if (heard := len(np.unique(keys))) > MAX_COLUMNS:
            raise InputError(f"{header.file} names {heard:,} access points; the limit is {MAX_COLUMNS:,}")
        firsts = _first_rows(times, places, scans, keys)
        if heard > 1 and len(times) < FEWEST_READINGS * len(firsts) and "scan" not in header.meanings:
            raise InputError(
                f"{header.file}: its times do not show which rows make up a scan; "
                "number the scans in a column, and give --column scan=HEADING"
            )
        when = times[firsts] if "time" in header.meanings else np.arange(len(firsts)) * SECOND
        edges, numbered, impossible = np.append(firsts, len(times)), list(self._numbers), 0
        for start in range(0, len(firsts), SCANS_IN_A_CHUNK):
            part, bounds = slice(start, start + SCANS_IN_A_CHUNK), edges[start : start + SCANS_IN_A_CHUNK + 1]
            rows = slice(bounds[0], bounds[-1])
            access_points, rssi, dropped = tabulate(np.diff(bounds), keys[rows], dbm[rows])
            impossible += dropped
            labels = [numbered[place] for place in places[firsts[part]]]
            yield (
                Scans(when[part], access_points, rssi, off_wrist[firsts[part]]),
                [place for place, _ in labels if place],
                [position for _, position in labels if position],
            )
        report_impossible(header.file, impossible)

    def _numbered(self, values: Sequence[Hashable]) -> Integers:
        return np.fromiter(map(self._numbers.__getitem__, values), np.int64, len(values))


def _first_rows(times: Integers, places: Integers, scans: Integers, keys: Integers) -> Integers:
    """Where each scan begins, in rows that are sorted by time, place and the scan's number."""
    steps = np.diff(times)
    numbered = bool(np.any(scans != scans[0]))
    timed_singly = not numbered and 2 * np.count_nonzero(steps) > len(steps)
    gap = LONGEST_SCAN if numbered else READING_GAP if timed_singly else 0
    begins = np.r_[True, (steps > gap) | (np.diff(places) != 0) | (np.diff(scans) != 0)]
    # Where times are too coarse, too fine or absent, a scan ends when an access point comes round again.
    # Elsewhere one may come twice, as a network's name does for its two bands.
    by_scan = np.cumsum(begins) * MAX_COLUMNS + np.unique(keys, return_inverse=True)[1]
    if timed_singly or 2 * len(np.unique(by_scan)) < len(keys):
        seen: set[int] = set()
        for row, key in enumerate(keys.tolist()):
            if begins[row] or key in seen:
                begins[row], seen = True, set()
            seen.add(key)
    return np.flatnonzero(begins)


def _are_names(cells: set[str]) -> bool:
    return len(cells) > 1 and not any(map(is_value, cells))


def _name(cell: str) -> str:
    if "\0" in cell:
        raise ValueError("it holds a NUL character")
    return cell.strip()


def _dbm(cell: str) -> float:
    dbm = cells.number(cell, "dBm")
    return float(_NOT_HEARD) if dbm is None else dbm
