"""How the staff's time divides among rooms, common areas and walking."""

import numpy as np
from numpy.typing import NDArray

from analytics import spans
from analytics.care import shifts
from analytics.care.reports.rooms import starting_in
from analytics.care.reports.scope import TABS, ShiftFilters
from analytics.care.uses import COMMON, ROOM, WALKING, use_of
from analytics.care.work import Work
from analytics.reports import choices
from analytics.reports.report import Report
from analytics.reports.tables import Column, Result, Table
from analytics.spans import Spans
from analytics.visits import store
from analytics.visits.reading import Visits
from facilities.models.facility import Facility

COLUMNS = (
    Column("on_duty_s", "On duty", "duration"),
    Column("room_visits", "Visits to rooms", "number"),
    Column("rooms_s", "In rooms", "duration"),
    Column("common_s", "In common areas", "duration"),
    Column("walking_s", "Walking", "duration"),
    Column("unknown_s", "Unknown", "duration"),
)
NOTE = "Walking includes corridors and stairs. Unknown is time on duty with the badge unheard or left behind."


class Load:
    """Each person's time on duty, divided up."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.uses = {area.pk: use_of(area) for area in choices.places(work.facility)}
        self.visits = work.visits_to([area for area, use in self.uses.items() if use != WALKING])
        self.duty = {person: work.duty(person) for person in work.seen}
        self._parts = {person: self._divide(person) for person in work.seen}

    def stays(self, person: int, use: str) -> Visits:
        own = store.of_subject(self.visits, person)
        return own.compress(np.isin(own["area"], [area for area, it in self.uses.items() if it == use]))

    def _divide(self, person: int) -> list[Spans]:
        rooms, common = (spans.of_rows(self.stays(person, use)) for use in (ROOM, COMMON))
        seen = self.work.seen[person]
        return [
            rooms,
            common,
            spans.without(seen, rooms, common),
            spans.without(self.duty[person], seen, rooms, common),
        ]

    def of(self, person: int, hours: Spans) -> NDArray[np.int64]:
        """A row of `COLUMNS`. The times add up to the time on duty."""
        times = [spans.covered(part, hours).sum() for part in self._parts[person]]
        return np.array([sum(times), len(starting_in(self.stays(person, ROOM), hours)), *times])


def by_caregiver(load: Load, hours: Spans) -> Table:
    loads = {person: load.of(person, hours).tolist() for person in load.duty}
    rows = [(str(load.work.staff[person]), *row) for person, row in loads.items() if row[0]]
    rows.sort(key=lambda row: choices.naturally(row[0]))
    columns = [Column("caregiver", "Caregiver"), *COLUMNS]
    return Table("caregivers", "By caregiver", columns, rows, NOTE, "No staff were heard.")


def by_shift(load: Load, hours: Spans) -> Table:
    rows = []
    for shift in load.work.facility.shifts.all():
        turns = spans.common(shifts.spans_of(it for it in load.work.turns if it.shift == shift), hours)
        total = sum((load.of(person, turns) for person in load.duty), np.zeros(len(COLUMNS), int))
        if len(turns):
            rows.append((shift.name, *(total.tolist() if total[0] else [None] * len(COLUMNS))))
    columns = [Column("shift", "Shift"), *COLUMNS]
    return Table(
        "shifts", "By shift", columns, rows, "The time of all its staff, added up.", "No shifts are set."
    )


def build(facility: Facility, filters: ShiftFilters) -> Result:
    """The time of each caregiver and each shift: in rooms, in common areas, walking and unknown."""
    work, hours = filters.scope()
    load = Load(work)
    tables = [by_caregiver(load, hours), by_shift(load, hours)]
    chart = {
        "parts": [column.title for column in COLUMNS[2:]],
        "rows": [[row[0], *row[3:]] for row in tables[0].rows],
    }
    return Result(tables, data={"workload": chart}, span_s=(work.start_s, work.end_s))


WORKLOAD = Report(
    "workload",
    "Workload",
    build,
    ShiftFilters,
    tabs=TABS,
    template="analytics/workload.html",
    path="reports/shift/workload",
)
