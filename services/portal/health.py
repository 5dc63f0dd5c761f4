"""What caregivers should know about the installation itself."""

from typing import NamedTuple

from hearthwatch.alerts.watchdog import warnings
from hearthwatch.settings import PREFIX
from hearthwatch.store.connection import Connection
from hearthwatch.store.reports.overview import only_recordings


class Health(NamedTuple):
    failures: list[str]  # above everything else
    cautions: list[str]  # a setting that is missing may be so for months, and must not make red ordinary


def health(db: Connection, team_id: int, now: int) -> Health:
    if only_recordings(db):
        return Health([], ["These residents are simulated or recorded. No message is delivered."])
    found = warnings(db, now, team_id)
    return Health([one for one in found if PREFIX not in one], [one for one in found if PREFIX in one])
