"""Addresses of the pages that show one visit, or replay a span."""

from collections.abc import Callable

from django.urls import reverse

from facilities.models.facility import Facility


def visit_links(facility: Facility) -> Callable[[int, int], str]:
    """A visit is named by its subject and a second within it, as its row is renewed by every review."""
    page = reverse("visit", args=[facility.name])
    return lambda subject, time_s: f"{page}?subject={subject}&at={time_s}"


def replay_link(facility: Facility, start_s: int, end_s: int, subject: int | None = None) -> str:
    whom = f"&subject={subject}" if subject else ""
    return f"{reverse('replay', args=[facility.name])}?start={start_s}&end={end_s}{whom}"
