"""Survey scans, and the guided surveys that collect them from a watch."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from hearthwatch.clock import MINUTE
from hearthwatch.domain.scans import Scans, Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.method import align, join
from hearthwatch.protocols.packing import pack_scans, unpack_scans
from hearthwatch.store.connection import Connection, scalar
from hearthwatch.store.people import households, watches
from hearthwatch.store.scans import survey_runs

SURVEY_LENGTH = 10 * MINUTE  # 100 scans take about two; a forgotten survey must not label a whole day
MAX_SCANS_PER_HOME = 200_000  # a thorough survey has 300 a room
MAX_ACCESS_POINTS = 1024  # the most often heard are trained on


def start_survey(db: Connection, watch_id: int, room: str, now: int) -> None:
    """Label the watch's scans with this room from now on, until `end_survey` or for ten minutes."""
    home_id = households.resident(db, watches.watch(db, watch_id).resident_id).home_id
    number = households.ensure_room(db, home_id, room)
    db.execute(
        """UPDATE watches SET survey_room = %s, survey_from = from_millis(%s), survey_until = from_millis(%s)
           WHERE id = %s""",
        (households.rooms(db, home_id)[number].name, now, now + SURVEY_LENGTH, watch_id),
    )
    survey_runs.begin_guided_run(db, watch_id, number, now, now + SURVEY_LENGTH)


def end_survey(db: Connection, watch_id: int, now: int) -> None:
    db.execute(
        """UPDATE watches SET survey_until = from_millis(%(now)s)
           WHERE id = %(id)s AND survey_until > from_millis(%(now)s)""",
        {"now": now, "id": watch_id},
    )
    survey_runs.stop_guided_run(db, watch_id, now)


def add_scans(db: Connection, home_id: int, room: str, scans: Scans) -> None:
    """Keep scans of a room, which is added if it is new. A scan that is already there changes nothing."""
    number = households.ensure_room(db, home_id, room)
    held = db.execute(
        "SELECT count(*) FROM survey_scans WHERE home_id = %s AND retired_at IS NULL", (home_id,)
    )
    if scalar(int, held) + len(scans) > MAX_SCANS_PER_HOME:
        raise InputError(f"a home's survey holds at most {MAX_SCANS_PER_HOME:,} scans")
    db.execute(
        """INSERT INTO survey_scans (home_id, room_number, time, scan)
           SELECT %s, %s, from_millis(time), scan FROM unnest(%b::bigint[], %b::bytea[]) AS new (time, scan)
           ON CONFLICT DO NOTHING""",
        (home_id, number, scans.times.tolist(), [pack_scans(scans[i : i + 1]) for i in range(len(scans))]),
    )


def retire_rooms(db: Connection, home_id: int, numbers: Collection[int], now: int) -> None:
    """Leave these rooms' scans out of future models, so that they can be surveyed again."""
    db.execute(
        """UPDATE survey_scans SET retired_at = from_millis(%s)
           WHERE home_id = %s AND room_number = ANY(%s) AND retired_at IS NULL""",
        (now, home_id, list(numbers)),
    )
    db.execute(  # so that none of those scans comes back by arriving late
        "UPDATE survey_runs SET checked = true WHERE home_id = %s AND room_number = ANY(%s)",
        (home_id, list(numbers)),
    )


def retire_before(db: Connection, home_id: int, before: int, now: int) -> None:
    """Leave every room's earlier scans out of future models."""
    db.execute(
        """UPDATE survey_scans SET retired_at = from_millis(%s)
           WHERE home_id = %s AND time < from_millis(%s) AND retired_at IS NULL""",
        (now, home_id, before),
    )


def last_retired_at(db: Connection, home_id: int) -> int | None:
    query = "SELECT to_millis(max(retired_at)) FROM survey_scans WHERE home_id = %s"
    return next((time for (time,) in db.execute(query, (home_id,))), None)


def scan_counts(db: Connection, home_id: int, since: int | None = None) -> dict[int, int]:
    """How many scans each room's number has, in all or from a time on."""
    return dict(
        db.execute(
            """SELECT room_number, count(*) FROM survey_scans
               WHERE home_id = %s AND retired_at IS NULL AND time >= coalesce(from_millis(%s), '-infinity')
               GROUP BY room_number""",
            (home_id, since),
        ).fetchall()
    )


def read_survey(db: Connection, home_id: int) -> Survey:
    rows = db.execute(
        """SELECT name, to_millis(time), scan FROM survey_scans s
           JOIN rooms r ON (r.home_id, r.number) = (s.home_id, s.room_number)
           WHERE s.home_id = %s AND retired_at IS NULL ORDER BY time, room_number, scan""",
        (home_id,),
        binary=True,
    ).fetchall()
    if not rows:
        raise InputError("this home has no survey scans yet")
    scans = [unpack_scans(time, packed) for _, time, packed in rows]
    heard = Counter(key for scan in scans for key in scan.access_points.tolist())
    access_points = np.array(sorted(key for key, _ in heard.most_common(MAX_ACCESS_POINTS)), np.int64)
    readings = join([align(scan, access_points) for scan in scans])
    rooms = {name: label for label, name in enumerate(sorted({name for name, _, _ in rows}))}
    labels = np.array([rooms[name] for name, _, _ in rows], np.int16)
    return Survey(
        Scans(readings.times, access_points, readings.rssi, readings.off_wrist), tuple(rooms), labels
    )
