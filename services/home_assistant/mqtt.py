"""One connection to an MQTT 5 broker. It never reconnects: whoever uses it starts afresh instead."""

import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from hearthwatch.errors import InputError
from hearthwatch.settings import Settings

PORTS = {"mqtt": 1883, "mqtts": 8883}
ANSWER_SECONDS = 10
KEEPALIVE_SECONDS = 20  # the broker sends our will after half as long again without a word from us
MAX_PACKET_BYTES = 64 * 1024  # the broker sends us nothing larger; a device's description is under 5,000


class MqttError(InputError):
    """The broker cannot be used. The message says why, without the URL, which holds a password."""


class MqttConnection:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._received: list[MQTTMessage] = []
        self._answers: list[ReasonCode] = []  # to the one request that is under way
        client.on_connect = lambda _, __, flags, answer, properties: self._answers.append(answer)
        client.on_publish = lambda _, __, number, answer, properties: self._answers.append(answer)
        client.on_subscribe = lambda _, __, number, answers, properties: self._answers.extend(answers)
        client.on_message = lambda _, __, message: self._received.append(message)

    def publish(self, topic: str, payload: bytes, retain: bool = False, expiry_seconds: int = 0) -> None:
        """Return once the broker has it. An empty payload deletes what the topic has retained."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if expiry_seconds:
            properties.MessageExpiryInterval = expiry_seconds
        self._client.publish(topic, payload, qos=1, retain=retain, properties=properties)
        self.await_answer(f"a message to {topic}")

    def subscribe(self, topics: str) -> None:
        self._client.subscribe(topics, options=SubscribeOptions(qos=1, noLocal=True))
        self.await_answer(f"a subscription to {topics}")

    def receive(self, seconds: float) -> list[MQTTMessage]:
        """All that has arrived since the last call, after waiting so long for more."""
        self._work_until(lambda: False, seconds)
        received, self._received = self._received, []
        return received

    def await_answer(self, request: str) -> None:
        self._work_until(lambda: bool(self._answers), ANSWER_SECONDS)
        if not self._answers:
            raise MqttError("the MQTT broker does not answer")
        if (answer := self._answers.pop()).is_failure:
            raise MqttError(f"the MQTT broker refused {request}: {answer}")

    def _work_until(self, is_done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not is_done() and (left := deadline - time.monotonic()) > 0:
            if self._client.loop(left) and not is_done():
                raise MqttError("the MQTT broker closed the connection")


@contextmanager
def connect_mqtt(settings: Settings, will: tuple[str, bytes] | None = None) -> Iterator[MqttConnection]:
    """However the connection ends, the broker then retains the `will`, which is a topic and a payload."""
    url = urlsplit(settings.mqtt_url or "")
    client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTv5, reconnect_on_failure=False)
    connection = MqttConnection(client)
    if url.username:
        client.username_pw_set(unquote(url.username), unquote(url.password or ""))
    if will:
        client.will_set(*will, qos=1, retain=True)
    limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    limits.MaximumPacketSize = MAX_PACKET_BYTES
    try:
        if url.scheme == "mqtts":
            client.tls_set_context(_tls_context(settings))
        client.connect(
            url.hostname or "", url.port or PORTS[url.scheme], KEEPALIVE_SECONDS, properties=limits
        )
    except (OSError, ValueError) as error:
        raise MqttError(f"the MQTT broker cannot be reached: {error}") from None
    try:
        connection.await_answer("the connection")
        yield connection
    finally:
        client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))


def _tls_context(settings: Settings) -> ssl.SSLContext:
    """It checks the broker's certificate and name."""
    try:
        return ssl.create_default_context(cafile=settings.mqtt_ca_file)
    except OSError as error:
        raise MqttError(f"HEARTHWATCH_MQTT_CA_FILE cannot be used: {error}") from None
