"""Many simulated residents, each with a separately stored model, and the uploads that their watches send."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from types import SimpleNamespace
from typing import cast

import numpy as np

from hearthwatch.clock import DAY, HOUR, MINUTE, SECOND, to_datetime
from hearthwatch.domain.access_points import access_point_name
from hearthwatch.domain.room_kinds import kind_of
from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.localization import methods
from hearthwatch.localization.method import Model
from hearthwatch.localization.model_file import dump_model
from hearthwatch.simulator import simulate_home, simulate_routine, simulate_scans, simulate_survey
from hearthwatch.store.connection import Connection, allow_slow_transaction
from hearthwatch.store.people import households, watches

ROOMS = 6
ACCESS_POINTS = 34  # of which a scan hears about 30
SCANS_PER_UPLOAD = 5
MINUTES = 120  # of each design's morning, from which its residents' uploads are taken
_PREFIX = b"02:00:00:00"  # stands for the resident's own first four bytes of every BSSID


@dataclass(frozen=True, slots=True)
class Design:
    """A trained home, which many residents' homes are slight variations of."""

    survey: Survey
    model: Model
    bodies: Sequence[bytes]  # an upload a minute, with a %b for each scan's time


def design_homes(count: int) -> list[Design]:
    return [_design(seed) for seed in range(count)]


def token_of(resident: int) -> str:
    return f"{resident:032x}"


def keys_of(resident: int, keys: np.ndarray) -> np.ndarray:
    return keys | resident << 16


def body_of(designs: Sequence[Design], resident: int, minute: int, now: int) -> bytes:
    """The resident's upload in that minute of the run: five scans a second apart, the last at `now`."""
    bodies = designs[resident % len(designs)].bodies
    body = bodies[(resident // len(designs) + minute) % len(bodies)]
    own = (2 << 24 | resident).to_bytes(4).hex(":").encode()
    return body.replace(_PREFIX, own) % _times(now // SECOND)


def enrol(db: Connection, designs: Sequence[Design], residents: int, now: int) -> None:
    """Residents 1 to n of an empty database, each with a home and a watch of the same id."""
    rng = np.random.default_rng(0)
    ids = range(1, residents + 1)
    with db.transaction():
        allow_slow_transaction(db)
        values = {"team": households.ensure_team(db, "Simulated"), "n": residents}
        db.execute(
            """INSERT INTO homes (team_id, name, timezone, model_id)
               SELECT %(team)s, 'Simulated', 'UTC', i FROM generate_series(1, %(n)s) i""",
            values,
        )
        for number, room in enumerate(designs[0].model.rooms):
            db.execute(
                "INSERT INTO rooms SELECT id, %s, %s, %s FROM homes", (number, room, kind_of(room).value)
            )
        db.execute("INSERT INTO residents (home_id, name) SELECT id, 'Simulated' FROM homes ORDER BY id")
        # As if they had long been running, so that turns at settling are spread over time.
        db.execute("UPDATE settlings SET ran_at = now()")
        with db.cursor().copy("COPY watches (resident_id, token_hash, paired_at) FROM STDIN") as copy:
            for resident in ids:
                copy.write_row((resident, watches.hash_token(token_of(resident)), to_datetime(now - DAY)))
        with db.cursor().copy(
            "COPY models (home_id, version, created_at, method, room_numbers, file) FROM STDIN BINARY"
        ) as copy:
            copy.set_types(["int4", "int4", "timestamptz", "text", "int2[]", "bytea"])
            for resident in ids:
                model = designs[resident % len(designs)].model
                file = dump_model(_perturbed(model, resident, rng))
                copy.write_row((resident, 1, to_datetime(now), model.method, list(range(ROOMS)), file))
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


@lru_cache(maxsize=16)
def _times(last_second: int) -> tuple[bytes, ...]:
    seconds = range(last_second - SCANS_PER_UPLOAD + 1, last_second + 1)
    return tuple(to_datetime(second * SECOND).isoformat().encode() for second in seconds)


def _design(seed: int) -> Design:
    home = simulate_home(seed, ROOMS, ACCESS_POINTS)
    keys = (2 << 40) + np.arange(ACCESS_POINTS + len(home.strangers))
    home = replace(home, access_points=keys[:ACCESS_POINTS], strangers=keys[ACCESS_POINTS:])
    survey = simulate_survey(home, seed=seed)
    routine = simulate_routine(home, date(2024, 3, 4), 1, seed=seed)
    scans = simulate_scans(home, routine, seed=seed)
    since = scans.times - routine.start[0] - 7 * HOUR
    scans = scans[(since >= 0) & (since < MINUTES * MINUTE)]
    names = [access_point_name(key) for key in scans.access_points]
    spelled = [
        '{"time":"%b","battery":0.8,"charging":false,"rssi":{'
        + ",".join(f'"{name}":{dbm}' for name, dbm in zip(names, row, strict=True) if dbm != NOT_HEARD)
        + "}}"
        for row in scans.rssi.tolist()
    ]
    bursts = (spelled[i : i + SCANS_PER_UPLOAD] for i in range(0, len(spelled), SCANS_PER_UPLOAD))
    return Design(survey, methods.train(survey), [f'{{"scans":[{",".join(b)}]}}'.encode() for b in bursts])


def _perturbed(model: Model, resident: int, rng: np.random.Generator) -> Model:
    """What `dump_model` reads of a model, with the resident's access points and slightly other numbers."""
    scale = 1 + rng.uniform(-1e-3, 1e-3)
    parameters = {
        name: (array * scale).astype(array.dtype) if array.dtype.kind == "f" and array.ndim > 1 else array
        for name, array in model.parameters().items()
    }
    return cast(
        Model,
        SimpleNamespace(
            method=model.method,
            rooms=model.rooms,
            coordinates=None,
            access_points=keys_of(resident, model.access_points),
            parameters=lambda: parameters,
        ),
    )
