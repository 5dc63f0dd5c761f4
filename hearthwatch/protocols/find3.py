"""What FIND3's scanners send, read as Hearthwatch's scans. Only Wi-Fi is kept: not Bluetooth, not GPS."""

from datetime import datetime

import msgspec
from msgspec import Raw, Struct

from hearthwatch.clock import SECOND, to_datetime
from hearthwatch.domain.presence import room_name
from hearthwatch.errors import InputError
from hearthwatch.protocols.mending import mend_readings
from hearthwatch.protocols.messages import Scan

SECONDS_BELOW = 10**11  # as milliseconds this is 1973, and as seconds the year 5138


class Sensors(Struct, frozen=True):
    wifi: dict[str, Raw] | None = None


class Fingerprint(Struct, frozen=True, rename=lambda name: name[0]):
    """The body of `POST /data`, and a line of a dump. Each field is sent as its first letter."""

    family: str
    sensors: Sensors
    device: str = ""
    location: str | None = None
    time: int = 0  # none means now

    @property
    def room(self) -> str | None:
        """Where a survey scan was taken."""
        return room_name(self.location or "") or None

    def scan(self, now: int) -> Scan:
        """Mended as the gateway mends any upload."""
        if self.sensors.wifi is None:
            raise InputError("there is no Wi-Fi scan, and Hearthwatch uses nothing else")
        return Scan(self._moment(now), mend_readings(self.sensors.wifi))

    def _moment(self, now: int) -> datetime:
        try:
            return to_datetime((self.time * SECOND if abs(self.time) < SECONDS_BELOW else self.time) or now)
        except OverflowError:
            raise InputError("`t` is not a time in milliseconds") from None


class Router(Struct, frozen=True):
    mac: str
    rssi: Raw


class OlderFingerprint(Struct, frozen=True, rename="kebab"):
    """The body of `POST /learn` and `POST /track`, from the first FIND."""

    group: str
    wifi_fingerprint: list[Router]
    location: str | None = None
    timestamp: int = 0

    def fingerprint(self, learning: bool) -> Fingerprint:
        sensors = Sensors({router.mac: router.rssi for router in self.wifi_fingerprint})
        fingerprint = Fingerprint(
            self.group, sensors, "", self.location if learning else None, self.timestamp
        )
        if learning and fingerprint.room is None:
            raise InputError("`location` must name the room")
        return fingerprint


class Family(Struct, frozen=True):
    """Whom a body of either form is from, whatever else is wrong with it."""

    f: str = ""
    group: str = ""

    @property
    def token(self) -> str:
        return self.f or self.group


FAMILY = msgspec.json.Decoder(Family)
FINGERPRINT = msgspec.json.Decoder(Fingerprint)
OLDER_FINGERPRINT = msgspec.json.Decoder(OlderFingerprint)
