"""The default method: a filter over rooms that knows how much time has passed, and whether the wearer moved.

`training` fits the `spots` of a `radio_map`. `kernel` asks `away_and_drift` whether a scan hears the home,
and `one_scan` then passes it through `recent_readings` (what changed since the last few), `spots` (which
rooms it suggests), `likeliest_spot` (how well it fits) and `room_filter`. `answers` names the place.
"""

from hearthwatch.localization.tracker.model import Tracker, restore
from hearthwatch.localization.tracker.training import Options, train

__all__ = ["Options", "Tracker", "restore", "train"]
