"""What goes into a decoder, and what comes out."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import NamedTuple, TypeVar

import msgspec

from beacons.clock import read_time

T = TypeVar("T")

# A body that is not what its format describes. Too deep a nesting is a RecursionError.
MALFORMED = (msgspec.DecodeError, ValueError, RecursionError)


class Packet(NamedTuple):
    """The body of one HTTP request or MQTT message."""

    body: bytes
    topic: str = ""
    zone: tzinfo = UTC  # of times written with no offset

    def time_ms(self, value: str | float | None) -> float | None:
        """None where the device gave no time, which some say with a zero."""
        return read_time(value, self.zone) if value else None


class Battery(NamedTuple):
    percent: int | None = None
    millivolts: int | None = None


class Transmitter(NamedTuple):
    """What one advertisement tells about its sender."""

    address: str = ""
    beacon_id: str = ""
    kind: str = ""  # "iBeacon", "AltBeacon", "Eddystone" or "Wi-Fi"
    name: str = ""
    battery: Battery | None = None

    @property
    def ids(self) -> tuple[str, ...]:
        """The beacon id comes first, since several beacons may share an address."""
        return tuple(spelling for spelling in (self.beacon_id, self.address) if spelling)


class Sighting(NamedTuple):
    receiver: str
    transmitter: Transmitter
    rssi: float  # NaN where it is missing
    time_ms: float | None  # None where the device has no clock, NaN where it cannot be read


@dataclass
class Message:
    carried: bool  # whether the receiver moves and the transmitters stay put, or the other way round
    sightings: list[Sighting] = field(default_factory=list)
    receivers: set[str] = field(default_factory=set)  # all that are alive, though they may have heard nothing
    sent_ms: float | None = None  # the receiver's clock at the moment of sending
    heartbeat: bool = False  # it would have been sent even with nothing to report
    label: str = ""  # the area in which a survey says that this was heard
    unreadable: int = 0

    def add(self, receiver: str, transmitter: Transmitter, rssi: float | None, time_ms: float | None) -> None:
        self.receivers.add(receiver)
        self.sightings.append(Sighting(receiver, transmitter, math.nan if rssi is None else rssi, time_ms))

    def each(self, items: Iterable[msgspec.Raw], shape: type[T]) -> Iterator[T]:
        """The items that have this shape. The others are counted, so one bad item spares its batch."""
        for item in items:
            try:
                yield read_json(item, shape)
            except MALFORMED:
                self.unreadable += 1


def read_json(body: bytes | msgspec.Raw, shape: type[T]) -> T:
    """Numbers may be written as strings, as several firmwares do."""
    return msgspec.json.decode(body, type=shape, strict=False)


def is_array(body: bytes | msgspec.Raw) -> bool:
    return bytes(body).lstrip().startswith(b"[")


def battery(percent: float | None = None, millivolts: float | None = None) -> Battery | None:
    """The levels that are credible. Devices send 0 when they do not know."""
    level = Battery(
        round(percent) if percent and 0 < percent <= 100 else None,
        round(millivolts) if millivolts and 500 <= millivolts <= 15_000 else None,
    )
    return level if any(level) else None
