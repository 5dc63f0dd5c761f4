"""Outages: one notice when monitoring stops, and one when it resumes."""

import pytest
from msgspec.structs import replace

from hearthwatch.alerts.live_checks import check_due
from hearthwatch.alerts.mass_silence import look_for_mass_silence
from hearthwatch.alerts.watchdog import warnings
from hearthwatch.clock import HOUR, MINUTE
from hearthwatch.services.notifier.outage_monitor import OutageMonitor
from hearthwatch.store.alerts import alerts
from hearthwatch.store.alerts.job_runs import record_success
from hearthwatch.store.connection import connect, open_pool

STOPPED, RESUMED = "Hearthwatch: monitoring has stopped", "Hearthwatch: monitoring has resumed"


class Installation:
    def __init__(self, family, webhook, settings, pool, deliver, now):
        self.family, self.webhook, self.pool, self.deliver, self.now = family, webhook, pool, deliver, now
        self.settings = replace(
            settings, operator_url=webhook.url("operator"), heartbeat_url=webhook.url("heartbeat", "http")
        )
        self.monitors = [OutageMonitor(self.settings, now)]
        family.contact("Anna", webhook.url("anna"))

    def run(self, minutes, without=None):
        for _ in range(minutes):
            self.now += MINUTE
            if without not in ("processor", "database"):
                self.family.beat(self.now)
            if without not in ("scheduler", "database"):
                look_for_mass_silence(self.family.db)
                check_due(self.family.db, self.now)
                record_success(self.family.db, "live", self.now)
            for monitor in self.monitors:
                if without != "database":  # which is frozen, so that no look comes back
                    monitor.look(self.pool, lambda: self.now, 0 if without == "courier" else self.now)
                monitor.sound_alarm(self.now)
            if without not in ("courier", "database"):
                self.deliver(self.now, self.settings)

    def heard(self, who):
        return [request["title"] for request in self.webhook.got(who)]

    def heartbeats_in(self, minutes, without=None):
        before = len(self.webhook.got("heartbeat"))
        self.run(minutes, without)
        return len(self.webhook.got("heartbeat")) - before


@pytest.fixture
def system(family, webhook, settings, deliver, noon):
    with open_pool(settings.database_url) as pool:
        system = Installation(family, webhook, settings, pool, deliver, noon)
        system.run(3)
        yield system


@pytest.mark.parametrize("part", ["processor", "scheduler", "database"])
def test_an_outage_of_15_minutes_is_one_notice_and_its_end_another(db, system, part):
    system.family.seen("kitchen", system.now, system.now)
    system.run(15, without=part)
    assert system.heard("operator") == system.heard("anna") == [STOPPED]
    system.run(5)
    assert system.heard("operator") == system.heard("anna") == [STOPPED, RESUMED]
    assert "from Wed 14 Jan 12:03 to Wed 14 Jan 12:19" in system.webhook.got("anna")[1]["message"]
    assert alerts.list_alerts(db) == []


@pytest.mark.parametrize("part", ["processor", "scheduler", "database"])
def test_a_restart_is_no_outage(system, part):
    system.run(3, without=part)
    system.run(3)
    assert system.heard("operator") == system.heard("anna") == []


def test_the_operator_is_told_when_the_database_refuses_connections(db, server_url, system):
    with connect(server_url) as admin:
        admin.execute(f"ALTER DATABASE {db.info.dbname} ALLOW_CONNECTIONS false")
    with open_pool(system.settings.database_url) as pool:
        pool.timeout = 0.1
        [monitor] = system.monitors
        for minutes in (5, 1):
            system.now += minutes * MINUTE
            monitor.look(pool, lambda: system.now, system.now)
            monitor.sound_alarm(system.now)
    assert system.heard("operator") == [STOPPED]
    assert "The database cannot be used." in system.webhook.got("operator")[0]["message"]


def test_the_database_failing_in_an_outage_that_everyone_knows_of_is_no_second_notice(system):
    system.run(9, without="processor")
    system.run(9, without="database")
    system.run(3)
    assert system.heard("operator") == system.heard("anna") == [STOPPED, RESUMED]


def test_each_of_two_notifiers_gives_the_true_times_of_the_databases_outage(system):
    system.monitors.append(OutageMonitor(system.settings, system.now))
    system.run(1)
    system.run(9, without="database")
    system.run(3)
    resumed = [body["message"] for body in system.webhook.got("anna") if body["title"] == RESUMED]
    assert resumed
    assert all("from Wed 14 Jan 12:04 to Wed 14 Jan 12:14" in message for message in resumed)


def test_a_clock_put_back_is_no_outage_and_hides_none(db, system):
    def put_back():
        system.now -= HOUR
        db.execute("DELETE FROM heartbeats")  # which the gateway replaces by the database's own clock
        system.family.beat(system.now)

    put_back()
    system.run(1, without="scheduler")
    assert system.heartbeats_in(3) == 3
    assert system.heard("anna") == []
    put_back()
    system.run(4, without="scheduler")
    assert system.heard("anna") == [STOPPED]


def test_a_clock_put_back_delays_no_message_and_no_escalation(system):
    system.family.contact("Ben", system.webhook.url("ben"))
    system.family.alert(system.now)
    system.now -= 3 * HOUR
    system.run(1)
    assert (system.heard("anna"), system.heard("ben")) == (["Urgent: Ada"], [])
    system.run(15)
    assert [title for title in system.heard("ben") if title.endswith("Ada")]


def test_two_notifiers_give_one_notice(system):
    system.monitors.append(OutageMonitor(system.settings, system.now))
    system.run(8, without="processor")
    system.run(2)
    assert system.heard("operator") == [STOPPED, RESUMED]


def test_after_the_whole_machine_was_off_everyone_hears_how_long_for(system):
    system.now += 3 * HOUR
    system.monitors = [OutageMonitor(system.settings, system.now)]
    system.run(1, without="scheduler")
    assert warnings(system.family.db, system.now) == []
    system.run(3)
    assert system.heard("anna") == [RESUMED]


def test_a_notifier_that_wakes_does_not_blame_the_database(system):
    system.monitors[0].sound_alarm(system.now + HOUR)
    assert system.heard("operator") == []


def test_many_watches_falling_silent_together_are_one_notice(db, system, new_family):
    for number in range(6):
        new_family(f"Resident {number}").seen("bathroom", system.now, system.now)
    system.run(8)
    system.now += 2 * HOUR
    system.run(2)
    assert system.heard("operator") == system.heard("anna") == [STOPPED]
    assert alerts.list_alerts(db) == []


def test_a_team_of_recordings_hears_of_no_outage(system, new_family):
    new_family(team="Demo", recorded=True).contact("Ben", system.webhook.url("ben"))
    system.run(8, without="processor")
    assert (system.heard("anna"), system.heard("ben")) == ([STOPPED], [])


@pytest.mark.parametrize("part", ["processor", "scheduler", "database", "courier"])
def test_the_heartbeat_url_is_called_only_while_checks_and_delivery_work(system, part):
    assert system.heartbeats_in(2) == 2
    system.run(2, without=part)
    assert system.heartbeats_in(2, without=part) == 0
    assert system.heartbeats_in(2) == 2


def test_the_heartbeat_stops_while_an_urgent_alert_reaches_nobody(db, system):
    system.webhook.statuses |= {"anna": 500, "operator": 500}
    system.family.alert(system.now)
    system.run(5)
    assert system.heartbeats_in(2) == 0
    assert warnings(db, system.now) == [
        "An urgent alert has reached nobody.",
        "A first contact cannot be reached: Anna.",
    ]


def test_until_a_heartbeat_url_is_set_the_product_says_that_nobody_would_be_told(db, system, settings):
    assert warnings(db, system.now) == []
    assert warnings(db, system.now + HOUR) == ["The notifier is not running, so no alert is being delivered."]
    system.monitors = [OutageMonitor(replace(system.settings, heartbeat_url=None), system.now)]
    system.run(1)
    [warning] = warnings(db, system.now)
    assert "nobody would be told" in warning
