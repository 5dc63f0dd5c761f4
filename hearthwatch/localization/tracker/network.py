"""A small neural network from one scan to rooms, trained on a survey distorted as the months will distort it.

It learns what separates neighbouring rooms, which spots, each fitted alone, do not.
"""

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.recent_readings import FLOOR_DBM, IGNORED
from hearthwatch.localization.tracker.state import Floats, step

FEATURES = 3  # for each access point: its strength, that it was heard, that it is ignored
_UNIT_DB = 25
_FLAG = 0.5

NOISE_DB = 2.0  # on each reading
OFFSET_DB = 4.0  # on a whole scan: another watch
FADE_DB = 15.0  # how far above the faintest readings a worse receiver starts to miss
MISSED_SHARE = 0.1
IGNORED_SHARE = 0.15
MOVED_SHARE = 0.02  # readings swapped for one from elsewhere in the home

BATCH = 128
BATCHES_AT_ONCE = 20  # distorted together, which saves calls and stays in the cache
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99


def fit_network(
    scans: NDArray[np.int8],
    labels: NDArray[np.int16],
    shares: NDArray[np.float64],
    units: int,
    steps: int,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Weights by AdamW, drawing (n, m) trusted scans in proportion to `shares`.

    The layers are (FEATURES × m + 1, units) and (units + 1, r), each with its bias as the last row.
    """
    rooms, inputs = int(labels.max()) + 1, FEATURES * scans.shape[1]
    rows = random.choice(len(scans), (steps, BATCH), p=shares / shares.sum())
    faintest = float(np.percentile(scans[scans != NOT_HEARD], 2))
    centre = _distort(scans, rows[:BATCHES_AT_ONCE].ravel(), faintest, random).mean(axis=0)

    weights, gradient, velocity, squares = np.zeros(
        (4, (inputs + 1) * units + (units + 1) * rooms), np.float32
    )
    (hidden, output), (hidden_slope, output_slope) = (
        (flat[: (inputs + 1) * units].reshape(-1, units), flat[(inputs + 1) * units :].reshape(-1, rooms))
        for flat in (weights, gradient)
    )
    hidden[:-1] = random.normal(0, inputs**-0.5, (inputs, units))
    output[:-1] = random.normal(0, units**-0.5 / 2, (units, rooms))

    for done in range(steps):
        if done % BATCHES_AT_ONCE == 0:
            batches = _distort(scans, rows[done : done + BATCHES_AT_ONCE].ravel(), faintest, random) - centre
        batch = batches.reshape(-1, BATCH, inputs)[done % BATCHES_AT_ONCE]
        active = np.maximum(batch @ hidden[:-1] + hidden[-1], 0)
        logits = active @ output[:-1] + output[-1]
        error = np.exp(logits - logits.max(axis=1, keepdims=True))
        error /= error.sum(axis=1, keepdims=True)
        error[np.arange(BATCH), labels[rows[done]]] -= 1
        blame = error @ output[:-1].T * (active > 0)
        hidden_slope[:-1], hidden_slope[-1] = batch.T @ blame, blame.sum(axis=0)
        output_slope[:-1], output_slope[-1] = active.T @ error, error.sum(axis=0)

        velocity += (1 - _MOMENTUM) * (gradient - velocity)
        squares += (1 - _SQUARES_MOMENTUM) * (gradient**2 - squares)
        scale = np.sqrt(squares / (1 - _SQUARES_MOMENTUM ** (done + 1))) + 1e-4
        weights -= LEARNING_RATE * (1 - done / steps) * (velocity / scale + WEIGHT_DECAY * weights)

    hidden[-1] -= centre @ hidden[:-1]
    return hidden.copy(), output.copy()


def _distort(
    scans: NDArray[np.int8], rows: NDArray[np.int64], faintest: float, random: np.random.Generator
) -> Floats:
    """(len(rows), FEATURES × m) features of distorted copies of those scans."""
    drawn = scans[rows]
    moved, missed, faded, ignored = random.random((4, *drawn.shape), np.float32)
    missing, fading, ignoring = random.random((3, len(rows), 1), np.float32)  # some scans suffer, some do not
    drawn = np.where(moved < MOVED_SHARE, drawn[::-1], drawn)
    dbm = drawn + NOISE_DB * random.standard_normal(drawn.shape, np.float32)
    dbm += OFFSET_DB * random.standard_normal((len(rows), 1), np.float32)
    is_ignored = (drawn == IGNORED) | (ignored < 2 * IGNORED_SHARE * ignoring)
    is_heard = (drawn != NOT_HEARD) & ~is_ignored & (missed >= 2 * MISSED_SHARE * missing)
    is_heard &= dbm > faintest + FADE_DB * (fading * faded - 1 / 3)
    flag = np.float32(_FLAG)
    return np.hstack([is_heard * (dbm - FLOOR_DBM) / _UNIT_DB, is_heard * flag, is_ignored * flag])


@step
def score_network(hidden: Floats, output: Floats, scan: NDArray[np.int8], offset: float, out: Floats) -> None:
    """Write each room's log-probability, up to a constant, to `out`."""
    m, units, flag = len(scan), hidden.shape[1], np.float32(_FLAG)
    active = np.empty(units, np.float32)
    for unit in range(units):
        active[unit] = hidden[-1, unit]
    for i in range(m):
        if scan[i] == IGNORED:
            for unit in range(units):
                active[unit] += flag * hidden[2 * m + i, unit]
        elif scan[i] != NOT_HEARD:
            strength = np.float32((scan[i] - offset - FLOOR_DBM) / _UNIT_DB)
            for unit in range(units):
                active[unit] += strength * hidden[i, unit] + flag * hidden[m + i, unit]
    for room in range(output.shape[1]):
        out[room] = output[-1, room]
    for unit in range(units):
        if active[unit] > 0:
            for room in range(output.shape[1]):
                out[room] += active[unit] * output[unit, room]
