"""Which strangers replaced which access points, and at what gain.

A replacement stands where the old one stood, so it is loud and faint in the same spots. Nobody says where a
scan was taken, so replacements are judged by how likely they make a sample of n scans, summed over the k
spots. A beam search decides one silent access point at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearthwatch.domain.scans import NOT_HEARD
from hearthwatch.localization.tracker.radio_map import RadioMap
from hearthwatch.localization.tracker.spots import CHANCE, MEAN
from hearthwatch.localization.tracker.state import Floats

SPREAD_DB = 6.0  # of a reading about its spot's mean, on another day
CHANCE_LIMITS = (0.05, 0.9)  # of being heard: no spot is surer than this either way
INDEPENDENT_READINGS = 5  # beyond this many in a scan, access points share masts and walls
SCAN_WEIGHT = 0.3  # scans of one sample share their day's errors
ROAMING_SCANS = 2  # the weight of "any spot" against where the rest of the sample was

SHIFTS_DB = np.arange(-14, 15, 2)  # of a stranger from the survey: its gain, and the watch's offset
OFFSETS_DB = np.arange(-8, 9, 4)  # of the watch from the one that made the survey
GAIN_SPREAD_DB, OFFSET_SPREAD_DB = 5.0, 4.0
USUAL_STRANGER_DBM, STRANGER_SPREAD_DB = -80.0, 12.0  # of a stranger that replaced nothing
USUAL_STRANGER_SCANS = 2  # the weight of that against what the sample shows of one

UNMISSED_DEATH = -2.0  # log-odds that an access point has gone, if nobody has been where it is heard
REPLACEMENT = 4.0  # log-odds that one that has gone was replaced, shared among the strangers
LEAST_AGREEMENT = 0.045  # for each replacement: see `_agreement`. Real homes give 0.07 to 0.3
DOUBTFUL_GAIN_DB = 8  # needs twice that, since a free gain lets any neighbour pass for a router
BEAM = 12  # partial sets of replacements that the search keeps

_DBM = np.arange(NOT_HEARD, 0)  # every reading, in the order of a table's rows


class Match(NamedTuple):
    column: int  # of the model's access points
    stranger: int  # a column of the sample's strangers
    gain: int  # dB


class _Guess(NamedTuple):
    score: float  # log-probability, up to a constant
    offset: int
    places: Floats  # (n, k) each scan's chance of each spot
    matches: tuple[Match, ...] = ()
    told: tuple[Floats, ...] = ()  # (n, k) for each match, what its stranger says of that


def find_matches(
    radio: RadioMap,
    rssi: NDArray[np.int8],
    strangers: NDArray[np.int8],
    silent: NDArray[np.intp],
    vanished: NDArray[np.bool_],
) -> tuple[tuple[Match, ...], bool]:
    """The likeliest replacements for the `silent` columns of (n, m) `rssi`, among (n, c) `strangers`.

    Scans are in order of time. Those columns that are not (m,) `vanished` may just be out of earshot.
    Also says whether the surviving access points vouch for the replacements. If not, they are only a guess.
    """
    means, chances, temper = _spots(radio)
    surviving = np.setdiff1d(np.flatnonzero(~vanished), silent)
    by_survivors = {
        offset: _first_guess(rssi[:, surviving], means[surviving], chances[surviving], offset, temper)
        for offset in OFFSETS_DB.tolist()
    }
    guesses = list(by_survivors.values())
    shifted = np.where(
        strangers[..., None] == NOT_HEARD,
        NOT_HEARD,
        (strangers[..., None] - SHIFTS_DB).clip(NOT_HEARD + 1, -1),
    )
    unrelated, unrelated_prior = _as_unrelated(strangers)
    arrived = np.maximum.accumulate(strangers != NOT_HEARD)
    for column in sorted(silent.tolist(), key=lambda column: (not vanished[column], -means[column].max())):
        gone = ~np.maximum.accumulate(rssi[::-1, column] != NOT_HEARD)[::-1]
        table = _likelihood(_DBM[:, None], means[column], chances[column]) ** temper
        ratios = table[shifted - NOT_HEARD] / unrelated[..., None, None] ** temper  # (n, c, shifts, k)
        ratios[~(arrived & gone[:, None])] = 1  # before the change, a scan says nothing of it
        alive = None if vanished[column] else table[0]
        guesses = _extended(guesses, column, ratios, unrelated_prior, alive)
    best = guesses[0]
    needed = LEAST_AGREEMENT * sum(1 + (match.gain / DOUBTFUL_GAIN_DB) ** 2 for match in best.matches)
    return best.matches, bool(best.matches) and _agreement(by_survivors[best.offset], best) >= needed


def likely_spots(radio: RadioMap, rssi: NDArray[np.int8], trusted: NDArray[np.bool_]) -> Floats:
    """(n, k) each scan's chance of each spot that has any weight, going by the (m,) trusted access points."""
    means, chances, temper = _spots(radio)
    return _first_guess(rssi[:, trusted], means[trusted], chances[trusted], 0, temper).places


def _spots(radio: RadioMap) -> tuple[Floats, Floats, float]:
    """(m, k) means and chances of being heard, and the share of a whole observation that one reading is."""
    used = radio.spot_weights.ravel() > 0
    means = radio.spots[:, MEAN, used].astype(np.float32)
    chances = (radio.spots[:, CHANCE, used] / np.float32(100)).clip(*CHANCE_LIMITS)
    temper = min(1.0, (INDEPENDENT_READINGS / radio.usually_heard) ** 0.5)
    return means, chances, temper


def _agreement(by_survivors: _Guess, guess: _Guess) -> float:
    """Nats by which the replacements' readings suit the survivors' of the same scan better than another's.

    Any few strangers can be fitted to the spots somehow. Only real replacements keep step with the survivors.
    """
    suits = by_survivors.places @ np.prod(guess.told, axis=0, dtype=np.float64).T  # (n, n)
    return float(np.log(suits.diagonal() / suits.mean(axis=0)).mean())


def _likelihood(
    dbm: NDArray[np.integer], mean: Floats, chance: Floats, spread: float | Floats = SPREAD_DB
) -> Floats:
    """Of readings or misses: a chance of being heard, and Student's t with five degrees of freedom."""
    tails = 1 + ((dbm.astype(np.float32) - mean) / spread) ** 2 / 5
    return np.where(dbm == NOT_HEARD, 1 - chance, chance * 0.38 / (spread * tails * tails * tails))


def _first_guess(
    rssi: NDArray[np.int8], means: Floats, chances: Floats, offset: int, temper: float
) -> _Guess:
    """Where the scans were taken, going by the access points that are still heard."""
    fits = temper * np.log(_likelihood(rssi[..., None], means + offset, chances)).sum(axis=1)
    best = fits.max(axis=1, keepdims=True)
    nowhere = _Guess(
        SCAN_WEIGHT * best.sum() - (offset / OFFSET_SPREAD_DB) ** 2 / 2, offset, np.ones(1, np.float32)
    )
    return _weighed(nowhere, np.exp(fits - best), 0)


def _as_unrelated(strangers: NDArray[np.int8]) -> tuple[Floats, Floats]:
    """(n, c) likelihoods of the strangers' readings if no spot explains them, and (c,) log priors of that."""
    heard = strangers != NOT_HEARD
    count, extra = heard.sum(axis=0), USUAL_STRANGER_SCANS
    mean = (strangers * heard).sum(axis=0) / np.maximum(count, 1)
    variance = (((strangers - mean) ** 2 * heard).sum(axis=0) + extra * STRANGER_SPREAD_DB**2) / (
        count + extra
    )
    chance = ((count + 1) / (np.maximum.accumulate(heard).sum(axis=0) + 2)).clip(*CHANCE_LIMITS)
    likelihood = _likelihood(strangers, mean, chance, np.sqrt(variance).clip(min=SPREAD_DB))
    prior = -(((mean - USUAL_STRANGER_DBM) / STRANGER_SPREAD_DB) ** 2) / 2
    return likelihood.astype(np.float32), prior.astype(np.float32)


def _extended(
    guesses: list[_Guess], column: int, ratios: Floats, unrelated_prior: Floats, alive: Floats | None
) -> list[_Guess]:
    """The best guesses that also account for one more column: as alive, as dead, or as replaced."""
    n, c, shifts, k = ratios.shape
    death = 0.0 if alive is None else UNMISSED_DEATH
    found = [guess._replace(score=guess.score + death) for guess in guesses]
    if alive is not None:
        found = [
            max(dead, _weighed(guess, alive, 0), key=_score)
            for dead, guess in zip(found, guesses, strict=True)
        ]

    places = np.stack([guess.places for guess in guesses], axis=2)
    evidence = np.log(ratios.reshape(n, c * shifts, k) @ places).sum(axis=0).T.reshape(-1, c, shifts)
    gains = SHIFTS_DB - np.array([guess.offset for guess in guesses])[:, None]
    priors = (
        death
        + REPLACEMENT
        - (gains[:, None] / GAIN_SPREAD_DB) ** 2 / 2
        - unrelated_prior[:, None]
        - np.log(c)
    )
    scores = SCAN_WEIGHT * evidence + priors
    for guess, own in zip(guesses, scores, strict=True):
        own += guess.score
        own[[match.stranger for match in guess.matches]] = -np.inf
    best = scores.max(axis=2)
    for flat in np.argsort(-best, axis=None, kind="stable")[: min(BEAM, np.isfinite(best).sum())].tolist():
        parent, stranger = divmod(flat, c)
        shift = scores[parent, stranger].argmax()
        match, told = Match(column, stranger, int(gains[parent, shift])), ratios[:, stranger, shift].copy()
        guess = _weighed(guesses[parent], told, priors[parent, stranger, shift])
        found.append(guess._replace(matches=(*guess.matches, match), told=(*guess.told, told)))
    return sorted(found, key=_score, reverse=True)[:BEAM]


def _weighed(guess: _Guess, likelihood: Floats, log_prior: float) -> _Guess:
    """The guess after one more piece of evidence about each scan's spot."""
    places = guess.places * likelihood
    total = places.sum(axis=1, keepdims=True)
    score = guess.score + log_prior + SCAN_WEIGHT * float(np.log(total).sum())
    return guess._replace(score=score, places=places / total)


def _score(guess: _Guess) -> float:
    """Its score, allowing for people's keeping to a few spots: a scan is likelier where the others were."""
    n, k = guess.places.shape
    habit = (k * (guess.places.sum(axis=0) - guess.places) + ROAMING_SCANS) / (n - 1 + ROAMING_SCANS)
    return guess.score + SCAN_WEIGHT * float(np.log((guess.places * habit).sum(axis=1)).sum())
