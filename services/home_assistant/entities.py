"""A resident as a device in Home Assistant: its topics, its description for discovery, and its state.

Topics, identifiers and templates are made of numbers and our own words. What users typed, such as a name, is
only ever a value in JSON.
"""

from dataclasses import dataclass
from importlib.metadata import version

from hearthwatch.alerts.fields import alert_fields, iso_time
from hearthwatch.domain.alerts import Alert
from hearthwatch.store.reports.overview import ResidentNow

ONLINE, OFFLINE, PRESS = b"online", b"offline", b"PRESS"  # Home Assistant's default payloads
STATE_LASTS_SECONDS = 90  # then the broker and Home Assistant both drop it, even if our will was lost

_ORIGIN = {"name": "Hearthwatch", "sw_version": version("hearthwatch")}


@dataclass(frozen=True, slots=True)
class Device:
    team_key: str  # random, so that two installations can share a broker
    resident_id: int

    def __str__(self) -> str:
        return f"{self.team_key}_{self.resident_id}"

    def topic(self, name: str) -> str:
        return f"hearthwatch/{self.team_key}/{self.resident_id}/{name}"


def availability_topic(team_key: str) -> str:
    return f"hearthwatch/{team_key}/availability"


def description(device: Device, name: str, base_url: str) -> dict[str, object]:
    """What Home Assistant discovers the device and its entities from."""
    running = {"topic": availability_topic(device.team_key)}

    def sensor(field: str, title: str, *attributes: str, **options: str) -> dict[str, object]:
        """It shows one field of the state, and is unavailable while that is null."""
        known = f"{{{{ 'offline' if value_json.{field} is none else 'online' }}}}"
        pairs = ", ".join(f"'{attribute}': value_json.{attribute}" for attribute in attributes)
        more = {
            "json_attributes_topic": device.topic("state"),
            "json_attributes_template": f"{{{{ {{{pairs}}} | to_json }}}}",
        }
        return {
            "platform": "sensor",
            "name": title,
            "state_topic": device.topic("state"),
            "value_template": f"{{{{ value_json.{field} }}}}",
            "expire_after": STATE_LASTS_SECONDS,
            "availability": [running, {"topic": device.topic("state"), "value_template": known}],
            "availability_mode": "all",
            **(more if attributes else {}),
            **options,
        }

    entities: dict[str, dict[str, object]] = {
        "room": sensor("room", "Room", "kind", "since", icon="mdi:home-map-marker"),
        "status": sensor("status", "Status", "reason", icon="mdi:shield-account"),
        "last_heard": sensor("last_heard", "Last heard", device_class="timestamp"),
        "battery": sensor("battery", "Battery", "charging", device_class="battery", unit_of_measurement="%"),
        "open_alerts": sensor("open_alerts", "Open alerts", icon="mdi:bell", state_class="measurement"),
        "alert": {
            "platform": "event",
            "name": "Alert",
            "state_topic": device.topic("alert"),
            "event_types": ["urgent", "digest"],
            "availability": [running],
        },
        "acknowledge": {
            "platform": "button",
            "name": "Acknowledge",
            "command_topic": device.topic("acknowledge"),
            "availability": [running],
        },
    }
    return {
        "device": {
            "identifiers": [f"hearthwatch_{device}"],
            "name": name,
            "manufacturer": "Hearthwatch",
            "model": "Resident",
            "configuration_url": f"{base_url}/residents/{device.resident_id}",
        },
        "origin": _ORIGIN,
        "qos": 1,
        "components": {
            key: {"unique_id": f"hearthwatch_{device}_{key}", **entity} for key, entity in entities.items()
        },
    }


def state(resident: ResidentNow) -> dict[str, object]:
    """Null is not known. When news is stale the status still says so, and an alert can still be answered."""
    is_fresh = resident.kind != "no_data" and not resident.monitoring_down
    return {
        "room": resident.presence if is_fresh else None,
        "kind": resident.kind if is_fresh else None,
        "since": iso_time(resident.since) if is_fresh else None,
        "status": resident.status,
        "reason": resident.reason,
        "last_heard": iso_time(resident.last_scan_at),
        "battery": round(100 * resident.battery) if is_fresh and resident.battery is not None else None,
        "charging": resident.charging if is_fresh else None,
        "open_alerts": resident.open_alerts or (0 if is_fresh else None),  # "none" needs fresh evidence
    }


def event(alert: Alert, base_url: str) -> dict[str, object]:
    """Its link asks for a sign-in, since Home Assistant keeps an event in its history."""
    fields = alert_fields(alert, f"{base_url}/alerts/{alert.id}")
    return {"event_type": alert.urgency, "message": alert.message, **fields}
