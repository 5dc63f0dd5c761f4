"""Keeps what the broker holds in step with the database, for as long as one connection lasts."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from msgspec.json import encode
from paho.mqtt.client import MQTTMessage

from hearthwatch.actions.actor import Actor
from hearthwatch.actions.answering import answer_alert
from hearthwatch.clock import DAY, SECOND
from hearthwatch.settings import Settings
from hearthwatch.store.alerts.alerts import find_alert
from hearthwatch.store.connection import Connection
from hearthwatch.store.people.logins import KeyedTeam
from hearthwatch.store.reports import sharing
from hearthwatch.store.reports.overview import ResidentNow

from . import entities
from .entities import OFFLINE, ONLINE, PRESS, STATE_LASTS_SECONDS, Device
from .mqtt import MqttConnection

REPEAT_STATE_EVERY = STATE_LASTS_SECONDS * SECOND // 3
# An event that nobody is listening for is lost. Home Assistant tries to reconnect every 10 seconds.
LISTENING_AFTER = 12 * SECOND
EVENTS_FROM = DAY  # an alert that is over, and older than this, is no longer news
REMOVAL_REMEMBERED_SECONDS = 30 * DAY // SECOND  # for a Home Assistant that was off at the time

# The retained messages that name a device: its description, and the note of its removal.
_NAMES_A_DEVICE = re.compile(r"hearthwatch/(\w+)[/_](\d{1,10})/(config|removed)$", re.ASCII)


@dataclass(slots=True)
class _Shown:
    """What has been published about one resident."""

    since: int
    name: str | None = None
    state: dict[str, object] | None = None
    state_at: int = 0
    open_alert_ids: list[int] = field(default_factory=list)


class Bridge:
    def __init__(
        self, mqtt: MqttConnection, settings: Settings, team: KeyedTeam, our_keys: Collection[str]
    ) -> None:
        """`our_keys` are those of all this installation's teams, since another may have been shown before."""
        self._mqtt, self._team, self._our_keys = mqtt, team, our_keys
        self._base_url = settings.base_url
        self._prefix = urlsplit(settings.mqtt_url or "").path.strip("/") or "homeassistant"
        self._shown: dict[Device, _Shown] = {}
        self._left_over: set[Device] = set()  # described on the broker by an earlier connection
        self._removed: set[Device] = set()  # perhaps while Home Assistant was away
        self._recalled: set[Device] = set()  # described again, only so as to be removed in its hearing
        self._is_listened_to = True  # as far as we know
        for topics in (
            f"{self._prefix}/status",
            f"{self._prefix}/device/hearthwatch/+/config",
            "hearthwatch/+/+/removed",
            f"hearthwatch/{team.key}/+/acknowledge",
        ):
            mqtt.subscribe(topics)
        self._is_online = False

    def step(self, db: Connection, received: Sequence[MQTTMessage], now: int) -> None:
        actor = Actor("Home Assistant", "Home Assistant (by MQTT)", now)
        residents = {self._device(row.id): row for row in sharing.residents(db, self._team.id)}
        self._remove_recalled(keeping=residents)
        for message in received:
            self._hear(message)
        for device in (self._shown.keys() | self._left_over) - residents.keys():
            self._remove(device)
        if self._answer_presses(db, actor, received):
            residents = {self._device(row.id): row for row in sharing.residents(db, self._team.id)}
        for device, resident in residents.items():
            self._show(db, actor, device, resident)
        if not self._is_online:  # only now, so that no state from before counts as today's
            self._mqtt.publish(entities.availability_topic(self._team.key), ONLINE, retain=True)
            self._is_online = True
        self._send_alerts(db, now)

    def _hear(self, message: MQTTMessage) -> None:
        if message.topic == f"{self._prefix}/status" and message.payload in (ONLINE, OFFLINE):
            self._is_listened_to = message.payload == ONLINE
            if self._is_listened_to:
                self._welcome_back()
        elif (
            message.retain and (named := _NAMES_A_DEVICE.search(message.topic)) and named[1] in self._our_keys
        ):
            (self._left_over if named[3] == "config" else self._removed).add(Device(named[1], int(named[2])))

    def _welcome_back(self) -> None:
        """Home Assistant keeps a device whose removal it missed, and removes only what it has discovered."""
        for shown in self._shown.values():
            shown.name = shown.state = None  # so that both are sent again
        self._recalled, self._removed = self._recalled | self._removed - self._shown.keys(), set()
        for device in self._recalled:
            self._describe(device, "Removed", retain=False)

    def _remove_recalled(self, keeping: Collection[Device]) -> None:
        for device in self._recalled.difference(keeping):
            self._mqtt.publish(self._description_topic(device), b"")
            self._mqtt.publish(device.topic("removed"), b"", retain=True)
        self._recalled.clear()

    def _remove(self, device: Device) -> None:
        self._mqtt.publish(
            device.topic("removed"), b"1", retain=True, expiry_seconds=REMOVAL_REMEMBERED_SECONDS
        )
        self._mqtt.publish(self._description_topic(device), b"", retain=True)
        self._mqtt.publish(device.topic("state"), b"", retain=True)
        self._shown.pop(device, None)
        self._left_over.discard(device)
        self._removed.add(device)

    def _answer_presses(self, db: Connection, actor: Actor, received: Sequence[MQTTMessage]) -> bool:
        """A press answers the alerts that were on show. A retained one is from some other day."""
        pressed = {message.topic for message in received if message.payload == PRESS and not message.retain}
        for device, shown in self._shown.items():
            if device.topic("acknowledge") in pressed:
                for alert_id in shown.open_alert_ids:
                    answer_alert(db, actor, alert_id, "acknowledge")
        return bool(pressed)

    def _show(self, db: Connection, actor: Actor, device: Device, resident: ResidentNow) -> None:
        if device not in self._shown:
            actor.record_view(db, self._team.id, "began to follow the resident", resident.id)
            self._shown[device] = _Shown(actor.now)
        shown, state = self._shown[device], entities.state(resident)
        if state != shown.state or abs(actor.now - shown.state_at) >= REPEAT_STATE_EVERY:
            self._mqtt.publish(device.topic("state"), encode(state), True, STATE_LASTS_SECONDS)
            shown.state, shown.state_at = state, actor.now
        if resident.name != shown.name:
            self._describe(device, resident.name, retain=True)
            shown.name = resident.name

    def _send_alerts(self, db: Connection, now: int) -> None:
        """An alert is marked only after the broker has its event, so a crash repeats one at worst."""
        for shown in self._shown.values():
            shown.open_alert_ids.clear()
        for row in sharing.alerts(db, [device.resident_id for device in self._shown], now - EVENTS_FROM):
            device = self._device(row.resident_id)
            if row.is_open:
                self._shown[device].open_alert_ids.append(row.id)
            would_be_heard = self._is_listened_to and abs(now - self._shown[device].since) >= LISTENING_AFTER
            if not row.is_sent and would_be_heard and (alert := find_alert(db, row.id)):
                self._mqtt.publish(device.topic("alert"), encode(entities.event(alert, self._base_url)))
                sharing.mark_sent(db, row.id, now)

    def _describe(self, device: Device, name: str, retain: bool) -> None:
        description = entities.description(device, name, self._base_url)
        self._mqtt.publish(self._description_topic(device), encode(description), retain)

    def _description_topic(self, device: Device) -> str:
        return f"{self._prefix}/device/hearthwatch/{device}/config"

    def _device(self, resident_id: int) -> Device:
        return Device(self._team.key, resident_id)
