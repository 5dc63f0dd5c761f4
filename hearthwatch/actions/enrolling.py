"""Enrols a provider's residents from a spreadsheet's CSV: every row, or none."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TextIO

from hearthwatch.actions.actor import Actor
from hearthwatch.domain import parse
from hearthwatch.domain.parse import comparable
from hearthwatch.errors import FieldError, InputError
from hearthwatch.files.header import Header, quoted, read_header, with_meanings
from hearthwatch.files.lines import name_of, read_lines
from hearthwatch.files.table import read_blocks
from hearthwatch.files.writing import write_rows
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import households
from hearthwatch.store.people.care_watches import pair_care_watch
from hearthwatch.store.people.responder_details import ResponderDetails, save_responder_details
from hearthwatch.store.people.watches import pair_watch

MAX_CHARACTERS = 4_000_000  # after unzipping
LARGEST_WORKBOOK = 12_000_000  # bytes, unpacked: twice what the most residents take
MAX_RESIDENTS = 10_000  # in one file

EXAMPLE = """\
name,timezone,home,address,phone,rooms,device_id,next_of_kin,way_in,doctor
Example Resident,Europe/London,Flat 1,"1 Example Road, Anytown",01632 960001,bedroom; bathroom; kitchen,\
,Sam 01632 960002,Key at Flat 2,Dr Example 01632 960003
"""

_CHECKS: dict[str, Callable[[str, str], str]] = {
    "name": parse.line,
    "timezone": parse.time_zone,
    "home": partial(parse.line, required=False),
    "address": partial(parse.line, required=False),
    "phone": parse.phone,
    "rooms": lambda cell, column: "\n".join(parse.rooms(cell, column)),
    "device_id": partial(parse.device_id, required=False),
    **dict.fromkeys(ResponderDetails._fields, partial(parse.line, required=False)),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Enrolled:
    resident_id: int
    home_id: int
    name: str
    home: str
    address: str
    token: str = field(repr=False)  # of a newly paired watch; it cannot be shown again. A care watch has none


@dataclass(frozen=True, slots=True)
class _Row:
    name: str
    timezone: str
    home: str
    address: str
    phone: str
    rooms: str
    device_id: str
    next_of_kin: str
    way_in: str
    doctor: str


def enrol(
    db: Connection,
    actor: Actor,
    team_id: int,
    data: bytes | Path,
    notify: Callable[[str], object] = log.warning,
) -> list[Enrolled]:
    """Add each row's resident, home and watch. If any row is bad, the error has a line for each fault."""
    source = io.BytesIO(data) if isinstance(data, bytes) else data
    file = name_of(source)
    header, lines = read_header(file, _bounded(file, read_lines(source, LARGEST_WORKBOOK)))
    header = with_meanings(header, _CHECKS)
    if missing := [column for column in ("name", "timezone") if column not in header.meanings]:
        raise InputError(f"{file} has no column named {' or '.join(missing)}: it needs name and timezone")
    rows, faults = _read_rows(header, lines)
    enrolled = []
    with db.transaction():
        households.lock_team(db, team_id)  # so that a file sent twice at once is enrolled once
        team = _Team(db, team_id)
        for number, row in rows.items():
            try:
                enrolled.append(team.add(row, actor.now))
                actor.record(
                    db, team_id, "enrolled the resident from a spreadsheet", enrolled[-1].resident_id
                )
            except InputError as error:
                faults.append((number, f"{file}, row {number}: {error}"))
        if faults:
            raise InputError("\n".join(["nobody was enrolled:", *(fault for _, fault in sorted(faults))]))
    if unused := [h for h, c in zip(header.headings, header.meanings, strict=True) if h.strip() and not c]:
        notify(f"{file}: these columns were not used: {', '.join(map(quoted, unused))}")
    return enrolled


def write_tokens(stream: TextIO, enrolled: Iterable[Enrolled]) -> None:
    rows = ((one.name, one.resident_id, one.home_id, one.token, one.home, one.address) for one in enrolled)
    write_rows(stream, ("name", "resident", "home", "token", "home_name", "address"), rows)


class _Team:
    """A team's homes and residents, as rows are added."""

    def __init__(self, db: Connection, team_id: int) -> None:
        self._db, self._id = db, team_id
        self._homes: dict[str, list[households.Home]] = {}
        for home in households.homes(db, team_id):
            self._homes.setdefault(comparable(home.name), []).append(home)
        self._new_homes: set[int] = set()
        self._residents = {(r.home_id, comparable(r.name)) for r in households.residents(db, team_id)}

    def add(self, row: _Row, now: int) -> Enrolled:
        home = self._home(row if row.home else replace(row, home=row.name))
        self._residents.add((home.id, comparable(row.name)))
        households.add_rooms(self._db, home.id, row.rooms.splitlines())
        resident_id = households.add_resident(self._db, home.id, row.name, row.phone)
        if any(responder := ResponderDetails(row.next_of_kin, row.way_in, row.doctor)):
            save_responder_details(self._db, resident_id, responder)
        token = ""
        if row.device_id:
            pair_care_watch(self._db, resident_id, row.device_id, now)
        else:
            _, token = pair_watch(self._db, resident_id, now)
        return Enrolled(resident_id, home.id, row.name, home.name, home.address, token)

    def _home(self, row: _Row) -> households.Home:
        """The home of that name at that address: two streets can each have a Flat 1.

        Without an address, a row shares only a home that this file has added without one. To guess
        otherwise could send help to a stranger's door.
        """
        namesakes = self._homes.setdefault(comparable(row.home), [])
        found = [home for home in namesakes if comparable(row.address) in ("", comparable(home.address))]
        if any((home.id, comparable(row.name)) in self._residents for home in found):
            raise InputError(
                "this resident is already enrolled, or in a row above; "
                "for another person of the same name, give a different home or address"
            )
        if not found:
            home_id = households.add_home(self._db, self._id, row.home, row.timezone, row.address)
            self._new_homes.add(home_id)
            namesakes.append(households.home(self._db, home_id))
            return namesakes[-1]
        if not row.address and any(home.address or home.id not in self._new_homes for home in found):
            where = f" at {found[0].address}" if found[0].address else ""
            raise InputError(
                f"there is already a home {found[0].name!r}{where}. Is this the same one? "
                "Give the address, or add them on that home's page"
            )
        if len(found) > 1:
            raise InputError("several homes have this name and address; rename one of them")
        if found[0].timezone != row.timezone:
            raise InputError(f"the home of this name is in {found[0].timezone}, not {row.timezone}")
        return found[0]


def _read_rows(header: Header, lines: Iterator[str]) -> tuple[dict[int, _Row], list[tuple[int, str]]]:
    """The good rows by their numbers, and the faults of the others."""
    rows: dict[int, _Row] = {}
    faults: list[tuple[int, str]] = []
    count = 0
    for block in read_blocks(
        header, lines, collect=lambda number, error: faults.append((number, str(error)))
    ):
        count += len(block.numbers)
        if count > MAX_RESIDENTS:
            raise InputError(f"{header.file} has more than {MAX_RESIDENTS:,} residents: split it")
        cells = {column: block.cells(column) for column in _CHECKS if column in header.meanings}
        for row, number in enumerate(block.numbers):
            values = {}
            for column, check in _CHECKS.items():
                try:
                    values[column] = check(cells[column][row], column) if column in cells else ""
                except FieldError as error:
                    faults.append(
                        (number, str(header.fault(number, column, InputError(f"it {error.problem}"))))
                    )
            if len(values) == len(_CHECKS):
                rows[number] = _Row(**values)
    if not rows and not faults:
        raise InputError(f"{header.file} holds no residents")
    return rows, faults


def _bounded(file: str, lines: Iterator[str]) -> Iterator[str]:
    length = 0
    for line in lines:
        length += len(line)
        if length > MAX_CHARACTERS:
            raise InputError(f"{file} is longer than {MAX_CHARACTERS:,} characters: split it")
        yield line
