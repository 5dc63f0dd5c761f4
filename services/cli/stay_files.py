"""What `rhythm` and `backtest` share: reading their files, and saying how each room was read."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

import typer

from hearthwatch.domain.presence import RoomKind
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError
from hearthwatch.files.hints import Hints
from hearthwatch.files.room_words import room_kinds
from hearthwatch.files.stays import read_stays

from .progress import progress_bars

StayFiles = Annotated[
    list[Path],
    typer.Argument(help="A file for each resident: start,end,room, or time,room. A dash is standard input."),
]
Timezone = Annotated[str, typer.Option(help="The home's zone: of its days, and of times without an offset.")]


class Recording(NamedTuple):
    path: Path
    stays: Stays
    rooms: dict[str, RoomKind]  # in the order that the stays index


def read_recordings(paths: Sequence[Path], zone: ZoneInfo, hints: Hints) -> list[Recording]:
    with progress_bars() as bars:
        homes = {
            path: read_stays(sys.stdin.buffer if str(path) == "-" else path, zone, hints)
            for path in bars.track(list(dict.fromkeys(paths)), description="Reading")
        }
    kinds = room_kinds(sorted({room for _, rooms in homes.values() for room in rooms}), hints.kinds)
    print("Rooms:", "; ".join(f"{room} is read as {kind}" for room, kind in kinds.items()), file=sys.stderr)
    for needed in (RoomKind.BEDROOM, RoomKind.BATHROOM):
        if needed not in kinds.values():
            print(f"No room is a {needed}, which the rules need: give --kind ROOM={needed}.", file=sys.stderr)
    return [
        Recording(path, stays, {room: kinds[room] for room in rooms})
        for path, (stays, rooms) in homes.items()
    ]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Says which of many files an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
