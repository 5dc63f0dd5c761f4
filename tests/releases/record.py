"""Records what this release stores, for later ones to open: `python -m tests.releases.record`.

The file is a backup of simulated residents. Beside the tables it holds what could be read from them, the
uploads that came next, and the rooms that this release then estimated.
"""

import hashlib
import io
import json
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec.structs import replace

from hearthwatch.actions.actor import operator
from hearthwatch.actions.backup import write_backup
from hearthwatch.actions.contacts import add_contact
from hearthwatch.actions.export import export_resident
from hearthwatch.actions.passwords import hash_password
from hearthwatch.alerts.lifecycle import raise_alert
from hearthwatch.clock import DAY, HOUR, to_datetime, wall_clock
from hearthwatch.localization.methods import DEFAULT, METHODS
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.training import train_home_from
from hearthwatch.pipeline.transaction import Arrival, process_batch
from hearthwatch.protocols.messages import UPLOAD, Heartbeat, decode
from hearthwatch.services.runtime.database import running_database
from hearthwatch.services.scheduler.jobs import catch_up
from hearthwatch.settings import Settings, read_settings
from hearthwatch.simulator import (
    Watch,
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import migrations
from hearthwatch.store.people import accounts, households, watches
from hearthwatch.store.scans import retention
from tests.household import FIRST_DAY, START, Household, between, move_in

EMAIL, PASSWORD = "carer@example.org", "four plain words here"
HISTORY = 21 * DAY + 22 * HOUR
NEXT = 16 * HOUR  # over a midnight and a night


def readings(db):
    """Digests of what is stored, as users read it."""
    queries = {
        "estimates": "SELECT resident_id, to_millis(time), presence FROM live_estimates",
        "stays": "SELECT resident_id, to_millis(start_at), to_millis(end_at), presence FROM stays",
        "days": "SELECT resident_id, date::text, room_changes, to_millis(rise_time) FROM days",
        "alerts": "SELECT resident_id, kind, message FROM alerts",
        "contacts": "SELECT name, url FROM contacts",
    }
    found = {name: json.dumps(sorted(db.execute(query))).encode() for name, query in queries.items()}
    for resident in households.residents(db):
        export = ZipFile(io.BytesIO(b"".join(export_resident(db, operator(wall_clock()), resident.id))))
        for name in ("scans.jsonl", "survey.jsonl"):
            found[f"{name} of {resident.id}"] = b"\n".join(sorted(export.read(name).splitlines()))
    return {name: hashlib.sha256(content).hexdigest() for name, content in found.items()}


def live_through(db, uploads, now):
    """Store each token's uploads, and run the jobs."""
    models = ModelCache()
    for token, bodies in uploads.items():
        watch = watches.watch_by_token(db, watches.hash_token(token))
        home = Household(db, None, watch.resident_id, watch.id, token)
        process_batch(db, models, [home.arrival(decode(UPLOAD, body.encode()).scans) for body in bodies], now)
    process_batch(db, models, [Arrival(0, Heartbeat(1, to_datetime(now), 1))], now)
    catch_up(db, now, Settings())


def rooms_since(db, since):
    query = "SELECT presence FROM live_estimates WHERE time >= from_millis(%s) ORDER BY resident_id, time"
    return [presence for (presence,) in db.execute(query, (since,))]


def _bodies(scans):
    return [body.decode() for _, body in simulate_uploads(scans, scans_per_upload=60)]


def _fill(db):
    """A resident for each method. Gives the uploads that come next, one of which is late."""
    home = simulate_home(access_points=6)
    scans = simulate_scans(home, simulate_routine(home, FIRST_DAY, 23), Watch(burst=1))
    past, coming = {}, {}
    for method in METHODS:
        household = move_in(db)
        train_home_from(db, household.home_id, simulate_survey(home, 100), lambda: START, method)
        began = 0 if method == DEFAULT else HISTORY - 3 * HOUR
        past[household.token] = _bodies(between(scans, began, HISTORY))
        late = past[household.token].pop(-2)
        coming[household.token] = [late, *_bodies(between(scans, HISTORY, HISTORY + NEXT))]
    now, team = START + HISTORY, households.ensure_team(db, "Team")
    live_through(db, past, now)
    retention.expire(db, now, 2)
    add_contact(db, operator(wall_clock()), team, "Simulated carer", "json://carer.invalid")
    raise_alert(db, household.resident_id, "long_stay", "urgent", "Simulated.", now - HOUR, now)
    account = accounts.add_account(db, team, EMAIL, "Simulated carer", accounts.Role.ADMINISTRATOR)
    accounts.set_password_hash(db, account, hash_password(PASSWORD))
    return coming


def record(db, file):
    coming, now = _fill(db), START + HISTORY
    write_backup(db, file, now)
    facts = {"readings": readings(db), "uploads": coming, "from": now, "until": now + NEXT}
    live_through(db, coming, now + NEXT)
    with ZipFile(file, "a", ZIP_DEFLATED) as archive:
        archive.writestr("facts.json", json.dumps(facts | {"rooms": rooms_since(db, now)}))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        running_database(replace(read_settings(), home=home, database_url=None)) as url,
        connect(url) as db,
        Path(__file__).with_name(f"schema-{max(migrations())}.zip").open("x+b") as file,
    ):
        record(db, file)
