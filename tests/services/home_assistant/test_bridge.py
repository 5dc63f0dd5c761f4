"""What a real Mosquitto is told. `test_entities.py` looks at what a real Home Assistant makes of it."""

import json
from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from hearthwatch.actions import privacy
from hearthwatch.actions.actor import operator
from hearthwatch.clock import HOUR, wall_clock
from hearthwatch.errors import InputError
from hearthwatch.services.home_assistant.mqtt import MqttError, connect_mqtt
from hearthwatch.services.runtime.checks import examine
from hearthwatch.settings import Settings
from hearthwatch.store.alerts.alerts import find_alert
from hearthwatch.store.people import audit
from tests.waiting import eventually


class Onlooker:
    """Another client of the broker, who sees everything."""

    def __init__(self, mqtt):
        self.mqtt, self._seen = mqtt, []
        mqtt.subscribe("#")

    def seen(self):
        self._seen += [(message.topic, message.payload) for message in self.mqtt.receive(0.05)]
        return self._seen

    def all(self, ending):
        return [payload for topic, payload in self.seen() if topic.endswith(ending)]

    def last(self, ending):
        return next(reversed(self.all(ending)), None)

    def state(self, family):
        return json.loads(self.last(f"/{family.resident}/state") or "{}")

    def device(self, family):
        return json.loads(self.last(f"_{family.resident}/config") or "{}")

    def events(self):
        return [json.loads(payload) for payload in self.all("/alert")]

    def press(self, family, **options):
        self.mqtt.publish(
            self.device(family)["components"]["acknowledge"]["command_topic"], b"PRESS", **options
        )


@pytest.fixture
def look(mqtt_settings):
    with ExitStack() as stack:
        yield lambda: Onlooker(stack.enter_context(connect_mqtt(mqtt_settings)))


def test_a_resident_is_a_device_whose_room_is_known_only_while_news_is_fresh(
    db, family, bridging, hear, look
):
    hear(family, "kitchen")
    with bridging():
        onlooker = look()
        eventually(lambda: onlooker.last("availability") == b"online")
        assert onlooker.device(family)["device"]["name"] == "Ada"
        assert {"room": "kitchen", "battery": 80, "open_alerts": 0}.items() <= onlooker.state(family).items()
        hear(family, "kitchen", ago=HOUR)
        eventually(lambda: onlooker.state(family)["room"] is None)
        assert onlooker.state(family)["open_alerts"] is None
        assert onlooker.state(family)["last_heard"]
    eventually(lambda: onlooker.last("availability") == b"offline")
    [entry] = audit.entries(db, family.team, 10)
    assert (entry.actor, entry.resident_id) == ("Home Assistant (by MQTT)", family.resident)


def test_an_alert_is_one_event_however_often_the_bridge_starts_and_however_many_run(family, bridging, look):
    onlooker = look()
    first = family.alert(wall_clock())
    with bridging():
        eventually(onlooker.events)
    second = family.alert(wall_clock(), "digest")
    with bridging(), bridging():
        eventually(lambda: len(onlooker.events()) > 1)
    told = [(event["alert_id"], event["event_type"], event["resident"]) for event in onlooker.events()]
    assert told == [(first, "urgent", "Ada"), (second, "digest", "Ada")]


def test_events_wait_while_home_assistant_says_that_it_is_away(family, bridging, look):
    onlooker = look()
    with bridging():
        family.alert(wall_clock() - HOUR)
        eventually(onlooker.events)
        onlooker.mqtt.publish("homeassistant/status", b"offline")
        onlooker.press(family)  # which the bridge hears second
        eventually(lambda: not family.db.execute("SELECT FROM alerts WHERE state = 'open'").rowcount)
        family.alert(wall_clock())
        eventually(lambda: onlooker.state(family)["open_alerts"] == 2)
        assert len(onlooker.events()) == 1
        onlooker.mqtt.publish("homeassistant/status", b"online")
        eventually(lambda: len(onlooker.events()) == 2)


def test_the_button_acknowledges_that_residents_alerts_and_a_retained_press_never_does_so_again(
    db, family, new_family, bridging, look
):
    onlooker = look()
    theirs, anothers = family.alert(wall_clock() - HOUR), new_family("Ben").alert(wall_clock())
    with bridging():
        eventually(lambda: len(onlooker.events()) == 2)
        onlooker.press(family, retain=True)
        assert eventually(lambda: find_alert(db, theirs).acknowledged_by) == "Home Assistant"
    assert audit.entries(db, family.team, 1)[0].action == f"acknowledged alert {theirs}"
    later = family.alert(wall_clock())
    with bridging():
        eventually(lambda: len(onlooker.events()) == 3)
    assert [find_alert(db, alert).state for alert in (anothers, later)] == ["open", "open"]


@pytest.mark.parametrize("meanwhile", ["running", "stopped"])
def test_nothing_stays_on_the_broker_of_one_who_is_erased_or_withdraws(
    db, new_family, bridging, look, meanwhile
):
    erased, withdrawn, staying = map(new_family, ("Erased", "Withdrawn", "Staying"))
    onlooker = look()
    with ExitStack() as stack:
        stack.enter_context(bridging())
        eventually(lambda: onlooker.last("availability") == b"online")
        if meanwhile == "stopped":
            stack.close()
        privacy.erase_resident(db, operator(wall_clock()), erased.resident, "Erased")
        privacy.record_consent(db, operator(wall_clock()), withdrawn.resident, "withdrawn", "Themselves")
        if meanwhile == "stopped":
            stack.enter_context(bridging())
        eventually(lambda: not onlooker.state(erased) and not onlooker.state(withdrawn))
    newcomer = look()
    assert eventually(lambda: newcomer.device(staying) and newcomer.state(staying))
    assert (len(newcomer.all("config")), len(newcomer.all("state"))) == (1, 1)


def test_only_the_chosen_team_is_shown_and_none_is_guessed(family, new_family, bridging, look, caplog):
    other = new_family("Ben", team="Neighbours")
    onlooker = look()
    with bridging():
        eventually(lambda: "HEARTHWATCH_MQTT_TEAM must name" in caplog.text)
    assert onlooker.seen() == []
    with bridging(mqtt_team="family"):
        eventually(lambda: onlooker.last("availability") == b"online")
    assert onlooker.device(family)
    assert "Ben" not in str(onlooker.seen())
    with bridging(mqtt_team=str(other.team)):
        eventually(lambda: onlooker.device(other) and not onlooker.device(family))


def test_what_users_typed_is_in_no_topic_and_no_template(db, new_family, bridging, hear, look):
    typed = "a/+/# {{ 7 * 7 }} \"'"
    family = new_family(typed, team=typed)
    hear(family, "kitchen")
    db.execute("UPDATE rooms SET name = %s WHERE name = 'kitchen'", (typed,))
    onlooker = look()
    with bridging():
        device = eventually(lambda: onlooker.device(family))
    assert device["device"].pop("name") == onlooker.state(family)["room"] == typed
    assert "7 * 7" not in str([device, [topic for topic, _ in onlooker.seen()]])


def test_a_broker_that_restarts_empty_is_told_everything_again(family, broker, bridging, look):
    with bridging():
        before = look()
        eventually(lambda: before.device(family))
        broker.stop()
        broker.start()
        broker.wait_until_ready()
        after = look()
        eventually(lambda: after.device(family) and after.last("availability") == b"online")


def test_everything_is_unavailable_while_the_database_is_lost(db, family, bridging, look):
    onlooker = look()
    with bridging():
        eventually(lambda: onlooker.all("availability"))
        db.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        eventually(lambda: onlooker.all("availability") == [b"online", b"offline", b"online"])


def test_a_wrong_password_certificate_or_name_is_refused_and_doctor_says_which(family, broker, mqtt_settings):
    assert "The MQTT broker answers" in str(list(examine(mqtt_settings, wall_clock)))
    for changes, why in (
        ({"mqtt_url": broker.url().replace("word", "secret")}, "Not authorized"),
        ({"mqtt_ca_file": None}, "certificate verify failed"),
        ({"mqtt_url": broker.url("mqtts", host="localhost")}, "mismatch"),
        ({"mqtt_ca_file": "/no/such/file"}, "HEARTHWATCH_MQTT_CA_FILE"),
    ):
        with pytest.raises(MqttError, match=why), connect_mqtt(settings := replace(mqtt_settings, **changes)):
            pass
        found = str(list(examine(settings, wall_clock)))
        assert why in found
        assert "secret" not in found


@pytest.mark.parametrize("url", ["localhost:1883", "https://host", "mqtt://", "mqtt://me:se/cret@host"])
def test_a_malformed_url_is_named_and_not_repeated(url):
    with pytest.raises(InputError, match="HEARTHWATCH_MQTT_URL must be like") as error:
        Settings(mqtt_url=url)
    assert "cret" not in str(error.value)
