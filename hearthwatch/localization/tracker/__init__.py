"""The default method: a filter over rooms that knows how much time has passed, and whether the wearer moved.

A scan passes through `recent_readings` (what changed since the last few), `spots` and `network` (which
rooms it suggests), `room_filter` and `away_and_drift` (away, a changed radio). `kernel` joins them.
"""

from hearthwatch.localization.tracker.model import Tracker, restore
from hearthwatch.localization.tracker.training import Options, train

__all__ = ["Options", "Tracker", "restore", "train"]
