"""Every CSV that Hearthwatch writes. Users' text stays text when a spreadsheet opens one."""

import csv
import io
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.presence import presence_names
from hearthwatch.domain.scans import NOT_HEARD, Scans, Survey
from hearthwatch.domain.stays import Stays
from hearthwatch.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@")  # what a spreadsheet would run
STEP = 8192  # rows formatted at a time


def write_rows(stream: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Give numbers as numbers: a string is taken as text. None is an empty cell."""
    stream.write(_line(header) + "\n")
    stream.writelines(_line(row) + "\n" for row in rows)


def write_estimates(
    stream: TextIO,
    times: NDArray[np.int64],
    names: Sequence[str],
    presence: NDArray[np.int16],
    permille: NDArray[np.int16],
    coordinates: NDArray[np.float64] | None = None,
) -> None:
    """`time,room,probability`, and `x,y` if rooms have coordinates. `names` come from `presence_names`."""
    rooms = [_line([name]) for name in names]
    probabilities = [f"{count / 1000:.3f}" for count in range(1001)]
    positions = [""] * len(names)
    if coordinates is not None:
        positions = [f",{x},{y}" for x, y in coordinates.tolist()] + [",,"] * (len(names) - len(coordinates))
    stream.write("time,room,probability" + ("\n" if coordinates is None else ",x,y\n"))
    for start in range(0, len(times), STEP):
        part = slice(start, start + STEP)
        rows = zip(iso_times(times[part]), presence[part].tolist(), permille[part].tolist(), strict=True)
        stream.write(
            "".join([f"{time},{rooms[at]},{probabilities[p]}{positions[at]}\n" for time, at, p in rows])
        )


def write_stays(stream: TextIO, stays: Stays, rooms: Sequence[str]) -> None:
    names = presence_names(rooms)
    rows = zip(
        iso_times(stays.start), iso_times(stays.end), (names[at] for at in stays.presence), strict=True
    )
    write_rows(stream, ("start", "end", "room"), rows)


def write_scans(stream: TextIO, recording: Scans | Survey) -> None:
    """A file that `read_scans` reads back, or `read_survey` if it is given a survey."""
    from hearthwatch.domain.access_points import access_point_name

    scans = recording.scans if isinstance(recording, Survey) else recording
    header, places = ["time"], [""]
    labels = np.zeros(len(scans), np.int16)
    if isinstance(recording, Survey):
        header.append("room")
        places, labels = ["," + _line([room]) for room in recording.rooms], recording.labels
        if recording.coordinates is not None:
            header += ["x", "y"]
            places = [
                f"{room},{x},{y}" for room, (x, y) in zip(places, recording.coordinates.tolist(), strict=True)
            ]
    worn = (",true", ",false") if scans.off_wrist.any() else ("", "")
    header += ["worn"] * any(worn) + [access_point_name(key) for key in scans.access_points]
    stream.write(_line(header) + "\n")
    readings = np.array([f",{dbm}" for dbm in range(NOT_HEARD, 0)], object)  # indexed from its end, by dBm
    readings[NOT_HEARD] = ","
    for start in range(0, len(scans), STEP):
        part, at = scans[start : start + STEP], labels[start : start + STEP].tolist()
        rows = zip(
            iso_times(part.times), at, part.off_wrist.tolist(), readings[part.rssi].tolist(), strict=True
        )
        stream.writelines(
            f"{time}{places[label]}{worn[off]}{''.join(dbm)}\n" for time, label, off, dbm in rows
        )


def iso_times(times: NDArray[np.int64]) -> list[str]:
    """As 2027-01-31T08:00:00.000Z."""
    spelled: list[str] = np.datetime_as_string(times.astype("datetime64[ms]"), timezone="UTC").tolist()
    return spelled


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, the file is the old one or the new one. Only its owner can read it."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(data)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hearthwatch-") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_inert, cells))
    return line.getvalue().removesuffix("\r\n")


def _inert(cell: object) -> object:
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
