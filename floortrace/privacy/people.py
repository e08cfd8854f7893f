"""Finding a person, and all that is held on them as a zip of CSV files."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from django.db.models import Q, QuerySet, Sum

from analytics.models.retail import OfferMade
from analytics.visits import reading
from beacons import attribution, store
from beacons.clock import HOUR_MS, from_ms
from beacons.directory import visitor_key
from beacons.due import Span
from beacons.identity import device_key
from beacons.models.radios import Subject
from facilities.models.facility import Facility
from facilities.models.plans import Area
from facilities.spreadsheet import guarded
from localization import evidence, positions
from localization.rows import COLUMNS, Names

FORMAT = 1
_ROWS_A_CHUNK = 20_000

Rows = Iterable[Sequence[Any]]


def matching(facility: Facility, words: str) -> QuerySet[Subject]:
    """By a part of the name, or by a whole id. A visitor's is found by its hash."""
    key = device_key(words)
    devices = facility.devices.filter(fixed=False, key__in=[key, visitor_key(facility, key)])
    named = Q(name__icontains=words) | Q(code__icontains=words) | Q(pk__in=devices.values("subject"))
    return facility.subjects.filter(named)


def holdings(subject: Subject) -> dict[str, int]:
    blocks = positions.blocks(subject.facility, subjects=[subject.pk])
    return {
        "positions": blocks.aggregate(total=Sum("count"))["total"] or 0,
        "visits": subject.visits.count(),
        "labels": subject.labels.count(),
        "alerts": subject.alerts.count(),
    }


def _readings(subject: Subject) -> Rows:
    facility, devices = subject.facility, attribution.devices_of([subject.pk])
    anchors = dict(facility.anchors.values_list("pk", "code"))
    hours = set(store.segments(facility, devices=devices).values_list("hour", flat=True))
    for blob in store.batches(facility).values_list("data", flat=True).iterator(chunk_size=20):
        unmerged = store.unpacked([blob])
        hours.update((unmerged["time_ms"][np.isin(unmerged["moving"], list(devices))] // HOUR_MS).tolist())
    for hour in sorted(hours):
        own = evidence.readings_in(facility, [Span(subject.pk, hour * HOUR_MS, (hour + 1) * HOUR_MS)])
        times = {time_ms: _cell(facility, from_ms(time_ms)) for time_ms in set(own["time_ms"].tolist())}
        yield from ((times[time_ms], anchors[anchor], rssi) for time_ms, _, anchor, rssi in own.tolist())


def _positions(subject: Subject) -> Rows:
    names = Names(subject.facility)
    return (
        row
        for lot in positions.read_blocks(subject.facility, subjects=[subject.pk])
        for row in names.rows(lot)
    )


def _visits(subject: Subject) -> Rows:
    areas = Area.objects.filter(floor__facility=subject.facility).values_list("pk", "floor__name", "name")
    places = {pk: place for pk, *place in areas}
    for _, area, start_s, end_s, confidence, _ in reading.visits(
        subject.facility, 0, 2**35, [subject.pk]
    ).tolist():
        yield *places[area], from_ms(start_s * 1000), from_ms(end_s * 1000), round(confidence, 2)


def _listed(rows: QuerySet[Any], *fields: str) -> tuple[Sequence[str], Rows]:
    return [field.partition("__")[0] for field in fields], rows.values_list(*fields)


def _tables(subject: Subject) -> dict[str, tuple[Sequence[str], Rows]]:
    offers = OfferMade.objects.filter(subject=subject).values_list("time_s", "offer__title")
    corrected = ("verdict", "area__name", "start", "end", "activity", "note", "author", "made_at")
    return {
        "devices": _listed(subject.devices.all(), "code", "name"),
        "assignments": _listed(subject.assignments.all(), "device__code", "start", "end"),
        "readings": (("time", "anchor", "rssi"), _readings(subject)),
        "positions": (COLUMNS, _positions(subject)),
        "visits": (("floor", "area", "start", "end", "confidence"), _visits(subject)),
        "corrections": _listed(subject.corrections.all(), *corrected),
        "labels": _listed(subject.labels.all(), "start", "end", "floor__name", "area__name", "x_m", "y_m"),
        "alerts": _listed(subject.alerts.all(), "raised_at", "title", "message", "acknowledged_by", "note"),
        "offers": (("time", "offer"), ((from_ms(time_s * 1000), title) for time_s, title in offers)),
    }


def _cell(facility: Facility, value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(facility.zone).isoformat(timespec="milliseconds")
    return guarded(value) if isinstance(value, str) else value


def _chunks(facility: Facility, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    remaining = iter(rows)
    chunk: list[Sequence[Any]] = [header]
    while chunk:
        text = io.StringIO()
        csv.writer(text).writerows([_cell(facility, value) for value in row] for row in chunk)
        yield text.getvalue().encode()
        chunk = list(islice(remaining, _ROWS_A_CHUNK))


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that what has been written can be sent at once."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def export(subject: Subject) -> Iterator[bytes]:
    """A zip, in pieces. One that is cut short has no directory, and so does not open."""
    facility, pipe = subject.facility, _Pipe()
    about = {name: getattr(subject, name) for name in ("code", "name", "kind", "group")}
    about |= {"format": FORMAT, "facility": facility.name, "simulated": facility.simulated}
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr("person.json", msgspec.json.format(msgspec.json.encode(about)))
        for name, (header, rows) in _tables(subject).items():
            with archive.open(f"{name}.csv", "w", force_zip64=True) as file:
                for chunk in _chunks(facility, header, rows):
                    file.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
