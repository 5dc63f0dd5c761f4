"""The morning and weekly messages, from stored stays to a real mail server."""

from datetime import UTC, datetime

import pytest

from hearthwatch.actions.actor import operator
from hearthwatch.actions.contacts import add_contact
from hearthwatch.actions.mornings import choose_mornings
from hearthwatch.alerts import lifecycle, mornings, pauses
from hearthwatch.clock import DAY, HOUR, MINUTE, to_datetime, to_millis, wall_clock
from hearthwatch.store.alerts import contacts, outbox
from hearthwatch.store.people import circles, households
from tests.diarist import TODAY, diary_until_today, live, move_in

REASSURANCE = "Nothing unusual"


class Son:
    """A tested contact, and the diary of his mother, Ada."""

    def __init__(self, db, url):
        self.db, self.now, self.diary = db, wall_clock(), diary_until_today()
        self.team = households.ensure_team(db, "Family")
        self.ada = move_in(db, self.team, "Ada", self.diary)
        self.id = add_contact(db, operator(self.now), self.team, "Ben", url)
        contacts.mark_tested(db, self.id, self.now)

    def lives(self):
        live(self.db, self.ada, self.diary, self.now)

    def reads(self, purpose="morning"):
        return mornings.write_message(self.db, purpose, self.id, "https://care.test", self.now)


@pytest.fixture
def son(db, mailbox):
    return Son(db, mailbox.url)


def test_a_good_morning_arrives_once_and_only_for_those_who_want_it(db, son, mailbox, deliver):
    son.lives()
    add_contact(db, operator(son.now), son.team, "Cat", mailbox.url)
    choose_mornings(db, operator(son.now - 5 * HOUR), son.id, True, False, "09:30")
    deliver(son.now)
    deliver(son.now + MINUTE)
    [message] = mailbox.messages
    assert message["subject"] == "This morning: Ada"
    assert " ".join(message.get_body("plain").get_content().split()).startswith(
        "Ada: Nothing unusual seen. Got up at 07:00 (usually 07:00). "
        "In bed for 8 h 30 min (usually 8 h 30 min). Times up in the night: 1 (usually 1). "
        "Now in the living room, since 12:30."
    )


@pytest.mark.parametrize(
    ("room", "day", "start", "end", "said"),
    [
        (None, TODAY - 1, "21:00", "48:00", "Last seen in the living room at 20:59"),
        ("off_wrist", TODAY - 1, "22:30", "31:00", "too little is known of the night"),
        (None, TODAY, "01:00", "04:00", "too little is known of the night"),
        ("bedroom", TODAY, "07:00", "24:00", "has not shown them getting up"),
        ("living room", TODAY, "05:00", "07:00", "the night was not as usual"),
    ],
)
def test_it_never_reassures_without_an_ordinary_night_to_show(son, room, day, start, end, said):
    son.diary.put(room, day, start, end)
    son.lives()
    assert said in son.reads().body
    assert REASSURANCE not in son.reads().body


def test_nor_when_monitoring_has_stopped_or_nothing_has_ever_come(db, son):
    assert "No scan has arrived yet" in son.reads().body
    assert "Too little was measured" in son.reads("weekly").body
    son.lives()
    db.execute("UPDATE job_runs SET succeeded_at = now() - interval '1 hour'")
    assert son.reads().body.startswith("Ada: Monitoring has stopped")


def test_an_alert_that_is_over_is_still_told(db, son):
    son.lives()
    alert = lifecycle.raise_alert(db, son.ada, "night_exit", "urgent", "Out.", 0, son.now - 9 * HOUR)
    assert son.reads().body.startswith("Ada: Urgent. Out.")
    lifecycle.end(db, alert, son.now, son.now)
    assert "Leaving at night (resolved)" in son.reads().body
    assert REASSURANCE not in son.reads().body


def test_a_pause_is_said_and_withdrawn_consent_ends_the_messages(db, son):
    son.lives()
    pauses.pause(db, son.ada, to_datetime(son.now + 3 * DAY).date(), "Ben", son.now - 12 * HOUR)
    assert son.reads().body.startswith("Ada: Alerts are paused until")
    assert "Got up" not in son.reads().body
    pauses.record_consent(db, son.ada, given=False, by="Ada", recorded_by="Ben", now=son.now)
    assert (son.reads(), son.reads("weekly")) == (None, None)


def test_the_week_is_compared_with_the_month_before(son):
    for day in range(TODAY - 7, TODAY):
        son.diary.visit("bathroom", day, "01:00", "05:00")
    son.lives()
    said = son.reads("weekly").body
    assert said.startswith("Ada: This week differed from the month before.")
    assert "Times up: 3 a night (more: was 1).\nGoing out: 1 h 30 min a day (was 1 h 30 min)." in said
    assert "7 of 7 days measured" in said


def test_it_tells_of_the_readers_circle_alone_and_counts_those_it_leaves_out(db, son):
    for number in range(12):
        move_in(db, son.team, f"Neighbour {number}", son.diary)
    assert son.reads().body.startswith("Only 10 of 13 are here.")
    circles.set_circles(db, son.id, [son.ada])
    assert "Neighbour" not in son.reads().body + son.reads("weekly").body
    db.execute("UPDATE residents SET recorded = true WHERE id = %s", (son.ada,))
    assert son.reads() is None


def test_each_keeps_its_hour_when_the_clocks_change_and_replaces_one_that_never_left(db, family, mailbox):
    saturday = to_millis(datetime(2027, 3, 27, tzinfo=UTC))
    choose_mornings(db, operator(saturday), family.contact("Ben", mailbox.url), True, True, "09:00")
    for now in range(saturday, saturday + 4 * DAY, HOUR):
        mornings.queue_mornings(db, now)
    query = "SELECT to_char(created_at AT TIME ZONE 'Europe/London', 'Dy HH24 ') || purpose FROM deliveries"
    assert {queued for (queued,) in db.execute(query)} == {
        *(f"{day} 09 morning" for day in ("Sat", "Sun", "Mon", "Tue")),
        "Mon 09 weekly",
    }
    assert outbox.waiting(db)[0] == 2
