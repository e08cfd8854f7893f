"""Ruuvi Gateway: a batch in each HTTP request, and one reading in each MQTT message."""

import msgspec

from beacons.decoders.advertisement import advertiser
from beacons.decoders.message import Message, Packet, Transmitter, battery, read_json


class _Tag(msgspec.Struct):
    rssi: float | None = None
    timestamp: float | None = None
    data: str | None = None
    voltage: float | None = None


class _Batch(msgspec.Struct):
    gw_mac: str
    timestamp: float | None = None
    tags: dict[str, msgspec.Raw] = {}


class _Post(msgspec.Struct):
    data: _Batch | None = None
    status_of: str | None = msgspec.field(name="DEVICE_ADDR", default=None)


class _Published(_Tag):
    gw_mac: str = ""
    ts: float | None = None
    gwts: float | None = None


def decode(packet: Packet) -> Message:
    post = read_json(packet.body, _Post)
    if post.data is None:
        if post.status_of is None:
            raise ValueError("it has no `data`")
        return Message(carried=False)
    batch = post.data
    message = Message(carried=False, receivers={batch.gw_mac}, sent_ms=packet.time_ms(batch.timestamp))
    for address, item in batch.tags.items():
        for tag in message.each([item], _Tag):
            message.add(batch.gw_mac, _transmitter(address, tag), tag.rssi, packet.time_ms(tag.timestamp))
    return message


def decode_mqtt(packet: Packet) -> Message:
    message = Message(carried=False)
    address = packet.topic.rpartition("/")[2]
    if address != "gw_status":
        tag = read_json(packet.body, _Published)
        message.sent_ms = packet.time_ms(tag.gwts)
        message.add(tag.gw_mac, _transmitter(address, tag), tag.rssi, packet.time_ms(tag.ts))
    return message


def _transmitter(address: str, tag: _Tag) -> Transmitter:
    transmitter = advertiser(address, tag.data)
    return (
        transmitter._replace(battery=battery(millivolts=tag.voltage * 1000)) if tag.voltage else transmitter
    )
