"""What a care watch has said, whether it came directly or through Traccar."""

from dataclasses import dataclass

from hearthwatch.domain.alarms import Codes
from hearthwatch.domain.positions import Position


@dataclass(frozen=True, slots=True)
class DeviceReport:
    """Any part may be missing. With none at all, it still shows that the watch is alive."""

    time: int | None = None  # by the watch's clock
    stored: bool = False  # it was kept while the watch was offline, so its time is not now
    rssi: dict[str, int] | None = None  # dBm by BSSID; none if it did not look, as with a heartbeat
    position: Position | None = None  # only from a satellite fix
    battery: float | None = None  # 0 to 1
    steps: int | None = None  # a running count, which resets
    alarm: bool = False
    codes: Codes = frozenset()  # see `domain.alarms`. A report that is no alarm may carry some too


def battery_level(percent: float | None) -> float | None:
    return percent / 100 if percent is not None and 0 <= percent <= 100 else None
