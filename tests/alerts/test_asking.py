"""Asking first, with a care watch on a real connection."""

from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from hearthwatch.actions import tuning
from hearthwatch.actions.care_watches import pair_care_watch
from hearthwatch.clock import MINUTE
from hearthwatch.domain.access_points import access_point_name
from hearthwatch.protocols.care_watch.commands import CONTENTS, WatchCommand
from hearthwatch.services.runtime.ports import free_port, is_listening
from tests.platform import Platform, at, scans_in, with_gateway
from tests.waiting import eventually
from tests.wrist import DEVICE_ID, Wrist, report

QUESTION = CONTENTS[WatchCommand.ASK].decode()


class Wearer:
    def __init__(self, platform, connect):
        self.platform, self.connect, self.wrist = platform, connect, None

    def _send(self, now, content):
        self.platform.move_to(now)
        self.wrist = self.wrist or self.connect()  # only now, or it would have been idle for hours
        self.wrist.send(content)
        eventually(lambda: self.platform.home.state("to_millis(newest_at)") == now)
        self.platform.db.execute("UPDATE watch_links SET heard_at = from_millis(%s)", (now,))
        self.platform.run()

    def walk_into(self, room, start):
        for now in range(start, start + 4 * MINUTE, MINUTE):
            scans = scans_in(room, now, now + MINUTE)
            heard = zip(map(access_point_name, scans.access_points), scans.rssi[0].tolist(), strict=True)
            self._send(now, report(now, rssi={name: dbm for name, dbm in heard if dbm > -100}))

    def keep_still(self, start, end, steps=0):
        """Heartbeats alone, four minutes apart."""
        for now in range(start, end + 1, 4 * MINUTE):
            self._send(now, f"LK,{steps},0,80")

    def commands(self):
        return {command for (command,) in self.platform.db.execute("SELECT command FROM watch_commands")}


@pytest.fixture
def wearer(db, settings, webhook):
    settings = replace(settings, watch_port=free_port())
    platform = Platform(db, settings, webhook)
    db.execute("UPDATE watches SET revoked_at = paired_at")
    pair_care_watch(db, platform.actor, platform.id, DEVICE_ID)
    with with_gateway(platform, settings):
        eventually(lambda: is_listening(settings.watch_port))
        with ExitStack() as stack:
            yield Wearer(platform, lambda: stack.enter_context(Wrist(settings.watch_port)))


def asked(wearer, hour="10"):
    """In the bathroom from the hour, and asked 48 minutes later."""
    wearer.walk_into("bathroom", at(f"{hour}:00"))
    wearer.keep_still(at(f"{hour}:04"), at(f"{hour}:44"))
    assert wearer.commands() == set()
    wearer.keep_still(at(f"{hour}:48"), at(f"{hour}:48"))
    wearer.wrist.wait_for(QUESTION)
    eventually(
        lambda: not wearer.platform.db.execute("SELECT FROM watch_commands WHERE sent_at IS NULL").rowcount
    )


@pytest.mark.parametrize(("hour", "rung"), [("10", {"ring"}), ("03", set())])
def test_no_answer_raises_the_alert_when_it_was_due_and_says_so(wearer, hour, rung):
    asked(wearer, hour)
    assert wearer.commands() == {"report", "ask", *rung}
    wearer.keep_still(at(f"{hour}:51"), at(f"{hour}:55"))
    [alert] = wearer.platform.alerts()
    assert (alert.kind, alert.raised_at) == ("long_stay", at(f"{hour}:55"))
    assert alert.message.endswith(f"Their watch asked at {hour}:48, and they did not respond.")


def test_steps_call_the_alert_off_and_the_limit_counts_again_from_them(wearer, webhook, deliver):
    asked(wearer)
    wearer.keep_still(at("10:50"), at("11:42"), steps=12)
    [entry] = wearer.platform.alerts()
    assert (entry.kind, entry.state) == ("called_off", "resolved")
    assert entry.message.endswith("asked at 10:48 whether they were all right, and they took some steps.")
    deliver(at("09:00", 1))
    assert webhook.got("Anna") == []
    wearer.keep_still(at("11:45"), at("11:45"), steps=12)
    assert wearer.platform.unresolved() == [("long_stay", "urgent")]


def test_a_change_of_room_calls_the_alert_off(wearer):
    asked(wearer)
    wearer.walk_into("kitchen", at("10:50"))
    wearer.keep_still(at("10:54"), at("11:02"))
    assert [alert.message.endswith("changed room.") for alert in wearer.platform.alerts()] == [True]


def test_switched_off_it_asks_only_for_a_fresh_report_and_steps_change_nothing(wearer):
    platform = wearer.platform
    tuning.tune(platform.db, platform.actor, platform.id, {"ask_first": "no"})
    wearer.walk_into("bathroom", at("10:00"))
    wearer.keep_still(at("10:04"), at("10:48"))
    wearer.keep_still(at("10:51"), at("10:55"), steps=12)
    assert wearer.commands() == {"report"}
    assert platform.unresolved() == [("long_stay", "urgent")]
    assert "respond" not in platform.alerts()[0].message
