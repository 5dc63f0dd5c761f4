"""Which alerts a resident's device gives late or not at all, going by the scans that it has really sent."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from hearthwatch.clock import MINUTE
from hearthwatch.rhythm.days import SPARSE
from hearthwatch.rules.live.silence import LOST_AT_NIGHT
from hearthwatch.store.people.care_watches import CareWatchNow
from hearthwatch.store.reports.devices import Conduct
from hearthwatch.store.reports.overview import ResidentNow

from .formats import duration

PROMPT = 2 * MINUTE  # a lag below this is not worth a caregiver's thought
WORN_AT_NIGHT = 0.5  # of the hours from midnight to six


class Shortfall(NamedTuple):
    alerts: str
    verdict: Literal["Late", "Missed", "Never", "Not known"]
    why: str


def shortfalls(
    state: ResidentNow, conduct: Conduct, has_charging_hours: bool, care: CareWatchNow | None = None
) -> Iterator[Shortfall]:
    if care is not None:
        yield from _of_care_watch(care)
    if state.last_scan_at is None:
        yield Shortfall("Every alert", "Never", "No scan has arrived, so there is nothing to go by.")
        return
    if state.last_presence is None:
        yield Shortfall("Every alert about rooms", "Never", "No scan has been placed in a room yet.")
    # A care watch's pace is that of its heartbeats, but it reports each minute whenever it is moved.
    yield from _of_pace(MINUTE if care else state.cadence_ms, conduct.delay)
    if conduct.night_coverage is not None and conduct.night_coverage < WORN_AT_NIGHT:
        why = f"It was worn and heard for {conduct.night_coverage:.0%} of recent nights."
        yield Shortfall("Everything at night", "Missed", why)
    if not conduct.heard_outside:
        why = (
            "No upload has come from outside in the past fortnight. Going out may show only as lost contact."
        )
        yield Shortfall("Leaving at night", "Not known", why)
    if state.charging is None and care is None:
        why = "It does not say when it is charging or taken off, so that looks like a person keeping still"
        why += ", except at the charging hours given in the set-up." if has_charging_hours else "."
        yield Shortfall("Watch not worn", "Missed" if has_charging_hours else "Never", why)
    if state.battery is None:
        yield Shortfall(
            "Low battery", "Never", "It does not report its battery. A flat one shows as silence."
        )


def _of_care_watch(care: CareWatchNow) -> Iterator[Shortfall]:
    taught = care.trials.taught
    if taught.button is None:
        yield Shortfall("The help button", "Not known", "It has not been tried in the set-up.")
    why = "Only the watch can detect one, and it misses some, such as a slow slide. Hearthwatch detects none."
    yield Shortfall("A fall", "Missed", why)
    why = "With no mobile signal or a flat battery, it cannot call. That shows later, as silence."
    yield Shortfall("A call for help", "Missed", why)
    why = "It hears only a few networks, once a minute, so rooms side by side can be confused."
    yield Shortfall("Short visits to a room", "Missed", why)
    if not taught.taken_off:
        why = "Taking it off is not recognised: it looks like keeping still, or raises a call for help."
        yield Shortfall("Watch not worn", "Missed", why)
    if care.link and not care.link.direct:
        why = (
            "Through Traccar it cannot be asked anything, and on some watches a low battery hides the button."
        )
        yield Shortfall("Asking first, and the help button", "Missed", why)


def _of_pace(cadence: int | None, delay: int | None) -> Iterator[Shortfall]:
    if cadence is None or delay is None:
        yield Shortfall(
            "How soon alerts come", "Not known", "Too few uploads have come in the past day to tell."
        )
    if cadence is None:
        return
    pace = f"It scans about every {duration(cadence)}"
    if cadence > PROMPT:
        yield Shortfall(
            "A long stay, or not getting up", "Late", f"{pace}, so these can come that much later."
        )
    if 2 * cadence > LOST_AT_NIGHT:
        yield Shortfall("Lost contact at night", "Late", f"{pace}, so this takes {duration(2 * cadence)}.")
    if cadence > SPARSE:
        why = f"{pace}, so short visits to a room go unseen and are not counted."
        yield Shortfall("Moving about and bathroom visits at night", "Missed", why)
    if delay is not None and delay > PROMPT:
        why = f"In the past day, its scans usually waited up to {duration(delay)} to be uploaded."
        yield Shortfall("Every alert about rooms", "Late", why)
