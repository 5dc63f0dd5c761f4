"""Each watch's times in the rooms that it surveyed, so that a scan finds its room however late it comes."""

from typing import NamedTuple

from hearthwatch.store.connection import Connection


class SurveyRun(NamedTuple):
    """A row of `survey_runs`, whose comments explain it."""

    id: int
    room_number: int
    room: str
    start: int
    end: int
    named_until: int  # its start, for a guided run
    stopped: bool
    checked: bool


_RUNS = """
    SELECT run.id, room_number, rooms.name, to_millis(start_at), to_millis(end_at),
           to_millis(coalesce(named_until, start_at)), stopped, checked
    FROM survey_runs run JOIN rooms ON (rooms.home_id, number) = (run.home_id, room_number)
    WHERE watch_id = %(watch)s"""
_BEGIN = """
    INSERT INTO survey_runs (watch_id, home_id, room_number, start_at, end_at, named_until)
    SELECT w.id, home_id, %s, from_millis(%s), from_millis(%s), from_millis(%s)
    FROM watches w JOIN residents r ON r.id = resident_id WHERE w.id = %s"""


def begin_guided_run(db: Connection, watch_id: int, room_number: int, start: int, end: int) -> None:
    stop_guided_run(db, watch_id, start)
    db.execute(_BEGIN, (room_number, start, end, None, watch_id))


def stop_guided_run(db: Connection, watch_id: int, now: int) -> None:
    db.execute(
        """UPDATE survey_runs SET end_at = from_millis(%(now)s), stopped = true
           WHERE watch_id = %(watch)s AND named_until IS NULL AND end_at > from_millis(%(now)s)""",
        {"now": now, "watch": watch_id},
    )


def guided_runs(db: Connection, watch_id: int, since: int) -> list[SurveyRun]:
    """Those that end after that time, and any that was forgotten and has yet to be checked."""
    query = f"""{_RUNS} AND named_until IS NULL
                AND (end_at > from_millis(%(since)s) OR NOT (stopped OR checked)) ORDER BY start_at"""
    return [SurveyRun(*row) for row in db.execute(query, {"watch": watch_id, "since": since})]


def begin_named_run(db: Connection, watch_id: int, room_number: int, start: int, end: int) -> SurveyRun:
    db.execute(_BEGIN, (room_number, start, end, start, watch_id))
    run = last_named_run(db, watch_id)
    assert run is not None
    return run


def last_named_run(db: Connection, watch_id: int) -> SurveyRun | None:
    query = f"{_RUNS} AND named_until IS NOT NULL ORDER BY run.id DESC LIMIT 1"
    found = db.execute(query, {"watch": watch_id}).fetchone()
    return None if found is None else SurveyRun(*found)


def note_named(db: Connection, run_id: int, time: int) -> None:
    query = "UPDATE survey_runs SET named_until = greatest(named_until, from_millis(%s)) WHERE id = %s"
    db.execute(query, (time, run_id))


def mark_checked(db: Connection, run_id: int) -> None:
    db.execute("UPDATE survey_runs SET checked = true WHERE id = %s", (run_id,))


def retire_from(db: Connection, home_id: int, run: SurveyRun, start: int, now: int) -> None:
    """Leave the run's scans from that time on out of future models."""
    db.execute(
        """UPDATE survey_scans SET retired_at = from_millis(%s)
           WHERE home_id = %s AND room_number = %s AND retired_at IS NULL
             AND time >= from_millis(%s) AND time < from_millis(%s)""",
        (now, home_id, run.room_number, start, run.end),
    )
