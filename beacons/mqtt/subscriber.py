"""A connection to a broker that keeps itself up, and hands on each new message."""

import logging
import secrets
import ssl
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paho.mqtt.client import Client, MQTTMessage, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

logger = logging.getLogger(__name__)

KEEPALIVE_S = 20
LONGEST_RETRY_S = 15


@dataclass(frozen=True)
class Connection:
    host: str
    port: int
    topics: tuple[tuple[str, str], ...]  # a topic filter, and the format of what is published there
    tls: bool = False
    ca_certificate: str = ""  # PEM; with none, the system's authorities are trusted
    username: str = ""
    password: str = field(default="", repr=False)


class State(NamedTuple):
    connected: bool
    problem: str = ""


def tls_context(ca_certificate: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca_certificate or None)


class Subscriber:
    """Calls `deliver(format, topic, payload)` from a thread of its own, between `start` and `stop`."""

    def __init__(self, connection: Connection, deliver: Callable[[str, str, bytes], None]) -> None:
        self.connection = connection
        self.state = State(connected=False)
        self._deliver = deliver
        self._client = client = Client(CallbackAPIVersion.VERSION2, f"floortrace-{secrets.token_hex(6)}")
        if connection.tls:
            client.tls_set_context(tls_context(connection.ca_certificate))
        if connection.username:
            client.username_pw_set(connection.username, connection.password)
        client.reconnect_delay_set(1, LONGEST_RETRY_S)
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._on_message

    def start(self) -> None:
        self._client.connect_async(self.connection.host, self.connection.port, KEEPALIVE_S)
        self._client.loop_start()

    def stop(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _props: Any) -> None:
        if reason.is_failure:
            self.state = State(False, f"The broker refused us: {reason}. Check the user name and password.")
        else:
            # The session is a clean one, and the quality of service 0: messages with no time of their own
            # would be dated wrongly if the broker kept them for us.
            client.subscribe([(topic, 0) for topic, _ in self.connection.topics])

    def _on_subscribe(
        self, _client: Client, _data: Any, _id: int, reasons: list[ReasonCode], _props: Any
    ) -> None:
        answers = zip(self.connection.topics, reasons, strict=False)
        denied = ", ".join(topic for (topic, _), reason in answers if reason.is_failure)
        self.state = State(True, f"The broker does not let this user read {denied}." if denied else "")

    def _on_connect_fail(self, _client: Client, _data: Any) -> None:
        error = sys.exception()  # paho passes no cause, but calls this while it handles one
        if isinstance(error, ssl.SSLCertVerificationError):
            problem = f"The broker's certificate is not trusted: {error.verify_message.rstrip('.')}."
        else:
            cause = getattr(error, "strerror", None) or error
            problem = f"The broker cannot be reached: {cause}. Check its address, its port and TLS."
        self.state = State(False, problem)

    def _on_disconnect(self, _client: Client, _data: Any, _flags: Any, _reason: Any, _props: Any) -> None:
        if self.state.connected:
            self.state = State(False, "The connection was lost.")
        elif not self.state.problem:
            self.state = State(
                False, "The broker closed the connection. Check the port, and whether it needs TLS."
            )

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.retain:  # stored by the broker at some unknown time in the past
            return
        try:
            formats = (
                name for topic, name in self.connection.topics if topic_matches_sub(topic, message.topic)
            )
            if name := next(formats, None):
                self._deliver(name, message.topic, bytes(message.payload))
        except Exception:
            # Anything raised here would end paho's thread. The topic may hold a key, so it is not logged.
            logger.exception("An MQTT message could not be handled")
