"""Whether a home's Wi-Fi has changed since its survey, and what that means for the survey's scans.

Scans from before and after a change must never train one model: it would learn to tell the routers apart,
and not the rooms.
"""

from typing import NamedTuple

import numpy as np

from hearthwatch.clock import DAY
from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.feedback import FEWEST_SCANS
from hearthwatch.localization.healing.stage import mended
from hearthwatch.localization.healing.vanishing import LOUD_DBM
from hearthwatch.store.connection import Connection
from hearthwatch.store.scans import models, states, surveys

NEWS_TIME = 7 * DAY  # for which a mending is mentioned: a weekly visitor sees it once
RELIABLE_SHARE = 0.8  # of a room's scans: an access point heard loudly in so many is not missed by chance


class RadioChange(NamedTuple):
    needs_survey: bool  # the model no longer fits
    mended_at: int | None  # since when new access points have stood in for the surveyed ones

    def is_news(self, now: int) -> bool:
        return self.mended_at is not None and now - self.mended_at < NEWS_TIME


def radio_change(db: Connection, home_id: int) -> RadioChange | None:
    """What the residents' scans have shown under the model in force, if anything."""
    radios = states.radios_of_home(db, home_id)
    mendings = [found.since for _, state in radios if (found := mended(state))]
    change = RadioChange(any(changed for changed, _ in radios), min(mendings, default=None))
    return change if change.needs_survey or mendings else None


def retire_outdated_scans(db: Connection, home_id: int, now: int) -> None:
    """If the Wi-Fi has changed, set aside the scans from before the model in force, in every room."""
    if radio_change(db, home_id):
        surveys.retire_before(db, home_id, models.versions(db, home_id)[-1].created_at, now)


def refuse_mixed_survey(survey: Survey, trained_at: int) -> None:
    """Raise `InputError` if a room's scans since `trained_at` show a change that nothing has yet reported."""
    rssi, is_new = survey.scans.rssi, survey.scans.times >= trained_at
    silent_now = (rssi[is_new] == NOT_HEARD).all(axis=0)
    for label, room in enumerate(survey.rooms):
        old, new = (rssi[(survey.labels == label) & era] for era in (~is_new, is_new))
        if len(old) and len(new) >= FEWEST_SCANS:
            was_loud = np.mean(old >= LOUD_DBM, axis=0) >= RELIABLE_SHARE
            if (was_loud & silent_now).any():
                raise InputError(
                    f"the new scans of {room} miss a router that the old ones heard, so the model in use "
                    "stays. If it was replaced, survey every room afresh"
                )
