"""What the settings alone say about an installation: `up` warns of it, and `doctor` lists it."""

from collections.abc import Iterator
from ipaddress import ip_address
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from hearthwatch.settings import Settings

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


_PRIVATE_NAMES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")  # Tailscale's last


class Diagnosis(NamedTuple):
    verdict: Literal["ok", "warning", "problem"]  # with a problem, residents are not being watched over
    text: str
    remedy: str = ""


def unheard_failures(settings: Settings) -> Iterator[Diagnosis]:
    if settings.heartbeat_url is None:
        yield Diagnosis(
            "warning",
            "If this machine dies or loses its connection, nobody will be told.",
            "Set HEARTHWATCH_HEARTBEAT_URL to a check at a service that alerts when calls stop.",
        )


def exposure(settings: Settings) -> Iterator[Diagnosis]:
    if settings.public_url is None:
        yield Diagnosis(
            "warning",
            "Pairing codes and the links in alerts work only on this machine.",
            "Set HEARTHWATCH_PUBLIC_URL; docs/operators/remote-access.md shows how.",
        )
    if settings.host not in _LOOPBACK and not settings.base_url.startswith("https://"):
        yield Diagnosis(
            "warning",
            "Scans, tokens and passwords cross the network unencrypted.",
            "Put TLS in front of Hearthwatch; docs/operators/remote-access.md shows how.",
        )
    mqtt = urlsplit(settings.mqtt_url or "")
    if mqtt.scheme == "mqtt" and mqtt.hostname not in _LOOPBACK:
        yield Diagnosis(
            "warning",
            "Residents' rooms and alerts reach the MQTT broker unencrypted.",
            "Start HEARTHWATCH_MQTT_URL with mqtts://; docs/operators/home-assistant.md shows how.",
        )


def care_watch_obstacle(settings: Settings) -> Diagnosis | None:
    """Why a care watch cannot reach this server, if the settings show that."""
    if settings.watch_endpoint is None:
        why, remedy = "it does not listen for them", "Set HEARTHWATCH_WATCH_PORT"
    elif not is_public(name := settings.watch_endpoint[0]):
        why, remedy = f"{name} is a private address", "Set HEARTHWATCH_WATCH_ADDRESS to a public one"
    elif (settings.watch_host or settings.host) in _LOOPBACK and not settings.watch_address:  # a tunnel's
        why, remedy = "their port is open only to this machine", "Set HEARTHWATCH_WATCH_HOST to 0.0.0.0"
    else:
        return None
    text = f"Care watches cannot reach this server from the mobile network: {why}."
    return Diagnosis("problem", text, f"{remedy}; docs/operators/care-watches.md shows how.")


def is_public(name: str) -> bool:
    """Whether a name or an address could be reached from the internet, going by its looks."""
    try:
        return ip_address(name).is_global
    except ValueError:
        return "." in name and not name.lower().endswith(_PRIVATE_NAMES)
