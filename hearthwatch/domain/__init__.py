"""The words that every stage shares, such as scans, stays, presence and alerts. No input or output."""

from .zone_data import use_newest_data

use_newest_data()  # before anything works out a local time
