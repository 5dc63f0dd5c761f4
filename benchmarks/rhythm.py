"""Times the pure code of the daily job and of a live check, without a database.

python -m benchmarks.rhythm
"""

import time
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import typer

from hearthwatch.clock import DAY, MINUTE
from hearthwatch.rhythm.days import measure_day
from hearthwatch.rhythm.review import review_day
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.rules.backtest import review_days
from hearthwatch.rules.episodes import follow
from hearthwatch.rules.limits import limits_of
from hearthwatch.rules.timeline import Timeline, WatchStatus, track_of
from hearthwatch.rules.tuning import UNTUNED
from hearthwatch.simulator import simulate_home, simulate_routine

FIRST = date(2027, 1, 4)
ZONE = ZoneInfo("Europe/London")
REPEATS = 500


def main() -> None:
    home = simulate_home()
    stays = simulate_routine(home, FIRST, HISTORY_DAYS + 1, ZONE)
    *past, _ = (review for _, review in review_days(stays, home.kinds, ZONE))
    history, today = [review.summary for review in past], FIRST + timedelta(HISTORY_DAYS)
    began = time.process_time()
    for _ in range(REPEATS):
        review_day(measure_day(stays, home.kinds, ZONE, today), history)
    print(f"A day, measured and reviewed: {(time.process_time() - began) / REPEATS * 1000:.2f} ms of CPU")

    track, names = track_of(
        stays[stays.end > stays.end[-1] - 2 * DAY], dict(zip(home.rooms, home.kinds, strict=True))
    )
    moments = (stays.end[-1] - np.random.default_rng(0).integers(1, DAY, REPEATS)).tolist()
    for _ in range(2):  # the first loads the kernel
        began = time.process_time()
        for now in moments:
            timeline = Timeline(track, int(stays.end[-1]), names, ZONE, WatchStatus(cadence=MINUTE))
            follow(timeline, limits_of(past[-1].profile, UNTUNED), [], now, now)
    print(f"One live check: {(time.process_time() - began) / REPEATS * 1e6:.0f} µs of CPU")


if __name__ == "__main__":
    typer.run(main)
