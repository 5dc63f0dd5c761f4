"""Chooses the team, and keeps a bridge to the broker through any failure of either side."""

import logging
import threading

import psycopg
from prometheus_client import Gauge

from hearthwatch.actions.teams import caring_teams
from hearthwatch.clock import Clock, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.liveness import must_progress
from hearthwatch.settings import Settings
from hearthwatch.store.alerts.job_runs import turn_at
from hearthwatch.store.connection import Connection, open_pool
from hearthwatch.store.people import households, logins
from hearthwatch.store.reports import sharing

from .bridge import Bridge
from .entities import OFFLINE, availability_topic
from .mqtt import connect_mqtt

ROUND_SECONDS = 1.0
RETRY_SECONDS = 5.0
MAX_RESIDENTS = 1000  # at seven entities each, more than one Home Assistant is made for

CONNECTED = Gauge("hearthwatch_mqtt_connected", "1 while this notifier shows residents in Home Assistant.")
log = logging.getLogger(__name__)


def run_bridge(
    settings: Settings, database_url: str, stop: threading.Event, clock: Clock = wall_clock
) -> None:
    """Until `stop` is set. Of several notifiers, one does it at a time."""
    reported = None
    with open_pool(database_url, size=1) as pool:
        while not stop.is_set():
            try:
                with must_progress("Home Assistant"), pool.connection() as db, turn_at(db, "mqtt") as mine:
                    if mine:
                        _bridge(db, settings, stop, clock)
                reported = None
            except Exception as error:  # none of this may get in the way of delivering alerts
                why = str(error) if isinstance(error, InputError) else type(error).__name__
                if why != reported:
                    expected = isinstance(error, InputError | psycopg.Error)
                    log.warning("Home Assistant is not being updated: %s", why, exc_info=not expected)
                reported = why
            stop.wait(RETRY_SECONDS)


def shared_team(db: Connection, settings: Settings) -> int:
    """The one that the settings name, or else the only one. It never guesses."""
    if settings.mqtt_team is None:
        found = caring_teams(db)
    else:
        typed = settings.mqtt_team.lower()
        found = [team for team in households.teams(db) if typed in (str(team.id), team.name.lower())]
    if len(found) != 1:
        raise InputError("HEARTHWATCH_MQTT_TEAM must name one of the teams, unless there is exactly one")
    if sharing.count_residents(db, found[0].id) > MAX_RESIDENTS:
        raise InputError(f"the team has more than {MAX_RESIDENTS:,} residents")
    return found[0].id


def _bridge(db: Connection, settings: Settings, stop: threading.Event, clock: Clock) -> None:
    team_id = shared_team(db, settings)
    teams = {team.id: team for team in logins.keyed_teams(db)}
    will = availability_topic(teams[team_id].key), OFFLINE
    with connect_mqtt(settings, will) as mqtt, CONNECTED.track_inprogress():
        bridge = Bridge(mqtt, settings, teams[team_id], {team.key for team in teams.values()})
        while not stop.is_set() and shared_team(db, settings) == team_id:
            bridge.step(db, mqtt.receive(ROUND_SECONDS), clock())
