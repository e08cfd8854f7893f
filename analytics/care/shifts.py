"""Shifts as they fall on the calendar."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from analytics import spans
from analytics.models.care import Shift
from analytics.reports.period import hours_s


class Turn(NamedTuple):
    """One shift on one day."""

    start_s: int
    end_s: int
    day: date
    shift: Shift


def turns_on(shifts: Iterable[Shift], days: Iterable[date], zone: ZoneInfo) -> list[Turn]:
    turns = [Turn(*hours_s(day, zone, it.start, it.end), day, it) for day in days for it in shifts]
    return sorted(turns, key=lambda turn: turn.start_s)


def days_around(start_s: int, end_s: int, zone: ZoneInfo) -> list[date]:
    """The days of a span, and the one before, whose night reaches into it."""
    first, last = (datetime.fromtimestamp(time_s, zone).date() for time_s in (start_s, end_s))
    return [first + timedelta(days=n) for n in range(-1, (last - first).days + 1)]


def spans_of(turns: Iterable[Turn]) -> spans.Spans:
    return spans.of([turn[:2] for turn in turns])
