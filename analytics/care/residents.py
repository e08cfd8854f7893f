"""When residents were in their rooms."""

from collections import defaultdict
from collections.abc import Iterable

from analytics import spans
from analytics.models.care import Absence, Residence
from analytics.spans import Spans
from facilities.models.facility import Facility

_OPEN_END_S = 2**40


def span_s(row: Residence | Absence) -> tuple[int, int]:
    return int(row.start.timestamp()), int(row.end.timestamp()) if row.end else _OPEN_END_S


def spans_of(rows: Iterable[Residence | Absence]) -> Spans:
    return spans.of([span_s(row) for row in rows])


class Rooms:
    """Who lived where. A room that has never had a resident on record counts as always occupied."""

    def __init__(self, facility: Facility) -> None:
        self._residences: dict[int, list[Residence]] = defaultdict(list)
        for it in facility.residences.select_related("resident").prefetch_related("resident__absences"):
            self._residences[it.area_id].append(it)

    def vacant(self, room: int, start_s: int, end_s: int) -> Spans:
        """When nobody lived there, or all who did were away."""
        if room not in self._residences:
            return spans.of()
        at_home = [
            spans.without(span_s(it), spans_of(it.resident.absences.all())) for it in self._residences[room]
        ]
        return spans.without((start_s, end_s), *at_home)

    def residents(self, room: int, start_s: int, end_s: int) -> str:
        lived = (
            it for it in self._residences.get(room, ()) if len(spans.common(span_s(it), (start_s, end_s)))
        )
        return ", ".join(dict.fromkeys(it.resident.name for it in lived))
