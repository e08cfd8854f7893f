"""The Sensor Logger phone app, whose batches mix Bluetooth with the phone's other sensors."""

import msgspec

from beacons.decoders.advertisement import (
    MANUFACTURER_DATA,
    advertiser,
    from_hex,
    service_field,
    with_fields,
)
from beacons.decoders.message import Message, Packet, Transmitter, read_json


class _Batch(msgspec.Struct, rename="camel"):
    payload: list[msgspec.Raw]
    device_id: str = ""


class _Sample(msgspec.Struct):
    name: str
    time: float | None = None
    values: msgspec.Raw = msgspec.Raw(b"null")


class Values(msgspec.Struct, rename="camel"):
    id: str = ""
    rssi: float | None = None
    advertisement: str | None = None
    manufacturer_data: str | None = None
    service_data: str | None = None


def decode(packet: Packet) -> Message:
    batch = read_json(packet.body, _Batch)
    message = Message(carried=True, receivers={batch.device_id})
    for sample in message.each(batch.payload, _Sample):
        sensor, _, named_id = sample.name.partition("-")
        if sensor.lower() == "bluetooth":
            for values in message.each([sample.values], Values):
                transmitter = transmitter_of(values.id or named_id, values)
                message.add(batch.device_id, transmitter, values.rssi, packet.time_ms(sample.time))
    return message


def transmitter_of(address: str, values: Values) -> Transmitter:
    fields = [(MANUFACTURER_DATA, from_hex(values.manufacturer_data))]
    for service in (values.service_data or "").split("|"):
        uuid, _, data = service.partition(":")
        fields.append(service_field(uuid, from_hex(data)))
    return with_fields(advertiser(address, values.advertisement), fields)
