"""Circadian measures of any series.

Each takes `days`, of shape (days, epochs a day): consecutive days from local midnight, with NaN where
nothing was measured. A gap stays a gap, and a measure that the series cannot give is None.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel

Series = NDArray[np.float64]

LEAST_HOURS = 18  # of the clock must have data, or the night is missing and a fit is mere extrapolation


@dataclass(frozen=True, slots=True)
class Circadian:
    """Levels are in the unit of the series, and times in hours after midnight."""

    stability: float | None = None
    variability: float | None = None
    l5: float | None = None
    l5_start: float | None = None
    m10: float | None = None
    m10_start: float | None = None
    relative_amplitude: float | None = None
    mesor: float | None = None
    amplitude: float | None = None
    peak_time: float | None = None
    regularity: float | None = None


def measure(days: Series, states: Series) -> Circadian:
    """Every measure of a series of activity, and the regularity of `states`."""
    hours = hourly_means(days)
    m10, m10_start = most_active(days) or (None, None)
    if np.count_nonzero(np.isfinite(average_day(hours))) < LEAST_HOURS:
        return Circadian(m10=m10, m10_start=m10_start)
    l5, l5_start = least_active(days) or (None, None)
    mesor, amplitude, peak_time = cosinor(days) or (None, None, None)
    return Circadian(
        interdaily_stability(hours),
        intradaily_variability(hours),
        l5,
        l5_start,
        m10,
        m10_start,
        (m10 - l5) / (m10 + l5) if m10 and l5 is not None and m10 + l5 else None,
        mesor,
        amplitude,
        peak_time,
        regularity(states),
    )


def hourly_means(days: Series) -> Series:
    if days.ndim != 2 or not days.shape[1] or days.shape[1] % 24:
        raise ValueError(f"a series has the shape (days, a multiple of 24 epochs), not {days.shape}")
    if days.shape[1] == 24:
        return _plain(days)
    return average_day(_plain(days.reshape(-1, days.shape[1] // 24).T)).reshape(-1, 24)


def interdaily_stability(days: Series) -> float | None:
    """The variance of the average day's hours over that of all hours (Witting 1990): 0 to 1."""
    of_all, of_average, _ = _variances(hourly_means(days))
    return of_average / of_all if of_all else None


def intradaily_variability(days: Series) -> float | None:
    """The mean squared step between measured neighbouring hours over the variance: 0 is smooth, 2 noise."""
    of_all, _, of_steps = _variances(hourly_means(days))
    return of_steps / of_all if of_all and not math.isnan(of_steps) else None


def least_active(days: Series, hours: int = 5) -> tuple[float, float] | None:
    """L5: the lowest mean over five hours of the average day, and when they start. They may span midnight."""
    lowest = most_active(-_plain(days), hours)
    return lowest and (0.0 - lowest[0], lowest[1])


def most_active(days: Series, hours: int = 10) -> tuple[float, float] | None:
    """M10: as `least_active`, for the highest ten hours."""
    epochs = days.shape[1]
    mean, start = _highest_run(average_day(_plain(days)), epochs * hours // 24)
    return None if start < 0 else (mean, 24 * start / epochs)


def cosinor(days: Series) -> tuple[float, float, float | None] | None:
    """Mesor, amplitude and peak time of the least-squares 24-hour cosine. An epoch's time is its start."""
    matrix, sums, epochs = _normal_equations(_plain(days))
    if epochs < 3:
        return None
    mesor, cosine, sine = np.linalg.solve(matrix, sums).tolist()
    amplitude = math.hypot(cosine, sine)
    flat = amplitude <= 1e-9 * abs(mesor)
    return mesor, amplitude, None if flat else math.atan2(sine, cosine) * 12 / math.pi % 24


def regularity(states: Series) -> float | None:
    """How often the state is the same 24 hours later, from -100 to 100 (Phillips 2017), where measured."""
    differences = states[1:] - states[:-1]
    pairs = np.count_nonzero(np.isfinite(differences))
    return float(200 * np.count_nonzero(differences == 0) / pairs - 100) if pairs else None


def _plain(days: Series) -> Series:
    """numba compiles a kernel again for each kind of array, so it always gets this one."""
    return np.array(days, np.float64, order="C")


@kernel()
def mean_of_known(values: Series) -> float:
    total, count = 0.0, 0
    for value in values:
        if not math.isnan(value):
            total, count = total + value, count + 1
    return total / count if count else math.nan


@kernel()
def average_day(days: Series) -> Series:
    """(epochs,): the mean of each over the days on which it was measured."""
    average = np.empty(days.shape[1])
    for epoch in range(len(average)):
        average[epoch] = mean_of_known(days[:, epoch])
    return average


@kernel()
def _variances(hours: Series) -> tuple[float, float, float]:
    """The mean squares of all hours, of the average day's, and of the steps. All are 0 for a flat series.

    The first two are about the average day's mean, which a gap cannot tilt.
    """
    average, series = average_day(hours), hours.reshape(-1)
    mean, least, most = mean_of_known(average), math.inf, -math.inf
    squares, steps = np.empty(len(series)), np.empty(len(series))
    for i, value in enumerate(series):
        squares[i], steps[i] = (value - mean) ** 2, (value - series[i - 1]) ** 2 if i else math.nan
        if not math.isnan(value):
            least, most = min(least, value), max(most, value)
    for hour in range(24):
        average[hour] = (average[hour] - mean) ** 2
    if least >= most:
        return 0.0, 0.0, 0.0
    return mean_of_known(squares), mean_of_known(average), mean_of_known(steps)


@kernel()
def _highest_run(average: Series, width: int) -> tuple[float, int]:
    """The highest mean of so many epochs around the clock, and its start: -1 if every run has a gap."""
    highest, start = -math.inf, -1
    for first in range(len(average)):
        total = 0.0
        for epoch in range(first, first + width):
            total += average[epoch % len(average)]
        if total > highest:
            highest, start = total, first
    return highest / width, start


@kernel()
def _normal_equations(days: Series) -> tuple[Series, Series, int]:
    """(3, 3) and (3,) for a constant, a cosine and a sine; and how many epochs of the clock have data."""
    matrix, sums, epochs = np.zeros((3, 3)), np.zeros(3), 0
    for epoch in range(days.shape[1]):
        angle = 2 * math.pi * epoch / days.shape[1]
        terms, before = (1.0, math.cos(angle), math.sin(angle)), matrix[0, 0]
        for value in days[:, epoch]:
            for i in range(0 if math.isnan(value) else 3):
                sums[i] += terms[i] * value
                for j in range(3):
                    matrix[i, j] += terms[i] * terms[j]
        epochs += matrix[0, 0] > before
    return matrix, sums, epochs
