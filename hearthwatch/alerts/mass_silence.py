"""Many watches falling silent together point to our network, and not to their wearers."""

from hearthwatch.clock import MINUTE
from hearthwatch.rules.live.silence import LONGEST_SILENCE
from hearthwatch.store.alerts import watchdog
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans.heartbeats import stored_until

FEWEST_WATCHES = 5
TOGETHER = 3 * MINUTE  # for watches that report about once a minute


def look_for_mass_silence(db: Connection) -> None:
    """Record whether a group of watches fell silent together, no smaller than all those heard since.

    The rule `silence` holds back that group's alerts while it lasts, and the watchdog announces it instead.
    """
    beat = stored_until(db)
    counts = dict(watchdog.last_scans_by_minute(db, beat - LONGEST_SILENCE, TOGETHER))
    heard_from_start = 0
    for start in sorted(counts, reverse=True):
        end = start + TOGETHER
        together = sum(counts.get(minute, 0) for minute in range(start, end, MINUTE))
        heard_from_start += counts[start]
        if end + TOGETHER <= beat and together >= max(FEWEST_WATCHES, heard_from_start - together):
            watchdog.record_mass_silence(db, start - TOGETHER, end, together, beat)
            return
    watchdog.end_mass_silence(db)
