"""All that is stored about a resident, as a ZIP file that is made while it is read."""

import io
import json
import zipfile
from collections.abc import Generator, Iterable, Iterator, Sequence
from datetime import date
from itertools import chain, islice
from typing import Any

from hearthwatch.actions.actor import Actor
from hearthwatch.domain.parse import LARGEST_NUMBER
from hearthwatch.files.writing import write_rows
from hearthwatch.protocols.messages import SurveyUpload, Upload, encode
from hearthwatch.protocols.packing import unpack_reported
from hearthwatch.store.alerts import alerts, contacts
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import audit, households, personal_data, privacy
from hearthwatch.store.reports import overview
from hearthwatch.store.tables import snapshot
from hearthwatch.text.export_page import export_page

FORMAT = 2
ROWS_AT_A_TIME = 1000

CONTENTS = f"""Hearthwatch export, format {FORMAT}

All that Hearthwatch held about one resident and their home. Times are UTC, except in index.html.

index.html     a summary that anyone can read; open it first
stays.csv      where they were, from when to when; `hearthwatch rhythm` reads it
estimates.csv  the room given for each scan when it arrived
scans.jsonl    the watch's scans that had not expired, one upload a line; `hearthwatch locate` reads it
survey.jsonl   the scans taken to learn the home's rooms; `hearthwatch train` reads it
retired.jsonl  those of rooms that were surveyed afresh or dropped
models/        each version of the home's model, for `hearthwatch locate`
tables/        their rows of each table in the database, without secrets or working state

In tables/, a presence is a number in rooms.csv, or -1 (unknown), -2 (away) or -3 (off the wrist).
Text that a spreadsheet would take for a formula has a ' put before it.
"""


def export_resident(db: Connection, actor: Actor, resident_id: int) -> Generator[bytes, None, None]:
    """The file, in pieces. `db` is busy until the last is taken, or the generator is closed."""
    actor.record_for_resident(db, resident_id, "exported everything")
    return _archive(db, resident_id, actor.now)


def _archive(db: Connection, resident_id: int, now: int) -> Generator[bytes, None, None]:
    pipe = _Pipe()
    with snapshot(db), zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in _files(db, resident_id, now):
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
                    yield from pipe.drain()
    yield from pipe.drain()


def _files(db: Connection, resident_id: int, now: int) -> Iterator[tuple[str, Iterable[bytes]]]:
    yield "index.html", map(str.encode, _summary(db, resident_id, now))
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


def _summary(db: Connection, resident_id: int, now: int) -> Iterator[str]:
    resident = households.resident(db, resident_id)
    home = households.home(db, resident.home_id)
    return export_page(
        home.timezone,
        now=now,
        resident=resident,
        home=home,
        rooms=[room.name for room in households.rooms(db, home.id) if not room.dropped],
        contacts=contacts.contacts_in_circle(db, resident_id),
        consents=privacy.consents(db, resident_id),
        readers=audit.readers(db, resident_id),
        alerts=alerts.list_alerts(db, resident_id=resident_id, limit=LARGEST_NUMBER),
        days=overview.days(db, resident_id, date.min, date.max),
    )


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
