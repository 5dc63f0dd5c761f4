"""What `doctor` looks at: the settings, the disk, the database, Kafka, and the way in for watches."""

import difflib
import shutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Literal

import httpx
from rich.filesize import decimal

from hearthwatch.alerts import watchdog
from hearthwatch.clock import DAY, SECOND, Clock
from hearthwatch.errors import InputError
from hearthwatch.kafka_client import consumer_lag
from hearthwatch.settings import SETTINGS_FILE, Settings, given_settings
from hearthwatch.store.connection import Connection, connect
from hearthwatch.store.migrations import applied_versions, has_timescale, migrations
from hearthwatch.store.reports import diagnosis
from hearthwatch.store.reports.watch_troubles import watch_troubles
from hearthwatch.text.watch_troubles import describe_trouble

from ..home_assistant.mqtt import connect_mqtt
from ..home_assistant.run import shared_team
from . import systemd
from .advice import Diagnosis, care_watch_obstacle, exposure, is_public
from .broker import has_private_broker, with_private_broker
from .database import has_database, running_database
from .platform import READY_SECONDS, is_ready

SPARE_BYTES = 3 * 10**9  # PostgreSQL's write-ahead log alone may take two thirds of this
SERVER_CLOCK_TOLERANCE = 30 * SECOND
WATCHES_NAMED = 20
LAG_MESSAGES = 50_000  # half a minute of 100,000 residents' uploads

_START = "Run `hearthwatch up`, or `hearthwatch autostart` to have it run at every boot."
_SET_ASIDE = {
    "future": "Set the clocks of the watches concerned.",
    "put_back": "Set the clocks of the watches concerned.",
    "before_pairing": "Set the clocks of the watches concerned.",
}


def examine(settings: Settings, clock: Clock) -> Iterator[Diagnosis]:
    """It changes nothing, though it starts a private database for as long as it looks at it."""
    yield from _misspelt_settings()
    yield from _data_folder(settings)
    yield from _database(settings, clock)
    yield from _kafka(settings)
    yield from _gateway(settings)
    yield from _care_watch_port(settings)
    yield from exposure(settings)
    if settings.database_url is None and not systemd.is_installed():
        yield Diagnosis(
            "warning", "It will not start again after a power cut.", "Run `hearthwatch autostart`."
        )


def _misspelt_settings() -> Iterator[Diagnosis]:
    known = Settings.__struct_encode_fields__
    for name in sorted(given_settings().keys() - known):
        for meant in difflib.get_close_matches(name, known, n=1, cutoff=0.92):
            yield Diagnosis("warning", f"{name} is not a setting, and is ignored.", f"Did you mean {meant}?")


def _data_folder(settings: Settings) -> Iterator[Diagnosis]:
    folder = settings.data_folder
    for path in (folder / name for name in (SETTINGS_FILE, "database.json", "broker.json", "logs")):
        if path.exists() and path.stat().st_mode & 0o077:
            yield Diagnosis("warning", f"{path} is open to other users.", f"Run `chmod go= {path}`.")
    if folder.exists() and (free := shutil.disk_usage(folder).free) < SPARE_BYTES:
        yield Diagnosis(
            "problem",
            f"Only {decimal(free)} is free for {folder}, and a full disk stops monitoring.",
            "Make room, or lower HEARTHWATCH_RETENTION_DAYS.",
        )


def _database(settings: Settings, clock: Clock) -> Iterator[Diagnosis]:
    if not has_database(settings):
        remedy = f"If your data is elsewhere, set HEARTHWATCH_HOME. {_START}"
        yield Diagnosis("problem", f"There is no database in {settings.data_folder}.", remedy)
        return
    with ExitStack() as stack:
        try:
            url = stack.enter_context(running_database(settings, migrated=False))
        except InputError as error:
            remedy = f"Read {settings.data_folder / 'logs/database.log'}, and restart Hearthwatch."
            if settings.database_url:
                remedy = "Start or restart the server, or correct HEARTHWATCH_DATABASE_URL."
            yield Diagnosis("problem", f"The database cannot be used: {error}", remedy)
            return
        db = stack.enter_context(connect(url))
        yield from _server(db, clock)
        applied = applied_versions(db)
        if applied - migrations().keys():
            yield Diagnosis("problem", "The database was made by a newer release.", "Upgrade Hearthwatch.")
        elif applied != migrations().keys():
            yield Diagnosis(
                "problem", "The database's tables are not up to date.", "Run `hearthwatch migrate`."
            )
        else:
            yield from _monitoring(db, clock())
            yield from _home_assistant(db, settings)


def _server(db: Connection, clock: Clock) -> Iterator[Diagnosis]:
    yield Diagnosis(
        "ok", f"The database answers ({'TimescaleDB' if has_timescale(db) else 'plain PostgreSQL'})."
    )
    if unsafe := ", ".join(diagnosis.unsafe_settings(db)):
        yield Diagnosis(
            "problem", "A power cut would lose accepted scans.", f"Turn on PostgreSQL's {unsafe}."
        )
    if (apart := abs(diagnosis.server_time(db) - clock())) > SERVER_CLOCK_TOLERANCE:
        text = f"The database's clock and this machine's are {apart // SECOND} s apart."
        yield Diagnosis("problem", text, "Set both by NTP.")


def _monitoring(db: Connection, now: int) -> Iterator[Diagnosis]:
    for sentence in watchdog.warnings(db, now):
        if "HEARTHWATCH_" in sentence:
            yield Diagnosis("warning", sentence, "Set it, and restart Hearthwatch.")
        else:
            yield Diagnosis(
                "problem", sentence, "Read the services' messages, and docs/operators/operations.md."
            )
    for reason, count in diagnosis.unprotected_residents(db).items():
        yield Diagnosis(
            "problem", f"Residents for whom {reason}: {count}.", "The portal's first page names them."
        )
    yield from _watches(db, now)
    if count := diagnosis.failing_contacts(db):
        yield Diagnosis(
            "warning", f"Contacts who cannot be reached: {count}.", "See `hearthwatch contact list`."
        )
    for reason, count in diagnosis.set_aside_since(db, now - DAY).items():
        remedy = _SET_ASIDE.get(reason, "The table set_aside has each one, with what was wrong.")
        yield Diagnosis("warning", f"Messages set aside in the last day as `{reason}`: {count}.", remedy)


def _watches(db: Connection, now: int) -> Iterator[Diagnosis]:
    troubles = sorted(watch_troubles(db, now), key=lambda trouble: not trouble.stops_monitoring)
    for trouble in troubles[:WATCHES_NAMED]:
        text, remedy = describe_trouble(trouble, now)
        level: Literal["problem", "warning"] = "problem" if trouble.stops_monitoring else "warning"
        yield Diagnosis(level, f"Resident {trouble.resident_id}: {text}", remedy)
    if more := len(troubles[WATCHES_NAMED:]):
        yield Diagnosis("warning", f"More notes on watches: {more:,}.", "Each resident's page has theirs.")


def _home_assistant(db: Connection, settings: Settings) -> Iterator[Diagnosis]:
    if settings.mqtt_url:
        try:
            team_id = shared_team(db, settings)
            with connect_mqtt(settings):
                yield Diagnosis("ok", f"The MQTT broker answers, for team {team_id}.")
        except InputError as error:
            remedy = "Check the broker and the HEARTHWATCH_MQTT… settings."
            yield Diagnosis("problem", f"Home Assistant is not being updated: {error}.", remedy)


def _kafka(settings: Settings) -> Iterator[Diagnosis]:
    remedy = "Check the brokers and the HEARTHWATCH_KAFKA… settings."
    if settings.kafka is None:
        if not has_private_broker(settings):
            return
        settings, remedy = with_private_broker(settings), _START
    try:
        lags = consumer_lag(settings)
    except InputError as error:
        yield Diagnosis("problem", f"Hearthwatch {error}", remedy)
        return
    if not lags:
        yield Diagnosis(
            "problem", f"Kafka has no topic {settings.kafka_topic}.", "Run `hearthwatch migrate`."
        )
    elif (waiting := sum(lags.values())) > LAG_MESSAGES:
        yield Diagnosis("problem", f"{waiting:,} messages wait in Kafka.", "Start a processor, or one more.")
    else:
        yield Diagnosis("ok", f"Kafka answers. Messages waiting: {waiting:,}.")


def _gateway(settings: Settings) -> Iterator[Diagnosis]:
    if settings.public_url is not None:
        try:
            httpx.get(f"{settings.base_url}/readyz", timeout=READY_SECONDS).raise_for_status()
        except httpx.HTTPError as error:
            why = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else error
            remedy = "Check the name, the proxy and its certificate." if is_ready(settings) else _START
            yield Diagnosis("problem", f"Watches cannot upload to {settings.base_url}: {why}", remedy)
            return
    elif not is_ready(settings):
        yield Diagnosis("problem", f"Nothing accepts uploads at {settings.base_url}.", _START)
        return
    yield Diagnosis("ok", f"Uploads are accepted at {settings.base_url}.")


def _care_watch_port(settings: Settings) -> Iterator[Diagnosis]:
    """It can only try from here, so the last word is a watch's, on the portal's set-up page."""
    if settings.watch_endpoint is None:
        return
    if obstacle := care_watch_obstacle(settings):
        yield obstacle
        return
    name, port = settings.watch_endpoint
    try:
        with socket.create_connection((name, port), READY_SECONDS) as probe:
            reached = probe.getpeername()[0]
    except OSError as error:
        remedy = "Let that TCP port through the router and the firewall." if is_ready(settings) else _START
        yield Diagnosis("problem", f"Care watches cannot connect to {name} port {port}: {error}", remedy)
        return
    if is_public(reached):
        yield Diagnosis("ok", f"Care watches can connect to {name} port {port}.")
    else:
        text = f"From here {name} leads to the private address {reached}, which care watches cannot reach."
        yield Diagnosis("warning", text, "Check that it leads to a public one from outside.")
