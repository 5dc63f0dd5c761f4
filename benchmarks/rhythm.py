"""Times the pure code of the daily job and of a live round, without a database.

python -m benchmarks.rhythm [--residents 100000]
"""

import time
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import typer

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.rhythm.days import measure_day
from hearthwatch.rhythm.records import ENDED, FACTS, KIND_CODES, NEW_STATE, PROFILE, STATE, TUNING
from hearthwatch.rhythm.review import review_day
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.rules import live
from hearthwatch.rules.backtest import review_days
from hearthwatch.rules.tuning import Tuning
from hearthwatch.simulator import simulate_home, simulate_routine

FIRST = date(2027, 1, 4)
ZONE = ZoneInfo("Europe/London")
REPEATS = 500


def main(residents: int = 100_000) -> None:
    home = simulate_home()
    stays = simulate_routine(home, FIRST, HISTORY_DAYS + 1, ZONE)
    *past, _ = (review for _, review in review_days(stays, home.kinds, ZONE))
    history, today = [review.summary for review in past], FIRST + timedelta(HISTORY_DAYS)
    began = time.process_time()
    for _ in range(REPEATS):
        review_day(measure_day(stays, home.kinds, ZONE, today), history)
    print(f"A day, measured and reviewed: {(time.process_time() - began) / REPEATS * 1000:.2f} ms of CPU")

    facts = np.zeros(residents, FACTS)  # each at a moment of their own on the last day
    facts["now"] = facts["newest"] = stays.end[-1] - np.random.default_rng(0).integers(1, DAY, residents)
    current = stays[np.searchsorted(stays.start, facts["now"]) - 1]
    facts["since"], facts["presence"] = current.start, current.presence
    facts["kind"] = np.array([KIND_CODES[kind] for kind in home.kinds])[current.presence]
    facts["cadence"], facts["battery"] = MINUTE, np.nan
    profiles, tunings, states = (
        np.frombuffer(bytearray(record * residents), dtype)
        for record, dtype in ((past[-1].profile, PROFILE), (Tuning().record(), TUNING), (NEW_STATE, STATE))
    )
    for _ in range(2):  # the first loads the kernel
        began = time.process_time()
        live.check(facts, profiles, tunings, states, np.empty(0, ENDED))
    print(f"A round of {residents:,} residents: {time.process_time() - began:.3f} s of CPU")


if __name__ == "__main__":
    typer.run(main)
