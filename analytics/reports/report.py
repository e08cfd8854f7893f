"""The definition of a report, and what every report says about the time that it cannot see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from analytics import spans
from analytics.reports.filters import Filters
from analytics.reports.period import now_s
from analytics.reports.tables import Column, Result, duration
from beacons.due import behind_since_ms
from beacons.health.outages import gaps
from facilities.models.facility import Facility
from facilities.models.privacy import positions_kept_from
from facilities.roles import Role

USUAL_LAG_S = 120  # review follows live readings this closely, which is no cause for a warning
_OUTAGES_NAMED = 3


@dataclass(frozen=True)
class Report:
    """Its page is `reports/NAME`, with the URL name `report-NAME`, and so is its API (`api-report-NAME`)."""

    name: str
    title: str
    build: Callable[[Facility, Any], Result]  # takes its valid filters; the docstring describes the API
    filters: type[Filters] = Filters
    role: Role = Role.MANAGER  # above analyst it shows named people, so each look is audited
    template: str = "analytics/report.html"
    tabs: tuple[tuple[str, str], ...] = ()  # the (label, URL name) of it and its sibling pages
    path: str = ""  # in place of `reports/NAME`, for the page only
    url_name: str = ""  # likewise, in place of `report-NAME`


def outages(facility: Facility, start_s: int, end_s: int) -> spans.Spans:
    return spans.of(gaps(facility, start_s * 1000, end_s * 1000)) // 1000


@dataclass(frozen=True)
class Answer:
    """A report's result, with what limits it."""

    report: Report
    filters: Filters
    result: Result
    outages: spans.Spans
    behind_since_s: int | None

    @property
    def warnings(self) -> list[str]:
        def when(time_s: int) -> str:
            return Column("", "", "time").text(time_s, self.filters.facility.zone)

        said = []
        if self.behind_since_s is not None:
            said.append(
                f"Review is behind: readings from {when(self.behind_since_s)} on are not all counted yet."
            )
        if count := len(self.outages):
            named = [f"{when(start)} to {when(end)}" for start, end in self.outages[:_OUTAGES_NAMED]]
            named += [f"and {count - _OUTAGES_NAMED} more"] * (count > _OUTAGES_NAMED)
            said.append(
                f"Readings could not arrive for {duration(spans.seconds(self.outages))} ({'; '.join(named)})."
                " What happened then is unknown."
            )
        if (
            self.filters.period.first < (kept_from := positions_kept_from(self.filters.facility))
            and self.report.role != Role.ANALYST
        ):
            said.append(
                f"Positions and visits from before {kept_from.day} {kept_from:%b %Y} are no longer kept."
            )
        return said + self.result.notes


def answer(report: Report, filters: Filters) -> Answer:
    filters.check()
    facility = filters.facility
    result = report.build(facility, filters)
    start_s, end_s = result.span_s or (filters.period.start_s, filters.period.end_s)
    behind_ms = behind_since_ms(facility, start_s * 1000, end_s * 1000)
    behind_s = None if behind_ms is None or behind_ms // 1000 > now_s() - USUAL_LAG_S else behind_ms // 1000
    return Answer(report, filters, result, outages(facility, start_s, end_s), behind_s)
