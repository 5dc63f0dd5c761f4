import csv
import io
import json
import re
import stat
import time
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import cache

import numpy as np
import pytest
from typer.testing import CliRunner

from hearthwatch.actions import contacts
from hearthwatch.actions.actor import operator
from hearthwatch.actions.export import export_resident
from hearthwatch.actions.privacy import erase_resident as erase_when_named
from hearthwatch.actions.privacy import record_consent
from hearthwatch.alerts import lifecycle, pauses
from hearthwatch.alerts.calls import hear_alarm
from hearthwatch.alerts.daily import close_days
from hearthwatch.clock import HOUR, MINUTE, to_datetime, wall_clock
from hearthwatch.domain.alarms import Alarm
from hearthwatch.domain.positions import Position
from hearthwatch.domain.presence import presence_names
from hearthwatch.errors import InputError
from hearthwatch.files.scans import read_scans
from hearthwatch.files.stays import read_stays
from hearthwatch.localization import methods
from hearthwatch.localization.locating import locate
from hearthwatch.localization.model_file import dump_model, load_model
from hearthwatch.pipeline.model_history import ModelCache
from hearthwatch.pipeline.settling import settle_due
from hearthwatch.pipeline.transaction import Arrival, Undecodable, process_batch
from hearthwatch.protocols.care_watch.commands import WatchCommand
from hearthwatch.protocols.messages import SURVEY_UPLOAD, UPLOAD, ScanMessage
from hearthwatch.services.cli.main import load
from hearthwatch.simulator import (
    simulate_home,
    simulate_routine,
    simulate_scans,
    simulate_survey,
    simulate_uploads,
)
from hearthwatch.store import tables
from hearthwatch.store.alerts import job_failures, outbox
from hearthwatch.store.alerts.alert_links import issue_link
from hearthwatch.store.connection import connect
from hearthwatch.store.people import audit, care_watches, circles, households, personal_data, privacy, watches
from hearthwatch.store.people.privacy import consents, erase_resident
from hearthwatch.store.people.resident_notes import add_note
from hearthwatch.store.people.responder_details import ResponderDetails, save_responder_details
from hearthwatch.store.people.watch_commands import queue_command
from hearthwatch.store.scans import models, survey_runs, surveys, watch_refusals
from hearthwatch.store.scans.stays import add_live_stays

pytestmark = pytest.mark.caregivers

# The tables that hold nothing about any resident.
IMPERSONAL = {
    *("teams", "team_keys", "people", "credentials", "sign_in_attempts", "traccar_tokens"),
    *("heartbeats", "job_runs", "watchdog", "expiry", "zone_offsets", "sealed_answers", "morning_messages"),
}

HOME = simulate_home(access_points=8)
SURVEY = simulate_survey(HOME, scans_per_room=100)
ROUTINE = simulate_routine(HOME, date(2027, 1, 4), 2)
START = int(ROUTINE.start[0]) + 22 * HOUR
NOW = START + 4 * HOUR
SECRETS = ("Quillon", "555 0199", "Larch Row")


@cache
def model_file():
    return dump_model(methods.train(SURVEY))


@cache
def bodies():
    """Four hours that cross midnight."""
    scans = simulate_scans(HOME, ROUTINE)
    scans = scans[(scans.times >= START) & (scans.times < NOW)]
    return [UPLOAD.decode(body).scans for _, body in simulate_uploads(scans, scans_per_upload=50)]


def arrivals(db, resident):
    watch = watches.watches(db, resident)[0].id
    return [Arrival(0, ScanMessage(1, resident, watch, to_datetime(NOW), scans)) for scans in bodies()]


def add_home(db, address="1 Larch Row"):
    home = households.add_home(db, households.ensure_team(db, "Team"), address, "UTC", address)
    numbers = [households.ensure_room(db, home, room) for room in SURVEY.rooms]
    surveys.add_scans(db, home, SURVEY.rooms[0], SURVEY.scans[SURVEY.labels == 0])
    models.add_model(db, home, 0, methods.DEFAULT, numbers, [], model_file())
    return home


def add_resident(db, home, name="=Quillon()", phone="+44 555 0199"):
    resident = households.add_resident(db, home, name, phone)
    watches.pair_watch(db, resident, 0)
    return resident


def live(db, resident):
    """Gives them a row in every table, by the product's own paths."""
    found, (late, *rest) = households.resident(db, resident), arrivals(db, resident)
    process_batch(db, ModelCache(), rest, NOW)
    settle_due(db, ModelCache(), NOW, hurry=True)
    close_days(db, NOW)
    process_batch(
        db, ModelCache(), [late, Arrival(0, Undecodable(resident, found.name.encode(), "bad"))], NOW
    )
    contact = contacts.add_contact(
        db, operator(wall_clock()), found.team_id, "Carer", "json://127.0.0.1:9/hush"
    )
    watch = watches.watches(db, resident)[0].id
    hear_alarm(db, Alarm(watch, NOW, NOW, "once", 0, frozenset(), position=Position(51.5, -0.25)), NOW)
    care_watches.record_links(db, [care_watches.WatchLink(watch, True, NOW, None)])
    watch_refusals.record(db, [watch_refusals.Refused(watch, "rate", "too much", 1, NOW)])
    survey_runs.begin_guided_run(db, watch, 0, 0, 1)
    add_live_stays(db, [(resident, NOW, NOW + 1, 0)])
    job_failures.record_failures(db, "days", [resident], NOW)
    queue_command(db, resident, WatchCommand.REPORT, NOW)
    alert = lifecycle.raise_alert(db, resident, "long_stay", "urgent", "In the bathroom.", START, NOW)
    issue_link(db, alert, contact, NOW)
    circles.set_circle_order(db, found.id, [contact])
    lifecycle.acknowledge(db, alert, "Carer", NOW, f"Rang {found.name} on {found.phone}")
    pauses.pause(db, resident, to_datetime(NOW).date() + timedelta(2), "Carer", NOW, "@hospital")
    privacy.record_consent(db, resident, given=True, by=found.name, recorded_by="Carer", now=NOW)
    add_note(db, resident, NOW, "Carer", contact, f"{found.name} has a cold")
    save_responder_details(db, resident, ResponderDetails(way_in=f"Ring {found.phone}"))
    audit.record(db, found.team_id, "Carer", "viewed", resident, NOW)
    return resident


def export(db, resident):
    return zipfile.ZipFile(io.BytesIO(b"".join(export_resident(db, operator(NOW), resident))))


def sheet(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))


def everything(db):
    """Each table's rows, as text."""
    rows = {
        t.name: db.execute(f"SELECT t::text FROM {t.name} t ORDER BY 1").fetchall() for t in tables.tables(db)
    }
    return {name: [text for (text,) in found] for name, found in rows.items()}


def test_every_table_is_either_exported_or_known_to_be_impersonal(db):
    """A new table belongs in store.people.personal_data.TABLES, or else in IMPERSONAL."""
    assert sorted(table.name for table in tables.tables(db)) == sorted([*personal_data.TABLES, *IMPERSONAL])
    columns = {column for table in tables.tables(db) if table.name in IMPERSONAL for column in table.columns}
    assert not columns & {"resident_id", "home_id", "watch_id", "alert_id"}


def test_an_export_holds_their_rows_of_every_table_and_no_housemates_and_no_secret(db):
    home = add_home(db)
    live(db, add_resident(db, home, "Housemate", "1"))
    resident = live(db, add_resident(db, home))
    token_hash = watches.watches(db, resident)[0].token_hash.hex()
    archive, before = export(db, resident), everything(db)
    erase_resident(db, resident)
    after = everything(db)
    for name in personal_data.TABLES:
        shared = name in ("homes", "rooms", "survey_scans", "models")
        theirs = [row for row in before[name] if shared or row not in after[name]]
        assert len(sheet(archive, f"tables/{name}.csv")) == len(theirs) > 0, name
    text = b"".join(map(archive.read, archive.namelist()))
    for secret in ("Housemate", "hush", token_hash):
        assert secret.encode() not in text


def test_an_export_opens_with_a_page_for_its_resident_and_holds_no_hex(db):
    resident = live(db, add_resident(db, add_home(db), "<b>Quillon</b>"))
    archive = export(db, resident)
    assert archive.namelist()[0] == "index.html"
    page = " ".join(archive.read("index.html").decode().split())
    for said in (
        "&lt;b&gt;Quillon",
        "1 Larch Row",
        "Given by",
        "In the bathroom.",
        "<td>Carer</td>",
        "4 Jan 2027",
    ):
        assert said in page
    assert re.search(r"bedroom \d+ (h|min)|living room \d+ (h|min)", page)
    assert [
        name for name in archive.namelist() if name.endswith(".csv") and b"\\x" in archive.read(name)
    ] == []
    assert sheet(archive, "tables/set_aside.csv")[0]["message"] == "<b>Quillon</b>"


def test_an_export_is_read_back_by_locate_and_rhythm(db):
    resident = add_resident(db, add_home(db))
    process_batch(db, ModelCache(), arrivals(db, resident), NOW)
    settle_due(db, ModelCache(), NOW, hurry=True)
    archive = export(db, resident)
    model = load_model(archive.read("models/1.model"))
    times, found = locate(model, read_scans(archive.open("scans.jsonl"), "UTC"))
    assert len(times) == sum(map(len, bodies()))
    rooms = np.array(presence_names(model.rooms))[found.presence].tolist()
    assert rooms == [row["room"] for row in sheet(archive, "estimates.csv")]
    stays, _ = read_stays(archive.open("stays.csv"), "UTC")
    assert (stays.start[0], stays.end[-1]) == (times[0], times[-1] + 1000)
    assert len(SURVEY_UPLOAD.decode_lines(archive.read("survey.jsonl"))) == (SURVEY.labels == 0).sum()
    assert archive.read("retired.jsonl") == b""


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(db):
    resident = add_resident(db, add_home(db, 'Zoë\'s, "Larch"'))
    db.execute("INSERT INTO stays VALUES (%s, now(), now(), -2)", (resident,))
    archive = export(db, resident)
    [row], [home], [stay] = (sheet(archive, f"tables/{name}.csv") for name in ("residents", "homes", "stays"))
    assert (row["name"], row["phone"], row["charging_room"]) == ("'=Quillon()", "'+44 555 0199", "")
    assert (home["address"], stay["presence"]) == ('Zoë\'s, "Larch"', "-2")
    assert json.loads(sheet(archive, "tables/models.csv")[0]["room_numbers"]) == list(range(len(HOME.rooms)))


def test_a_long_history_is_exported_in_little_memory_and_a_broken_download_frees_the_connection(db):
    resident = add_resident(db, add_home(db))
    db.execute(
        """INSERT INTO set_aside
           SELECT int4send(n), now(), %s, 'failed', '', int4send(n) || repeat('x', 500)::bytea
           FROM generate_series(1, 20000) AS n""",
        (resident,),
    )
    tracemalloc.start()
    pieces = sum(1 for _ in export_resident(db, operator(NOW), resident))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pieces > 1
    assert peak < 15_000_000  # the table's text alone is over 20 MB

    download = export_resident(db, operator(NOW), resident)
    for _ in range(pieces - 20):
        next(download)
    download.close()
    erase_resident(db, resident)


def test_erasure_leaves_no_trace_of_them_and_changes_nothing_of_anyone_else(db):
    live(db, add_resident(db, add_home(db, "Elsewhere"), "Other", "1"))
    settle_due(db, ModelCache(), NOW, hurry=True)
    close_days(db, NOW)
    before = everything(db)
    erase_resident(db, live(db, add_resident(db, add_home(db))))
    after = everything(db)
    assert {name for name in personal_data.TABLES if after[name] != before[name]} == {"audit"}
    assert db.execute("SELECT resident_id FROM audit ORDER BY id DESC").fetchone() == (None,)
    for secret in SECRETS:
        assert secret not in str(after)
        assert secret.encode().hex() not in str(after)


def test_contacts_hear_of_an_erasure_even_late_and_the_notice_then_forgets_the_name(
    db, new_family, webhook, deliver, noon
):
    family = new_family("Pat O'Neil")
    anna = family.contact("Anna", webhook.url("anna"))
    erase_when_named(db, operator(noon, "Sam"), family.resident, "pat o\u2019neil")
    webhook.statuses["anna"] = 500
    deliver(noon)
    outbox.queue_notice(db, [anna], "Monitoring has stopped", "Other news.", noon)
    webhook.statuses["anna"] = 200
    deliver(noon + HOUR)
    told = [message for message in webhook.got("anna") if "O'Neil" in message["title"]]
    assert len(told) == 2
    assert "erased by Sam. Nobody is watching now" in told[-1]["message"]
    assert "Neil" not in str(everything(db))


def test_a_shared_home_stays_until_its_last_resident_is_erased(db):
    home = add_home(db)
    first, second = add_resident(db, home), add_resident(db, home)
    erase_resident(db, first)
    assert len(models.versions(db, home)) == 1
    erase_resident(db, second)
    assert not any(everything(db)[name] for name in personal_data.TABLES)


def test_messages_still_on_their_way_store_nothing_and_hold_up_nobody(db):
    gone, other = add_resident(db, add_home(db)), add_resident(db, add_home(db))
    waiting = arrivals(db, gone)
    survey = ScanMessage(1, gone, waiting[0].message.watch, to_datetime(NOW), bodies()[0], room="kitchen")
    waiting += [Arrival(0, survey), Arrival(0, Undecodable(gone, b"Quillon", "bad")), *arrivals(db, other)]
    erase_resident(db, gone)
    process_batch(db, ModelCache(), waiting, NOW)
    assert db.execute("SELECT DISTINCT resident_id FROM uploads").fetchall() == [(other,)]
    assert db.execute("SELECT FROM set_aside WHERE message <> ''").rowcount == 0


def while_uncommitted(database_url, first, second):
    """Starts `second` while `first` has not committed, and commits once it waits."""
    with connect(database_url) as one, connect(database_url) as two, ThreadPoolExecutor(1) as thread:
        waiter = two.info.backend_pid
        with one.transaction():
            first(one)
            running = thread.submit(second, two)
            while not running.done() and one.execute("SELECT pg_blocking_pids(%s)", (waiter,)).fetchone() == (
                [],
            ):
                time.sleep(0.01)
        running.result()


@pytest.mark.parametrize("order", [1, -1], ids=["batch first", "erasure first"])
def test_a_batch_in_flight_leaves_nothing_behind(db, database_url, order):
    resident = add_resident(db, add_home(db))
    batch = arrivals(db, resident)
    steps = (lambda db: process_batch(db, ModelCache(), batch, NOW), lambda db: erase_resident(db, resident))
    while_uncommitted(database_url, *steps[::order])
    assert not any(everything(db)[name] for name in personal_data.TABLES)


def test_housemates_erased_at_once_take_their_home_with_them(db, database_url):
    home = add_home(db)
    first, second = add_resident(db, home), add_resident(db, home)
    while_uncommitted(
        database_url, lambda db: erase_resident(db, first), lambda db: erase_resident(db, second)
    )
    assert households.homes(db) == []


def test_consent_keeps_its_history_and_withdrawing_it_stops_the_watch(db):
    resident = add_resident(db, add_home(db))
    record_consent(db, operator(NOW), resident, "given", " The  resident ")
    assert watches.watches(db, resident)[0].revoked_at is None
    record_consent(db, operator(NOW + MINUTE), resident, "withdrawn", "Attorney")
    assert [(c.given, c.by) for c in consents(db, resident)] == [(False, "Attorney"), (True, "The resident")]
    assert watches.watches(db, resident)[0].revoked_at == NOW + MINUTE
    with pytest.raises(InputError, match="decided_by"):
        record_consent(db, operator(NOW), resident, "given", " ")


def test_the_commands_export_to_a_private_new_file_and_erase_only_when_confirmed(db, database_url, tmp_path):
    def run(command, *arguments, typed=None):
        environment = {"HEARTHWATCH_DATABASE_URL": database_url}
        return CliRunner().invoke(load(command), list(map(str, arguments)), typed, environment, False)

    resident, file = add_resident(db, add_home(db)), tmp_path / "export.zip"
    run("export", resident, "--output", file)
    assert (stat.S_IMODE(file.stat().st_mode), zipfile.ZipFile(file).testzip()) == (0o600, None)
    with pytest.raises(InputError, match="exists"):
        run("export", resident, "--output", file)
    assert run("erase", resident, typed="n\n").exit_code == 1
    assert run("erase", resident, typed="y\n").exit_code == 0
    assert db.execute("SELECT action FROM audit ORDER BY id").fetchall() == [
        ("exported everything",),
        ("erased resident 1",),
    ]
    for missing in (resident, 2**70):
        for arguments in (("erase", missing, "--yes"), ("export", missing, "-o", tmp_path / "other.zip")):
            with pytest.raises(InputError, match="there is no resident"):
                run(*arguments)
