"""From a watch's alarm to the outbox, in one transaction.

A call for help is not a scan. It needs no model, survey or right clock, no pause or mute silences it, and
only a person ends it. Hearthwatch passes on what the watch says, and detects nothing itself.
"""

from hearthwatch.alerts import lifecycle
from hearthwatch.domain.alarms import Alarm, CallKind, Meaning, is_answer_to, meaning_of
from hearthwatch.domain.positions import Fix
from hearthwatch.store.alerts import alarms, outbox
from hearthwatch.store.alerts.alarms import Call
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import care_watches, households
from hearthwatch.text import calls as words

MAX_CORRECTIONS = 2  # messages that only say where: one for the room, and one for a fix


def hear_alarm(db: Connection, alarm: Alarm, now: int) -> Meaning | None:
    """Keep an alarm, tell everyone if it is a call, and give its meaning. Hearing it again changes nothing.

    None if its watch has been erased.
    """
    with db.transaction():
        watch = care_watches.trials(db, alarm.watch, lock=True)
        if watch is None:
            return None
        if meaning := alarms.earlier_meaning(db, alarm):
            return meaning
        trial = watch.running(alarm.received)
        if trial and is_answer_to(trial, alarm.codes, watch.taught):
            care_watches.teach(db, alarm.watch, trial, alarm.codes)
            meaning = Meaning(trial)
            alarms.add_alarm(db, alarm, meaning)
        elif (meaning := meaning_of(alarm.codes, watch.taught, alarm.battery)).is_call:
            _call(db, watch.resident_id, alarm, meaning, now)
        else:
            alarms.add_alarm(db, alarm, meaning)
    return meaning


def correct_place(db: Connection, resident_id: int, fix: Fix | None, since: int, now: int) -> None:
    """If a call received since then can now be placed better, say so to those who were told of it.

    The first message waits for nothing, so its room is from before the alarm's own scan, and a satellite fix
    takes a minute. `fix` is kept only for a call that has none.
    """
    for kind in CallKind:
        with db.transaction():
            newest = alarms.lock_newest_alert(db, resident_id, kind)
            if newest is None or newest.state == "resolved":
                continue
            call = alarms.newest_call(db, newest.id)
            if call.received < since or call.corrections >= MAX_CORRECTIONS:
                continue
            if (
                (known := alarms.newest_fix(db, newest.id, call.time)) is None
                and fix
                and fix.time >= call.time
            ):
                alarms.add_position(db, newest.id, known := fix)
            if (message := _message(db, resident_id, call, known)) != newest.message:
                alarms.reword(db, newest.id, message)
                alarms.count_correction(db, newest.id)
                outbox.queue_alert(db, newest.id, outbox.reached_by(db, newest.id), now)
                outbox.wake_notifiers(db)


def _call(db: Connection, resident_id: int, alarm: Alarm, meaning: Meaning, now: int) -> None:
    """Raise an alert, or add to the unresolved one. If somebody had answered that, all are told afresh."""
    kind = CallKind.FALL if meaning is Meaning.FALL else CallKind.HELP
    fix = Fix(alarm.time, alarm.position) if alarm.position else None
    newest = alarms.lock_newest_alert(db, resident_id, kind)
    message = _message(db, resident_id, Call(meaning, alarm.time, alarm.received, corrections=0), fix)
    if newest is None or newest.state == "resolved":
        began_at = max(alarm.received, newest.began_at + 1) if newest else alarm.received  # one of its own
        alert_id = lifecycle.raise_alert(db, resident_id, kind, "urgent", message, began_at, now)
        assert alert_id is not None
    else:
        alarms.reword(db, alert_id := newest.id, message)
        if newest.state == "acknowledged":
            lifecycle.reopen(db, alert_id, now, words.CALLED_AGAIN)
    alarms.add_alarm(db, alarm, meaning, alert_id)
    if fix:
        alarms.add_position(db, alert_id, fix)


def _message(db: Connection, resident_id: int, call: Call, fix: Fix | None) -> str:
    timezone = households.home(db, households.resident(db, resident_id).home_id).timezone
    where = words.where(
        alarms.last_seen(db, resident_id), fix.position if fix else None, call.received, timezone
    )
    return f"{words.what_happened(call.meaning, call.time, call.received, timezone)} {where}"
