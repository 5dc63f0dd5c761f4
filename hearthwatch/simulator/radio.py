"""Draws signal from a home's HMMs."""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import MINUTE, SECOND
from hearthwatch.domain.presence import AWAY
from hearthwatch.domain.scans import NOT_HEARD, STRONGEST_DBM, Scans, Survey
from hearthwatch.simulator.homes import SPOTS, Home

SURVEY_START = 1_767_261_600_000  # 2026-01-01T10:00Z
JITTER_DB = 1.5  # standard deviation of one reading about its hidden state
MISSED = 0.03  # of scans miss even a strong access point
FADE_DBM = (-96, -84)  # never heard below the first, and as often as any above the second
DRIFT = 0.15  # standard deviation, at a noise of 1, of the share of the way to the next room's signal
POSTURE = MINUTE  # how long a drift lasts, on average
STEP_CELLS = 100_000  # drawn at a time


def simulate_survey(
    home: Home, scans_per_room: int = 200, start: int = SURVEY_START, seed: int = 0
) -> Survey:
    """A scan a second from `start`, in each spot of each room in turn, with a minute's walk between rooms."""
    labels = np.repeat(np.arange(len(home.rooms), dtype=np.int16), scans_per_room)
    index = np.arange(len(labels))
    times = start + index * SECOND + labels.astype(np.int64) * MINUTE
    spots = index // 10 % SPOTS  # ten scans at a time, so that any stretch of the survey has every spot
    scans = draw_scans(home, times, labels, spots, np.random.default_rng([seed, 1]), posture=5 * SECOND)
    return Survey(scans, home.rooms, labels)


def draw_scans(
    home: Home,
    times: NDArray[np.int64],
    presence: NDArray[np.int16],
    spots: NDArray[np.int64],
    rng: np.random.Generator,
    offset_db: float = 0,
    posture: int = POSTURE,
) -> Scans:
    """The scans of a watch that is in these places at these ascending times."""
    keys = np.concatenate([home.access_points, home.strangers]) if AWAY in presence else home.access_points
    means, swings, memory = (array[..., : len(keys)] for array in (home.mean_dbm, home.swing_db, home.memory))
    elapsed = np.diff(times, prepend=0).astype(np.float32)
    postures = np.cumsum(rng.random(len(times)) > np.exp(-elapsed / posture))
    drifts = (
        np.abs(rng.normal(0, DRIFT * home.noise, len(times) + 1)).clip(max=1).astype(np.float32)[postures]
    )

    rssi = np.empty((len(times), len(keys)), np.int8)
    high = np.zeros((1, len(keys)), np.bool_)  # the hidden states
    step = STEP_CELLS // len(keys) + 1
    for start in range(0, len(times), step):
        rows = slice(start, start + step)
        place, spot, shape = presence[rows], spots[rows], rssi[rows].shape
        flips = 2 * rng.random(shape, np.float32) > 1 + np.exp(-elapsed[rows, None] / memory[place])
        high = high[-1] ^ np.logical_xor.accumulate(flips)
        dbm = means[place, spot]
        dbm += drifts[rows, None] * (means[home.next_door[place], spot] - dbm)
        dbm += swings[place] * (2 * high.view(np.int8) - 1)
        dbm += JITTER_DB * home.noise * rng.standard_normal(shape, np.float32) + offset_db
        chance = ((dbm - FADE_DBM[0]) / (FADE_DBM[1] - FADE_DBM[0])).clip(max=1 - MISSED)
        heard = rng.random(shape, np.float32) < chance
        rssi[rows] = np.where(heard, np.rint(dbm.clip(max=STRONGEST_DBM)), NOT_HEARD)
    return Scans(times, keys, rssi, np.zeros(len(times), np.bool_))
