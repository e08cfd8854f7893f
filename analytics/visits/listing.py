"""The list of visits by staff and assets, with those that want a person's eye first."""

from typing import Any

import numpy as np
from django import forms
from django.urls import reverse

from analytics.care.badges import left_behind
from analytics.care.rounds import SURE
from analytics.models.visits import Correction
from analytics.reports import choices
from analytics.reports.filters import Filters
from analytics.reports.report import Report
from analytics.reports.tables import Cell, Column, Figure, LazyRows, Result, Row, Table
from analytics.visits import reading
from analytics.visits.links import visit_links
from facilities.models.facility import Facility
from facilities.models.plans import Area


class VisitRows:
    """Turns a span's visits into rows of `COLUMNS`."""

    COLUMNS = (
        Column("start", "From", "time"),
        Column("end", "Until", "time"),
        Column("subject", "Who"),
        Column("area", "Area"),
        Column("dwell_s", "Length", "duration"),
        Column("confidence", "Confidence", "share"),
        Column("state", "State"),
        Column("activity", "Care activity"),
        Column("note", "Note"),
    )

    def __init__(self, facility: Facility, start_s: int, end_s: int) -> None:
        self._names = {it.pk: str(it) for it in choices.followed(facility)}
        self._areas, self._link = choices.area_names(facility), visit_links(facility)
        self.corrections = reading.corrections_in(facility, start_s, end_s).in_bulk()

    def row(self, visit: Any, forgotten: bool = False) -> Row:
        subject, area, start_s, end_s, confidence, correction = visit.item()
        said = self.corrections.get(correction)
        if said:
            state = Cell(said.get_verdict_display(), status="good")
        elif forgotten or confidence < SURE:
            state = Cell("Badge left behind" if forgotten else "Doubtful", status="warn")
        else:
            state = Cell("Detected", status="neutral")
        start = Cell(start_s, self._link(subject, start_s))
        words = (said.activity, said.note) if said else ("", "")
        names = self._names[subject], self._areas[area]
        return start, end_s, *names, end_s - start_s, "" if said else confidence, state, *words


class VisitFilters(Filters):
    days = 1
    subject = choices.one_of("Who")
    area = choices.one_of("Area", "Any")
    rooms = forms.ChoiceField(
        label="Show", required=False, choices=[("", "Visits to rooms"), ("all", "Stays in every area")]
    )
    order = forms.ChoiceField(
        label="Order", required=False, choices=[("", "Doubtful first"), ("time", "Newest first")]
    )

    def prepare(self) -> None:
        choices.offer(self.fields["subject"], choices.followed(self.facility), self.facility)
        choices.offer(self.fields["area"], choices.places(self.facility), self.facility)


def _chosen(facility: Facility, filters: VisitFilters) -> tuple[list[int], list[int] | None]:
    subject, area = filters.cleaned_data["subject"], filters.cleaned_data["area"]
    subjects = [subject.pk] if subject else list(choices.followed(facility).values_list("pk", flat=True))
    rooms = list(choices.places(facility).filter(kind=Area.Kind.ROOM).values_list("pk", flat=True))
    return subjects, [area.pk] if area else None if filters.cleaned_data["rooms"] else rooms or None


def _rejected(facility: Facility, corrections: list[Correction]) -> Table:
    subjects, areas = choices.followed(facility).in_bulk(), choices.area_names(facility)
    page = reverse("visit", args=[facility.name])
    columns = [*VisitRows.COLUMNS[:4], Column("author", "Rejected by"), Column("note", "Note")]
    rows = [
        (
            Cell(it.start.timestamp(), f"{page}?correction={it.pk}"),
            it.end.timestamp(),
            subjects[it.subject_id],
            areas[it.area_id],
            it.author,
            it.note,
        )
        for it in corrections
    ]
    return Table("rejected", "Rejected visits", columns, rows, "They count in no report.")


def build(facility: Facility, filters: VisitFilters) -> Result:
    """Visits by staff and assets that overlap the period, as corrected. Doubtful ones come first."""
    span_s, (subjects, areas) = (filters.period.start_s, filters.period.end_s), _chosen(facility, filters)
    visits, maker = reading.visits(facility, *span_s, subjects, areas), VisitRows(facility, *span_s)
    forgotten = left_behind(facility, visits)
    doubtful = forgotten | (visits["confidence"] < SURE)
    order = np.lexsort((-visits["start_s"], ~doubtful & (not filters.cleaned_data["order"])))
    rows = LazyRows(order, lambda at: maker.row(visits[at], forgotten[at]))
    rejected = [
        it
        for it in maker.corrections.values()
        if it.verdict == Correction.Verdict.REJECTED
        and it.subject_id in subjects
        and (areas is None or it.area_id in areas)
    ]
    note = "Open a visit by its time to replay it, and to confirm, correct or reject it."
    tables = [Table("visits", "Visits", VisitRows.COLUMNS, rows, note, "No visit is known in this period.")]
    figures = [
        Figure(Column("visits", "Visits", "number"), (~forgotten).sum(), icon="door-open"),
        Figure(
            Column("doubtful", "To check", "number"),
            doubtful.sum(),
            "doubtful, or a badge left behind",
            "circle-question-mark",
        ),
        Figure(
            Column("checked", "Checked", "number"),
            (visits["correction"] > 0).sum() + len(rejected),
            icon="check",
        ),
    ]
    return Result(tables + [_rejected(facility, rejected)] * bool(rejected), figures)


VISITS = Report("visits", "Visits", build, VisitFilters, template="analytics/visits.html")
