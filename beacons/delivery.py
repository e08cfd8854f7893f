"""From what devices said to readings for the pipeline: each radio by the id that the facility knows."""

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from beacons.decoders.message import Message, Transmitter
from beacons.directory import Directory
from beacons.health.clocks import Clocks
from beacons.health.tally import Tally
from beacons.health.watch import watch
from beacons.heard import Heard, Row
from beacons.identity import key_of
from beacons.pipeline import Admission, find_moving

_MOST_ADDRESSES = 20_000


# Only the intake's thread uses these two.
_clocks = Clocks()
_beacon_at: dict[tuple[int, str], str] = {}  # by facility and address; "" where beacons share the address


class Arrival(NamedTuple):
    message: Message
    time_ms: int


class _Radios:
    """The devices behind the ids in some messages."""

    def __init__(self, directory: Directory, admission: Admission, messages: list[Message]) -> None:
        self._facility = directory.facility.pk
        transmitters = {sighting.transmitter for message in messages for sighting in message.sightings}
        spellings = chain(*(message.receivers for message in messages), *map(self._ids, transmitters))
        keys = list({key_of(spelling) for spelling in spellings})
        found = {True: directory.find(keys, fixed=True), False: find_moving(directory, keys, admission)}
        self._devices = {
            (key, fixed): known.device
            for fixed, column in found.items()
            for key, known in zip(keys, column, strict=True)
            if known
        }
        for transmitter in transmitters:
            self._learn_address(transmitter)

    def device(self, spelling: str, fixed: bool) -> int | None:
        return self._devices.get((key_of(spelling), fixed))

    def identify(self, transmitter: Transmitter, fixed: bool) -> tuple[str, int | None]:
        """The id to go by, and its device."""
        for spelling in self._ids(transmitter):
            if device := self.device(spelling, fixed):
                return spelling, device
        return (*transmitter.ids, "")[0], None

    def _ids(self, transmitter: Transmitter) -> tuple[str, ...]:
        """A frame with no beacon id, such as the one with the battery level, is joined by its address."""
        if not transmitter.beacon_id and (
            joined := _beacon_at.get((self._facility, key_of(transmitter.address)))
        ):
            return transmitter.address, joined
        return transmitter.ids

    def _learn_address(self, transmitter: Transmitter) -> None:
        beacon, address = key_of(transmitter.beacon_id), key_of(transmitter.address)
        if address and (self.device(beacon, True) or self.device(beacon, False)):
            if len(_beacon_at) > _MOST_ADDRESSES:
                _beacon_at.clear()
            if _beacon_at.setdefault((self._facility, address), beacon) != beacon:
                _beacon_at[self._facility, address] = ""


@dataclass
class Delivery:
    """Messages for the intake, which calls `heard` where it can look ids up."""

    arrivals: list[Arrival]
    admission: Admission
    _rows: list[Row] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(len(arrival.message.sightings) for arrival in self.arrivals)

    def heard(self, directory: Directory) -> Heard:
        radios = _Radios(directory, self.admission, [arrival.message for arrival in self.arrivals])
        with watch.tally(directory.facility) as tally:
            if unreadable := sum(arrival.message.unreadable for arrival in self.arrivals):
                tally.drops["unreadable"] += unreadable
            # Anyone may hold a shoppers' app's token, so it has no say in batteries or what can be adopted.
            trusted = Tally() if self.admission.visitors_only else tally
            for message, arrived_ms in self.arrivals:
                sender = (
                    directory.facility.pk,
                    self.admission.token,
                    key_of(min(message.receivers, default="")),
                )
                error_ms = _clocks.error_ms(sender, message, arrived_ms)
                self._note_receivers(message, arrived_ms, error_ms, radios, trusted)
                self._add_rows(message, arrived_ms, error_ms, radios, trusted)
        return Heard.of_rows(self._rows)

    def _note_receivers(
        self, message: Message, arrived_ms: int, error_ms: float, radios: _Radios, tally: Tally
    ) -> None:
        fixed = not message.carried
        for receiver in message.receivers:
            if device := radios.device(receiver, fixed):
                signs = tally.devices[device]
                signs.hear(arrived_ms)
                signs.receives = True
                signs.beats |= not message.sightings
                if error_ms or fixed:
                    signs.tell_time(error_ms, corrected=bool(error_ms))
            elif fixed or not (self.admission.new_subjects or self.admission.token):
                tally.meet(Transmitter(receiver, kind="Gateway" if fixed else "Phone"), fixed, None)

    def _add_rows(
        self, message: Message, arrived_ms: int, error_ms: float, radios: _Radios, tally: Tally
    ) -> None:
        for receiver, transmitter, rssi, said_ms in message.sightings:
            time_ms = arrived_ms if said_ms is None else said_ms - error_ms
            spelling, device = radios.identify(transmitter, fixed=message.carried)
            moving, fixed = (receiver, spelling) if message.carried else (spelling, receiver)
            self._rows.append((time_ms, moving, fixed, rssi))
            # A gateway also hears the fixed beacons, and a phone the badges. That shows that they live.
            if device := device or radios.identify(transmitter, fixed=not message.carried)[1]:
                signs = tally.devices[device]
                signs.battery = transmitter.battery or signs.battery
                signs.hear(int(min(time_ms, arrived_ms)) if time_ms > 0 else 0, rssi)
            else:
                tally.meet(transmitter, message.carried, rssi)


def as_heard_by(message: Message, receiver: str) -> Message:
    """For a token that belongs to one phone: its app may call the phone anything, or nothing."""
    sightings = [sighting._replace(receiver=receiver) for sighting in message.sightings]
    return replace(message, sightings=sightings, receivers={receiver})
