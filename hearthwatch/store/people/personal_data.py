"""All that is stored about one resident, read a few rows at a time."""

from collections.abc import Iterator
from typing import Any

from psycopg.postgres import types

from hearthwatch.store.connection import Connection

_THEIRS = "resident_id = %(resident)s"
_THEIR_HOME = "(SELECT home_id FROM residents WHERE id = %(resident)s)"
_THEIR_ALERTS = f"alert_id IN (SELECT id FROM alerts WHERE {_THEIRS})"
_THEIR_WATCHES = f"watch_id IN (SELECT id FROM watches WHERE {_THEIRS})"

# Every table that holds anything about a resident, and which of its rows do.
TABLES = {
    "residents": "id = %(resident)s",
    "homes": f"id = {_THEIR_HOME}",
    **dict.fromkeys(("rooms", "survey_scans", "models"), f"home_id = {_THEIR_HOME}"),
    **dict.fromkeys(("consents", "watches", "uploads", "set_aside", "late_scans"), _THEIRS),
    **dict.fromkeys(("resident_states", "live_stays", "settlings", "checkpoints", "stays"), _THEIRS),
    **dict.fromkeys(("days", "day_summaries", "rhythms", "whereabouts", "pauses", "alerts"), _THEIRS),
    **dict.fromkeys(("alert_events", "alert_links", "positions"), _THEIR_ALERTS),
    **dict.fromkeys(("alarms", "watch_links", "watch_commands"), _THEIR_WATCHES),
    "circle_members": _THEIRS,
    **dict.fromkeys(("survey_runs", "watch_refusals"), _THEIR_WATCHES),
    **dict.fromkeys(("resident_notes", "responder_details"), _THEIRS),
    "audit": f"{_THEIRS} OR listed @> ARRAY[%(resident)s::integer]",
    **dict.fromkeys(("check_requests", "job_failures"), _THEIRS),
    "deliveries": f"{_THEIRS} OR {_THEIR_ALERTS}",
}

# Bytes are left out of a table: they are a secret's hash, are made readable by the functions below, or
# are working state that is made from those. Only a message that was set aside is given, as text.
_BYTES = types["bytea"].oid
_AS_TEXT = {"message": "encode(t.message, 'escape')"}
_OF_OTHERS = {"listed", "left_by"}


def table(db: Connection, name: str, resident_id: int) -> Iterator[list[Any]]:
    """The names of its columns, then the resident's rows as JSON values."""
    described = db.execute(f"SELECT * FROM {name} LIMIT 0", prepare=False).description or ()
    cells = {
        column.name: _AS_TEXT.get(column.name) if column.type_code == _BYTES else f't."{column.name}"'
        for column in described
        if column.name not in _OF_OTHERS
    }
    given = {column: cell for column, cell in cells.items() if cell}
    yield list(given)
    query = f"SELECT to_json(ROW({', '.join(given.values())})) FROM {name} t WHERE {TABLES[name]}"
    for (row,) in _rows(db, query, resident_id):
        yield list(row.values())


def uploads(db: Connection, resident_id: int) -> Iterator[tuple[int, bytes]]:
    """The time of each one's first scan, and its packed scans."""
    query = f"SELECT to_millis(first_at), scans FROM uploads WHERE {_THEIRS} ORDER BY first_at"
    return _rows(db, query, resident_id)


def estimates(db: Connection, resident_id: int) -> Iterator[tuple[str, str, float]]:
    """Time, room and probability."""
    query = f"""SELECT to_json(time), room, probability::float8 FROM live_estimates
                WHERE {_THEIRS} AND presence IS NOT NULL ORDER BY time"""
    return _rows(db, query, resident_id)


def stays(db: Connection, resident_id: int) -> Iterator[tuple[str, str, str]]:
    """Start, end and room."""
    query = f"""SELECT to_json(start_at), to_json(end_at), presence_name({_THEIR_HOME}, presence)
                FROM stays WHERE {_THEIRS} ORDER BY start_at"""
    return _rows(db, query, resident_id)


def survey_scans(db: Connection, resident_id: int, retired: bool) -> Iterator[tuple[str, int, bytes]]:
    """Each one's room, its time and the packed scan."""
    query = f"""SELECT presence_name(home_id, room_number), to_millis(time), scan
                FROM survey_scans WHERE home_id = {_THEIR_HOME} AND (retired_at IS NOT NULL) = {retired}
                ORDER BY time"""
    return _rows(db, query, resident_id)


def models(db: Connection, resident_id: int) -> Iterator[tuple[int, bytes]]:
    """Each one's version and file."""
    query = f"SELECT version, file FROM models WHERE home_id = {_THEIR_HOME} ORDER BY version"
    return _rows(db, query, resident_id, at_a_time=1)


def _rows(db: Connection, query: str, resident_id: int, at_a_time: int = 1000) -> Iterator[Any]:
    with db.cursor("personal_data") as cursor:
        cursor.itersize = at_a_time
        yield from cursor.execute(query, {"resident": resident_id})
