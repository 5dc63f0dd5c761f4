"""All that is stored about a resident, as a ZIP file that is made while it is read."""

import io
import json
import zipfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from hearthwatch.actions.actor import Actor
from hearthwatch.files.writing import write_rows
from hearthwatch.protocols.messages import SurveyUpload, Upload, encode
from hearthwatch.protocols.packing import unpack_reported
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import personal_data
from hearthwatch.store.tables import snapshot

FORMAT = 1
ROWS_AT_A_TIME = 1000

CONTENTS = f"""Hearthwatch export, format {FORMAT}

All that Hearthwatch held about one resident and their home. Times are UTC.

stays.csv      where they were, from when to when; `hearthwatch rhythm` reads it
estimates.csv  the room given for each scan when it arrived
scans.jsonl    the watch's scans that had not expired, one upload a line; `hearthwatch locate` reads it
survey.jsonl   the scans taken to learn the home's rooms; `hearthwatch train` reads it
retired.jsonl  those of rooms that were surveyed afresh or dropped
models/        each version of the home's model, for `hearthwatch locate`
tables/        their rows of each table in the database, without secrets

In tables/, a presence is a number in rooms.csv, or -1 (unknown), -2 (away) or -3 (off the wrist).
Text that a spreadsheet would take for a formula has a ' put before it.
"""


def export_resident(db: Connection, actor: Actor, resident_id: int) -> Generator[bytes, None, None]:
    """The file, in pieces. `db` is busy until the last is taken, or the generator is closed."""
    actor.record_for_resident(db, resident_id, "exported everything")
    return _archive(db, resident_id)


def _archive(db: Connection, resident_id: int) -> Generator[bytes, None, None]:
    pipe = _Pipe()
    with snapshot(db), zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in _files(db, resident_id):
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
                    yield from pipe.drain()
    yield from pipe.drain()


def _files(db: Connection, resident_id: int) -> Iterator[tuple[str, Iterable[bytes]]]:
    yield "README.txt", [CONTENTS.encode()]
    yield "stays.csv", _csv(chain([("start", "end", "room")], personal_data.stays(db, resident_id)))
    yield (
        "estimates.csv",
        _csv(chain([("time", "room", "probability")], personal_data.estimates(db, resident_id))),
    )
    uploads = personal_data.uploads(db, resident_id)
    yield "scans.jsonl", _lines(Upload(unpack_reported(*packed)) for packed in uploads)
    for name, retired in (("survey.jsonl", False), ("retired.jsonl", True)):
        survey = personal_data.survey_scans(db, resident_id, retired)
        yield name, _lines(SurveyUpload(room, unpack_reported(at, scan)) for room, at, scan in survey)
    for version, file in personal_data.models(db, resident_id):
        yield f"models/{version}.model", [file]
    for name in personal_data.TABLES:
        rows = personal_data.table(db, name, resident_id)
        yield f"tables/{name}.csv", _csv([_cell(value) for value in row] for row in rows)


def _lines(messages: Iterable[Upload | SurveyUpload]) -> Iterator[bytes]:
    return (encode(message) + b"\n" for message in messages)


def _csv(rows: Iterator[Sequence[Any]]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # without it, Excel misreads every accent
    while batch := list(islice(rows, ROWS_AT_A_TIME)):
        text = io.StringIO()
        write_rows(text, batch[0], batch[1:])
        yield text.getvalue().encode()


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict | bool) else value


class _Pipe(io.RawIOBase):
    """Keeps what is written until it is drained. It cannot seek, so `zipfile` never goes back."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> Iterator[bytes]:
        pieces, self._pieces = self._pieces, []
        return filter(None, pieces)
