"""What Traccar posts with `forward.type=json`, read as a device's report."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from hearthwatch.clock import to_millis
from hearthwatch.domain.alarms import TAKEN_OFF_CODE
from hearthwatch.domain.positions import position_at
from hearthwatch.protocols.device_reports import DeviceReport, battery_level
from hearthwatch.protocols.messages import MAX_ACCESS_POINTS_PER_SCAN

# Traccar's words for alarms that call nobody. Any other word does.
MILD_ALARMS = frozenset(
    {"lowBattery", "lowPower", "powerOn", "powerOff", "powerCut", "powerRestored", "movement", "vibration"}
    | {"overspeed", "lowspeed", "idle", "gpsAntennaCut"}
)
GEOFENCE_ALARMS = frozenset({"geofence", "geofenceEnter", "geofenceExit"})
MAX_STEPS = 10**9
WEAKEST = -255  # dBm: any level this low is dropped later, as impossible

_BSSID = re.compile("[0-9A-Fa-f:.-]{12,17}")


class _AccessPoint(Struct, frozen=True, rename="camel"):
    mac_address: str = ""
    signal_strength: int | None = None


class _Network(Struct, frozen=True, rename="camel"):
    wifi_access_points: list[_AccessPoint] | None = None


class _Position(Struct, frozen=True, rename="camel"):
    attributes: dict[str, object] = {}  # each protocol has its own, of any type
    protocol: str | None = None
    server_time: datetime | None = None
    device_time: datetime | None = None
    fix_time: datetime | None = None
    valid: bool = False
    latitude: float = 0
    longitude: float = 0
    network: _Network | None = None


class _Device(Struct, frozen=True, rename="camel"):
    unique_id: str


class Forwarded(Struct, frozen=True):
    """The body of `POST /v1/traccar`."""

    position: _Position
    device: _Device

    @property
    def heard_at(self) -> int | None:
        """When Traccar had it from the watch, which is before now if this is a retry."""
        return _millis(self.position.server_time)

    def report(self) -> DeviceReport:
        position, attributes = self.position, self.position.attributes
        words = {word.strip() for word in str(attributes.get("alarm") or "").split(",")} - {""}
        if position.protocol != "watch":  # whose makers use the bits behind these words for help and falls
            words = {TAKEN_OFF_CODE if word == "removing" else word for word in words - GEOFENCE_ALARMS}
        heard = (position.network and position.network.wifi_access_points) or []
        # With a heartbeat, Traccar repeats the last fix under its old time.
        has_fix = position.valid and position.fix_time == position.device_time
        steps = _number(attributes.get("steps"))
        return DeviceReport(
            time=_millis(position.device_time),
            stored=attributes.get("archive") is True,
            rssi=_levels(heard) if position.network or has_fix else None,
            position=position_at(position.latitude, position.longitude) if has_fix else None,
            battery=battery_level(self._battery_percent()),
            steps=int(steps) if steps is not None and 0 <= steps < MAX_STEPS else None,
            alarm=bool(words - MILD_ALARMS),
            codes=frozenset(words - MILD_ALARMS),
        )

    def _battery_percent(self) -> float | None:
        """`battery` is in volts, except from Thinkrace."""
        attributes = self.position.attributes
        thinkrace = attributes.get("battery") if self.position.protocol == "trv" else None
        return _number(attributes.get("batteryLevel", thinkrace))


class TraccarReceipt(Struct, frozen=True):
    paired: Annotated[bool, Meta(description="False: no watch of the team has this id, so nothing was kept.")]


FORWARDED = msgspec.json.Decoder(Forwarded)


def _levels(heard: Sequence[_AccessPoint]) -> dict[str, int]:
    return {
        point.mac_address.lower(): max(-abs(point.signal_strength), WEAKEST)
        for point in heard[:MAX_ACCESS_POINTS_PER_SCAN]
        if point.signal_strength and _BSSID.fullmatch(point.mac_address)
    }


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) else None


def _millis(moment: datetime | None) -> int | None:
    return to_millis(moment) if moment and moment.tzinfo and 1970 < moment.year < 3000 else None
