"""ESPresense nodes, over MQTT: one reading in each message, with no time."""

import hashlib
import re

import msgspec

from beacons.decoders.advertisement import eddystone_id, ibeacon_id
from beacons.decoders.message import Message, Packet, Transmitter, battery, read_json

_THREE_PARTS = re.compile(r"(iBeacon|altBeacon):([0-9a-fA-F-]{32,36})-([0-9]{1,5})-([0-9]{1,5})")
_EDDYSTONE = re.compile(r"eddy:([0-9a-fA-F]{20}|[0-9a-fA-F]{22})-([0-9a-fA-F]{12})")


class _Report(msgspec.Struct):
    id: str = ""
    mac: str = ""
    name: str = ""
    rssi: float | None = None
    batt: float | None = None
    millivolts: float | None = msgspec.field(name="mV", default=None)


def decode(packet: Packet) -> Message:
    message = Message(carried=False)
    match packet.topic.split("/"):
        case [*_, "devices", topic_id, room]:
            report = read_json(packet.body, _Report)
            message.receivers.add(room)
            if report.rssi is not None:
                beacon_id, kind = _identity(report.id or topic_id)
                level = battery(report.batt, report.millivolts)
                name = "" if report.name.startswith("irk:") else report.name
                beacon_id = "" if beacon_id == report.mac else beacon_id
                message.add(room, Transmitter(report.mac, beacon_id, kind, name, level), report.rssi, None)
        case [*_, "rooms", room, "telemetry"]:
            message.receivers.add(room)
    return message


def _identity(spelling: str) -> tuple[str, str]:
    if found := _THREE_PARTS.fullmatch(spelling):
        kind = "iBeacon" if found[1] == "iBeacon" else "AltBeacon"
        return ibeacon_id(found[2], int(found[3]), int(found[4])), kind
    if found := _EDDYSTONE.fullmatch(spelling):
        # The firmware prints the namespace's fifth byte twice.
        namespace = found[1][:10] + found[1][-10:]
        return eddystone_id(namespace, found[2]), "Eddystone"
    if spelling.startswith("irk:"):
        # The key would let its holder follow that phone anywhere, so only a digest goes further.
        return "phone:" + hashlib.sha256(spelling.encode()).hexdigest()[:16], ""
    return spelling.removeprefix("known:"), ""
