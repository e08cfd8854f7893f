"""A shopper's phone reporting the beacons nearest to it, with the columns of Table 4 in

"An Ensemble Filter for Indoor Positioning in a Retail Store Using Bluetooth Low Energy Beacons",
Stavrou et al., Sensors 19, 4550 (2019). The distances are ignored, as the phone derives them from the RSSI.
"""

import re
from typing import Any

import msgspec

from beacons.decoders.message import MALFORMED, Message, Packet, Transmitter, is_array, read_json

_NUMBERED_BEACON = re.compile(r"beacon_?id_?([0-9]+)")
_SUBJECT_KEYS = ("subject", "shopper", "shopper_id", "customer_id", "user_id", "device", "device_id")


class _Beacon(msgspec.Struct):
    beacon_id: str | int | None = None
    id: str | int | None = None
    rssi: float | None = None


def decode(packet: Packet) -> Message:
    """One event, or an array of them."""
    message = Message(carried=True)
    if not is_array(packet.body):
        _add_event(message, packet, read_json(packet.body, dict[str, Any]))
        return message
    for event in message.each(read_json(packet.body, list[msgspec.Raw]), dict[str, Any]):
        try:
            _add_event(message, packet, event)
        except MALFORMED:
            message.unreadable += 1
    return message


def _add_event(message: Message, packet: Packet, event: dict[str, Any]) -> None:
    event = {key.lower(): value for key, value in event.items()}
    subject = next((event[key] for key in _SUBJECT_KEYS if event.get(key) is not None), "")
    subject = str(msgspec.convert(subject, str | int))
    time_ms = packet.time_ms(msgspec.convert(event.get("time", event.get("timestamp")), str | float | None))
    items = _beacons(event)
    message.receivers.add(subject)
    for item in items:
        try:
            beacon = msgspec.convert(item, _Beacon, strict=False)
        except MALFORMED:
            message.unreadable += 1
            continue
        spelling = beacon.id if beacon.beacon_id is None else beacon.beacon_id
        message.add(subject, Transmitter("" if spelling is None else str(spelling)), beacon.rssi, time_ms)


def _beacons(event: dict[str, Any]) -> list[Any]:
    if isinstance(event.get("beacons"), list):
        return event["beacons"]
    numbered = [
        (found[1], value) for key, value in event.items() if (found := _NUMBERED_BEACON.fullmatch(key))
    ]
    if not numbered:
        raise ValueError("it has neither `Beacon_id_1` nor `beacons`")
    return [
        {"id": beacon, "rssi": event.get(f"rssi_{number}", event.get(f"rssi{number}"))}
        for number, beacon in numbered
        if beacon not in (None, "")
    ]
