"""The daily job: settled stays to nights and days, each reviewed against earlier ones, and their alerts."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from hearthwatch.alerts import lifecycle
from hearthwatch.alerts.daily_alerts import Reviewed, bring_alerts_up_to_date, spells_of
from hearthwatch.clock import to_datetime
from hearthwatch.domain.presence import NOT_ROOMS
from hearthwatch.pipeline.fault_isolation import JobOutcome, work_through
from hearthwatch.rhythm.daily_kinds import DAILY_TITLES
from hearthwatch.rhythm.days import LOOK_BACK, day_bounds, measure_day
from hearthwatch.rhythm.review import night_ends_at, review_day, review_night
from hearthwatch.rhythm.summary import HISTORY_DAYS
from hearthwatch.store.alerts.checks import ask_for_checks
from hearthwatch.store.alerts.episodes import episodes_of
from hearthwatch.store.connection import Connection, allow_slow_transaction, join_by_key
from hearthwatch.store.reports import days
from hearthwatch.store.reports.days import Backlog, Closed, History, Wanted

DAYS_PER_TRANSACTION = 250  # settling waits for these residents meanwhile


def close_days(db: Connection, now: int) -> JobOutcome:
    """Work out each day that has finished or that late scans have changed, and each night just ended."""
    due = days.due(db)
    failed = []
    for batch in _batches(due):
        failed += work_through(db, lambda ids: _close(db, ids, now), batch)
    nights = days.nights_due(db)
    for batch in _batches([(resident_id, 1) for resident_id in nights]):
        failed += work_through(db, lambda ids: _judge_nights(db, ids, now), batch)
    return JobOutcome.of([*dict(due), *nights], sorted(set(failed)))


def _batches(due: Sequence[tuple[int, int]]) -> Iterator[list[int]]:
    batch, size = [], 0
    for resident_id, day_count in due:
        batch.append(resident_id)
        size += max(day_count, 1)
        if size >= DAYS_PER_TRANSACTION or resident_id == due[-1][0]:
            yield batch
            batch, size = [], 0


def _close(db: Connection, resident_ids: Sequence[int], now: int) -> None:
    join_by_key(db)
    allow_slow_transaction(db)
    backlogs = days.claim(db, resident_ids)
    if not backlogs:
        return
    history = days.read_history(db, [_wanted(backlog) for backlog in backlogs])
    reviewed = {
        backlog.resident_id: list(_review(backlog, history[backlog.resident_id])) for backlog in backlogs
    }
    if each := [(resident_id, one) for resident_id, found in reviewed.items() for one in found]:
        days.replace_days(
            db,
            [_row(resident_id, one) for resident_id, one in each],
            [(resident_id, one.day.date, one.review.summary) for resident_id, one in each],
        )
        episodes = episodes_of(db, resident_ids, since=min(one.start for _, one in each))
        for backlog in backlogs:
            resident_id = backlog.resident_id
            if found := reviewed[resident_id]:
                closed = (episode for episode in episodes[resident_id] if episode.began_at < found[-1].end)
                known = [episode for episode in closed if episode.kind in DAILY_TITLES]
                spells = [spell for spell in spells_of(found, known) if spell.kind not in backlog.muted]
                bring_alerts_up_to_date(db, resident_id, spells, known, now)
    days.mark_closed(db, [_closed(backlog, reviewed[backlog.resident_id]) for backlog in backlogs])
    # A reviewed day brings new limits.
    ask_for_checks(db, [(resident_id, None) for resident_id, found in reviewed.items() if found])


def _judge_nights(db: Connection, resident_ids: Sequence[int], now: int) -> None:
    """A restless night is told on its own morning. Closing that date later finds the same episode."""
    join_by_key(db)
    backlogs = days.claim(db, resident_ids)
    open_dates = [backlog._replace(start=backlog.night_ends_at or backlog.until) for backlog in backlogs]
    history = days.read_history(db, [_wanted(backlog) for backlog in open_dates]) if backlogs else {}
    for backlog in open_dates:
        zone, dawn, past = ZoneInfo(backlog.timezone), backlog.start, history[backlog.resident_id]
        today = _date_at(dawn, backlog)
        midnight, _ = day_bounds(today, zone)
        if backlog.profile is None or _is_paused(backlog, midnight, dawn):
            continue
        cadence = past.usual_cadence(midnight, dawn)
        so_far = measure_day(past.stays.until(dawn), backlog.kinds, zone, today, cadence)
        restless = review_night(so_far, past.summaries, backlog.profile)
        if restless and restless.kind not in backlog.muted:
            lifecycle.raise_alert(
                db,
                backlog.resident_id,
                restless.kind,
                "digest",
                restless.message,
                midnight,
                now,
                raised_at=dawn,
            )
    days.mark_night_judged(db, resident_ids)


def _is_paused(backlog: Backlog, start: int, end: int) -> bool:
    pauses = zip(backlog.pause_starts, backlog.pause_ends, strict=True)
    return any(since < end and until > start for since, until in pauses)


def _date_at(time: int, backlog: Backlog) -> date:
    return to_datetime(time).astimezone(ZoneInfo(backlog.timezone)).date()


def _wanted(backlog: Backlog) -> Wanted:
    first = _date_at(backlog.start, backlog)
    start, _ = day_bounds(first, ZoneInfo(backlog.timezone))
    return Wanted(
        backlog.resident_id, start - LOOK_BACK, backlog.until, first - timedelta(HISTORY_DAYS), first
    )


def _review(backlog: Backlog, history: History) -> Iterator[Reviewed]:
    stays, _, summaries = history
    zone, first = ZoneInfo(backlog.timezone), _date_at(backlog.start, backlog)
    for number in range((_date_at(backlog.until, backlog) - first).days):
        today = first + timedelta(number)
        start, end = day_bounds(today, zone)
        day = measure_day(stays, backlog.kinds, zone, today, history.usual_cadence(start, end))
        paused = _is_paused(backlog, start, end)
        review = review_day(day, summaries[-HISTORY_DAYS:], paused=paused)
        summaries.append(review.summary)
        yield Reviewed(start, end, paused, day, review)


def _closed(backlog: Backlog, found: Sequence[Reviewed]) -> Closed:
    today, zone = _date_at(backlog.until, backlog), ZoneInfo(backlog.timezone)
    profile = found[-1].review.profile if found else backlog.profile
    return Closed(backlog.resident_id, *day_bounds(today, zone), profile, night_ends_at(profile, today, zone))


def _row(resident_id: int, one: Reviewed) -> dict[str, object]:
    """The columns of `days`."""
    day, review = one.day, one.review
    return {
        **{
            field.name: getattr(part, field.name)
            for part in (day, review.circadian)
            for field in fields(part)
        },
        "summary": None,  # it has a table of its own
        "resident_id": resident_id,
        "bedtime": None if day.bedtime is None else to_datetime(day.bedtime),
        "rise_time": None if day.rise_time is None else to_datetime(day.rise_time),
        "minutes": np.roll(day.minutes, len(NOT_ROOMS), axis=1).astype(float).round(1).tolist(),
        "hourly_changes": day.hourly_changes.astype(float).round(2).tolist(),
        "paused": one.paused,
        "usable": review.usable,
        "learning": review.learning,
        "baseline_days": review.baseline_days,
        "usual_rise": review.usual_rise,
        "usual_bedtime": review.usual_bedtime,
        "usual_changes": review.usual_changes.astype(float).round(2).tolist(),
        "bands": review.bands,
        "flagged": bool(review.anomalies),
        "reason": review.reason,
    }
