"""Whether a survey can train a model, and how well it tells each room from the others. For any method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from hearthwatch.clock import SECOND
from hearthwatch.domain.scans import NOT_HEARD, Survey
from hearthwatch.errors import InputError
from hearthwatch.localization.method import FRESH_STATE, Model, align

FEWEST_SCANS = 10  # a room with fewer has no spread to learn from, and is refused
ENOUGH_SCANS = 50  # different ones; with fewer, a held-out stretch is too short to measure anything
ADVISED_SCANS = 150
# Scans this far apart, as a care watch's are, are not near-copies of each other, so far fewer do.
SPACED = 10 * SECOND
ENOUGH_SPACED_SCANS, ADVISED_SPACED_SCANS = 15, 20
MOST_ROOMS = 1000  # far above any home, and above the grids of points in published surveys
FOLDS = 3
GOOD_ACCURACY = 0.8
CONFUSED_SHARE = 0.1  # of a room's held-out scans given to one other room


class Verdict(StrEnum):
    GOOD = "good"
    TOO_FEW = "too few scans"
    CONFUSED = "confused"
    WEAK = "weak"
    ALONE = "the only room"


@dataclass(frozen=True, slots=True)
class RoomQuality:
    room: str
    scans: int
    accuracy: float | None  # share of held-out scans placed in the room; None where too few were taken
    verdict: Verdict
    advice: str
    confused_with: str | None = None


def check_survey(survey: Survey) -> None:
    """Raise `InputError`, naming the rooms at fault, if no useful model can come from this survey."""
    if not survey.rooms:
        raise InputError("the survey has no scans labelled with a room")
    if len(survey.rooms) > MOST_ROOMS:
        raise InputError(f"the survey names {len(survey.rooms):,} rooms; the limit is {MOST_ROOMS:,}")
    taken = np.bincount(survey.labels, minlength=len(survey.rooms))
    useful = np.bincount(survey.labels[_heard_anything(survey)], minlength=len(survey.rooms))
    short = [
        f"{room} has {kept}" + (f" (and {total - kept} that heard no access point)" if total > kept else "")
        for room, total, kept in zip(survey.rooms, taken, useful, strict=True)
        if kept < FEWEST_SCANS
    ]
    if short:
        raise InputError(
            f"too few scans: {', '.join(short)}. "
            f"Each room needs at least {FEWEST_SCANS}, and for good results about {ADVISED_SCANS}, "
            f"or {ADVISED_SPACED_SCANS} if they are {SPACED // SECOND} seconds or more apart."
        )


def assess(survey: Survey, train: Callable[[Survey], Model]) -> tuple[RoomQuality, ...]:
    """Each room's quality, measured on stretches of time that the model under test never saw.

    Neighbouring scans are near-copies, so a shuffled split would call any survey perfect.
    """
    check_survey(survey)
    rooms = len(survey.rooms)
    heard = _heard_anything(survey)
    different = np.zeros(rooms, np.int64)
    fold = np.full(len(survey.labels), -1)  # rooms with too few scans are always trained on, never tested
    for room in range(rooms):
        rows = np.flatnonzero((survey.labels == room) & heard)
        different[room] = len({scan.tobytes() for scan in survey.scans.rssi[rows]})
        if different[room] >= _scans_wanted(survey, room)[0]:
            fold[rows] = np.arange(len(rows)) * FOLDS // len(rows)

    answers = np.zeros((rooms, rooms + 1), np.int64)  # true room by answer; the last column is "no room"
    for held_out in (fold == number for number in range(fold.max() + 1)):
        model = train(replace(survey, scans=survey.scans[~held_out], labels=survey.labels[~held_out]))
        readings, labels = align(survey.scans[held_out], model.access_points), survey.labels[held_out]
        for room in np.unique(labels):
            presence = model.live(FRESH_STATE, readings[labels == room])[0].presence
            answers[room] += np.bincount(np.where(presence < 0, rooms, presence), minlength=rooms + 1)

    return tuple(_quality(survey, room, int(different[room]), answers[room]) for room in range(rooms))


def _heard_anything(survey: Survey) -> NDArray[np.bool_]:
    return np.asarray(survey.scans.rssi.max(axis=1, initial=NOT_HEARD) != NOT_HEARD)


def _scans_wanted(survey: Survey, room: int) -> tuple[int, int]:
    """How many different ones are enough, and how many are advised."""
    waits = np.diff(np.sort(survey.scans.times[survey.labels == room]))
    is_spaced = len(waits) and np.median(waits) >= SPACED
    return (ENOUGH_SPACED_SCANS, ADVISED_SPACED_SCANS) if is_spaced else (ENOUGH_SCANS, ADVISED_SCANS)


def _quality(survey: Survey, room: int, different: int, answers: NDArray[np.int64]) -> RoomQuality:
    name, scans = survey.rooms[room], int(np.sum(survey.labels == room))
    enough, advised = _scans_wanted(survey, room)
    if different < enough:
        count = f"{scans}" if different == scans else f"{scans}, of which {different} differ"
        advice = f"Too few scans ({count}). Walk slowly around {name} until it has about {advised}."
        return RoomQuality(name, scans, None, Verdict.TOO_FEW, advice)

    if len(survey.rooms) == 1:
        advice = "There is no other room to tell it from. Survey the others too."
        return RoomQuality(name, scans, None, Verdict.ALONE, advice)

    shares = answers[:-1] / answers.sum()
    accuracy = float(shares[room])
    if accuracy >= GOOD_ACCURACY:
        return RoomQuality(name, scans, accuracy, Verdict.GOOD, "Recognised well.")

    shares[room] = 0
    if shares.max() < CONFUSED_SHARE:
        advice = f"Often not recognised. Take more scans in {name}, wherever the resident sits or stands."
        return RoomQuality(name, scans, accuracy, Verdict.WEAK, advice)
    rival = survey.rooms[shares.argmax()]
    advice = (
        f"Taken for {rival} {shares.max():.0%} of the time. Take more scans in both; if that does not "
        "help, put an access point in one of them or survey them as one room."
    )
    return RoomQuality(name, scans, accuracy, Verdict.CONFUSED, advice, rival)
