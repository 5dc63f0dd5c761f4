"""Anomalies: features that have left the resident's own baseline, suddenly or slowly.

A feature's usual value is the median of the past days, and its spread is their middle 80% scaled to a
standard deviation. A day that was not measured is passed over: it neither breaks a run nor ends an episode.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.compiling import kernel
from hearthwatch.domain.records import Record
from hearthwatch.rhythm.baseline import LEARNING_DAYS, quantiles
from hearthwatch.rhythm.circadian import Series
from hearthwatch.rhythm.daily_kinds import BITS, DailyKind
from hearthwatch.rhythm.features import FEATURES, GETTING_UP, GOING_OUT, GOING_TO_BED, Feature

# Days in a row, and how many spreads from the usual value each must lie. Real days have heavy tails:
# together these fire about once in three months on recorded homes.
RUNS = {1: 5.0, 2: 2.8, 3: 2.2, 5: 1.9}
FLAG_SPREADS = 4.0  # one day this far out is worth showing, though not yet an alert
RECENT_DAYS = max(RUNS)  # stay out of the baseline that they are compared with
REFERENCE_DAYS = 21  # three of each weekday fix the value that drift is measured from
DRIFT_DAYS = 14  # their median is compared with it
DRIFT_SPREADS = 2.0  # nearly every day is then beyond what used to be usual
# Many days have no outing, so their median jumps about. Going out drifts by its mean instead.
FADE_DAYS = 28
FADED = 0.3  # of the reference
WORTH_MISSING = 30  # minutes a day
CALM_DAYS = 3  # in a row end an episode
MOST_SENTENCES = 2

_OUT = FEATURES.index(GOING_OUT)
_MIDDLE_80 = 2.56  # standard deviations of a normal distribution
_RUNS, _THRESHOLDS = np.array(list(RUNS)), np.array(list(RUNS.values()))[:, None]
_DIRECTIONS, _POWERS, _LEAST_SPREADS = np.array([(f.direction, f.power, f.least_spread) for f in FEATURES]).T


@dataclass(frozen=True, slots=True)
class Anomaly:
    kind: DailyKind
    message: str
    new: bool  # it begins an episode


class _Deviation(NamedTuple):
    feature: Feature
    kind: DailyKind
    days: int  # the longest of RUNS that it has met, or 0
    strength: float  # 1 at the threshold
    sentence: str


def find_anomalies(values: Series, today: Record) -> tuple[tuple[Anomaly, ...], tuple[DailyKind, ...]]:
    """What is unusual about the last row of (dates, features), if anything, and the episodes that are over.

    `today` is that date's summary: it holds the episodes and the reference so far, and is brought up to date.
    """
    known = ~np.isnan(values)
    measured = known.sum(axis=0)
    judged = known[-1] & (measured > LEARNING_DAYS)
    values = _measured_last(values) ** _POWERS
    low, usual, high = quantiles(values[:-RECENT_DAYS], 0.1, 0.5, 0.9)
    spread = np.maximum((high - low) / _MIDDLE_80, _LEAST_SPREADS)
    reference = today["reference"][: len(FEATURES)]
    unset = np.isnan(reference) & (measured >= REFERENCE_DAYS)
    reference[unset] = usual[unset]
    if unset[_OUT]:
        reference[_OUT] = _mean_outing(values) ** GOING_OUT.power

    deviations = _sudden(values, usual, spread, judged)
    (lately,) = quantiles(values[-DRIFT_DAYS:], 0.5)
    drifts = _drifting(lately, reference, spread, judged & (np.arange(len(FEATURES)) != _OUT))
    drifts += _fading(_mean_outing(values[-FADE_DAYS:]), reference) if judged[_OUT] else []
    told = {deviation.feature for deviation in deviations}
    deviations += [drift for drift in drifts if drift.feature not in told]
    # The night is judged first and alone, as it was when it ended.
    anomalies = _anomaly([one for one in deviations if one.kind is DailyKind.RESTLESS_NIGHT], today)
    anomalies += tuple(one for one in _anomaly(deviations, today) if one.kind is not DailyKind.RESTLESS_NIGHT)
    return anomalies, _ended(deviations, judged, today)


@kernel()
def _measured_last(values: Series) -> Series:
    """Each feature's measured days, moved to the end."""
    moved = np.full(values.shape, np.nan)
    for column in range(values.shape[1]):
        row = len(values)
        for value in values[::-1, column]:
            if not np.isnan(value):
                row -= 1
                moved[row, column] = value
    return moved


def _concern(scores: Series, latest: Series) -> Series:
    """Scores signed so that more is worse: by the feature's direction, or else by that of `latest`."""
    return np.asarray(scores * np.where(_DIRECTIONS, _DIRECTIONS, np.sign(latest)))


def _show(feature: Feature, value: float) -> str:
    return feature.show(value ** (1 / feature.power))


def _sudden(values: Series, usual: Series, spread: Series, judged: NDArray[np.bool_]) -> list[_Deviation]:
    scores = (values[: -RECENT_DAYS - 1 : -1] - usual) / spread  # today first
    weakest = np.minimum.accumulate(_concern(scores, scores[0]))[_RUNS - 1]
    strengths = weakest / _THRESHOLDS
    deviations = []
    for column in np.flatnonzero(judged & ((strengths >= 1).any(axis=0) | (weakest[0] >= FLAG_SPREADS))):
        feature, days = FEATURES[column], int(_RUNS[strengths[:, column] >= 1].max(initial=0))
        seen = feature.words.format(_show(feature, values[-max(days, 1) :, column].mean()))
        span = "" if days <= 1 else f", on average over the last {days} days"
        sentence = f"{seen}{span}; usually {_show(feature, usual[column])}."
        deviations.append(_Deviation(feature, feature.kind, days, np.nanmax(strengths[:, column]), sentence))
    return deviations


def _drifting(
    lately: Series, reference: Series, spread: Series, judged: NDArray[np.bool_]
) -> list[_Deviation]:
    """A feature that has drifted takes its new level as its reference, so the next alert is the next step."""
    scores = (lately - reference) / spread
    strengths = _concern(scores, scores) / DRIFT_SPREADS
    deviations = []
    for column in np.flatnonzero(judged & (strengths >= 1)):
        feature = FEATURES[column]
        seen, before = feature.words.format(_show(feature, lately[column])), _show(feature, reference[column])
        sentence = f"{seen} on a typical day of the last {DRIFT_DAYS}; it used to be {before}."
        deviations.append(_Deviation(feature, DailyKind.DRIFT, DRIFT_DAYS, strengths[column], sentence))
        reference[column] = lately[column]
    return deviations


def _mean_outing(values: Series) -> float:
    """Minutes a day."""
    return float(np.nanmean(values[:, _OUT] ** (1 / GOING_OUT.power)))


def _fading(lately: float, reference: Series) -> list[_Deviation]:
    """As `_drifting`, for the minutes a day that are spent out."""
    before = float(reference[_OUT]) ** (1 / GOING_OUT.power)
    if not (before >= WORTH_MISSING and lately <= FADED * before):
        return []
    reference[_OUT] = lately**GOING_OUT.power
    seen = GOING_OUT.words.format(GOING_OUT.show(lately))
    sentence = f"{seen} a day over the last {FADE_DAYS}; it used to be {GOING_OUT.show(before)}."
    return [_Deviation(GOING_OUT, DailyKind.DRIFT, FADE_DAYS, 1, sentence)]


def _anomaly(deviations: list[_Deviation], today: Record) -> tuple[Anomaly, ...]:
    """One change of routine shows in several features: it makes one alert, named after the plainest."""
    if not deviations:
        return ()
    # A routine that has moved as a whole also looks like a morning in bed.
    moved = {GETTING_UP, GOING_TO_BED} <= {deviation.feature for deviation in deviations}
    deviations = sorted(deviations, key=lambda f: (moved and f.feature not in FEATURES[:2], -f.strength))
    lasting = [deviation for deviation in deviations if deviation.days >= deviation.feature.fewest_days]
    # What was already under way at the last alert is part of the change that it told of.
    for deviation in lasting:
        if deviation.days > max(today["date"] - today["alerted"], 1):
            today["episodes"] |= BITS[deviation.kind]
    # Anything else waits until it is the plainest.
    new = bool(lasting) and not today["episodes"] & BITS[lasting[0].kind]
    if new:
        today["alerted"] = today["date"]
        today["episodes"] |= sum({BITS[deviation.kind] for deviation in lasting})
    said = (lasting or deviations)[:MOST_SENTENCES]
    return (Anomaly(said[0].kind, " ".join(deviation.sentence for deviation in said), new),)


def _ended(deviations: list[_Deviation], judged: NDArray[np.bool_], today: Record) -> tuple[DailyKind, ...]:
    ended = []
    for number, kind in enumerate(DailyKind):
        if not today["episodes"] & BITS[kind] or any(deviation.kind == kind for deviation in deviations):
            today["calm_days"][number] = 0
        elif any(kind in (FEATURES[column].kind, DailyKind.DRIFT) for column in np.flatnonzero(judged)):
            today["calm_days"][number] += 1
            if today["calm_days"][number] >= CALM_DAYS:
                today["episodes"] ^= BITS[kind]
                ended.append(kind)
    return tuple(ended)
