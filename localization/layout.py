"""A facility's present plan, as the engine takes it."""

from collections.abc import Iterable
from math import nan
from typing import Any, cast

from beacons.models.radios import Named, Subject
from facilities.models.facility import Facility
from facilities.models.plans import Area, Door
from localization.engine import records


def coordinate(value: float | None) -> float:
    return nan if value is None else value


def _spots(rows: Iterable[Named]) -> tuple[records.Spot, ...]:
    return tuple(
        records.Spot(row.pk, row.floor_id, coordinate(row.x_m), coordinate(row.y_m))
        if row.floor_id
        else records.Spot(row.pk)
        for row in rows
    )


def _area(area: Area) -> records.Area:
    slots = tuple(area.slots) if area.slots else None
    kind = cast(Any, area.kind)
    return records.Area(
        area.pk, area.floor_id, kind, area.geometry, area.name, area.category, area.link, slots
    )


def layout_of(facility: Facility) -> records.Layout:
    doors = Door.objects.filter(floor__facility=facility)
    tags = facility.subjects.filter(kind=Subject.Kind.REFERENCE, retired_at=None, floor__isnull=False)
    return records.Layout(
        floors=tuple(
            records.Floor(floor.pk, floor.width_m, floor.height_m) for floor in facility.floors.all()
        ),
        areas=tuple(map(_area, Area.objects.filter(floor__facility=facility, retired_at=None))),
        anchors=_spots(facility.anchors.filter(retired_at=None)),
        doors=tuple(records.Door(it.floor_id, it.x_m, it.y_m, it.width_m, it.entrance) for it in doors),
        reference_tags=_spots(tags.exclude(x_m=None).exclude(y_m=None)),
    )
