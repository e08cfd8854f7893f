"""Writes a tally into the health tables, and forgets what has grown old."""

import math

from django.db import transaction
from django.db.models import F

from beacons import packing
from beacons.attribution import among
from beacons.clock import HOUR_MS, from_ms, now_ms
from beacons.health import outages
from beacons.health.clocks import JITTER_MS
from beacons.health.tally import MOST_STRANGERS, Met, Signs, Tally
from beacons.identity import device_key
from beacons.models.health import DeviceHealth, Stranger, TokenUse
from beacons.models.radios import Subject
from beacons.store import STORED
from facilities.models.facility import Facility

STRANGERS_KEPT_MS = 600_000
DROPS_KEPT_HOURS = 7 * 24
RATE_MEMORY_MS = 60_000
_ASLEEP_AFTER_MS = 5 * RATE_MEMORY_MS

_HEALTH_FIELDS = [field.name for field in DeviceHealth._meta.fields if not field.is_relation]


def write(facility: Facility, tally: Tally) -> None:
    with transaction.atomic():
        if not Facility.objects.filter(pk=facility.pk).exists():
            return
        pulse, now = outages.locked_pulse(facility), now_ms()
        if tally.first_ms:
            outages.note_messages(facility, pulse, tally.first_ms, tally.last_ms)
        if tally.late:
            outages.note_late(facility, packing.join(tally.late, STORED))
        _write_devices(facility, tally, tally.last_ms or now)
        _write_strangers(facility, [met for _, met in tally.nearest_strangers()], now)
        _write_drops(facility, tally, now // HOUR_MS)
        _write_tokens(facility, tally, now)


def forget(facility: Facility) -> None:
    now = now_ms()
    visitors = DeviceHealth.objects.filter(facility=facility, device__subject__kind=Subject.Kind.VISITOR)
    for old in (
        facility.strangers.filter(heard_ms__lt=now - STRANGERS_KEPT_MS),
        facility.drop_counts.filter(hour__lt=now // HOUR_MS - DROPS_KEPT_HOURS),
        visitors.filter(arrived_ms__lt=now - HOUR_MS),
    ):
        if old.exists():  # a delete would take SQLite's write lock even for nothing
            old.delete()


def _write_devices(facility: Facility, tally: Tally, arrived_ms: int) -> None:
    if not tally.devices:
        return
    ids = list(tally.devices)
    earlier = {row.pk: row for row in DeviceHealth.objects.filter(among("pk", ids), facility=facility)}
    new = [device for device in ids if device not in earlier]
    for device in facility.devices.filter(among("pk", new)).values_list("pk", flat=True):
        earlier.setdefault(device, DeviceHealth(device_id=device, facility_id=facility.pk))
    rows = [
        _updated(earlier[device], tally.devices[device], arrived_ms) for device in ids if device in earlier
    ]
    DeviceHealth.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["device"], update_fields=_HEALTH_FIELDS
    )


def _updated(row: DeviceHealth, signs: Signs, arrived_ms: int) -> DeviceHealth:
    passed_ms = max(arrived_ms - row.arrived_ms, 0)
    if passed_ms > _ASLEEP_AFTER_MS:
        row.awake_ms, row.recent = arrived_ms, 0
    row.recent = row.recent * math.exp(-passed_ms / RATE_MEMORY_MS) + signs.readings
    if signs.ahead_ms is not None:
        # A phone that sends yesterday's readings each morning is as late each time, but not all day.
        steady = abs(signs.ahead_ms - row.clock_ahead_ms) <= JITTER_MS and passed_ms <= _ASLEEP_AFTER_MS
        row.clock_steady_ms = row.clock_steady_ms + passed_ms if steady else 0
        row.clock_ahead_ms = row.clock_ahead_ms if steady else signs.ahead_ms
        row.clock_corrected = signs.clock_corrected
    if signs.battery:
        row.battery_percent, row.battery_mv = signs.battery
    if signs.heard_ms >= row.heard_ms:
        row.heard_ms, row.rssi = signs.heard_ms, signs.rssi
    row.arrived_ms = max(row.arrived_ms, arrived_ms)
    row.receives |= signs.receives
    row.beats |= signs.beats
    return row


def _write_strangers(facility: Facility, met: list[Met], now: int) -> None:
    rows = {}
    for transmitter, fixed, rssi in met:
        code, address = (*(spelling.strip() for spelling in transmitter.ids if device_key(spelling)), "", "")[
            :2
        ]
        if code:
            row = Stranger(
                facility=facility, fixed=fixed, code=code, address=address, rssi=rssi, heard_ms=now
            )
            row.kind, row.name = _printable(transmitter.kind, 20), _printable(transmitter.name, 60)
            rows[fixed, code, address] = row
    if rows:
        Stranger.objects.bulk_create(
            rows.values(),
            update_conflicts=True,
            unique_fields=["facility", "fixed", "code", "address"],
            update_fields=["kind", "name", "rssi", "heard_ms"],
        )
        surplus = facility.strangers.order_by("-heard_ms", "-id").values_list("pk", flat=True)[
            MOST_STRANGERS:
        ]
        Stranger.objects.filter(pk__in=list(surplus)).delete()


def _printable(text: str, length: int) -> str:
    return "".join(filter(str.isprintable, text[:length]))


def _write_drops(facility: Facility, tally: Tally, hour: int) -> None:
    for reason, count in tally.drops.items():
        example = _printable(tally.examples.get(reason, ""), 300)
        if not facility.drop_counts.filter(hour=hour, reason=reason).update(
            count=F("count") + count, example=example
        ):
            facility.drop_counts.create(hour=hour, reason=reason, count=count, example=example)


def _write_tokens(facility: Facility, tally: Tally, now: int) -> None:
    moment, rows = from_ms(now), []
    tokens = facility.tokens.filter(among("pk", list(tally.tokens))).values_list("pk", "use__reading_at")
    for token, reading_at in tokens:
        if use := tally.tokens.get(token):
            problem = "" if use.stored else _printable(use.problem, 300)
            rows.append(TokenUse(token, moment, moment if use.stored else reading_at, problem))
    TokenUse.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["token"],
        update_fields=["message_at", "reading_at", "problem"],
    )
