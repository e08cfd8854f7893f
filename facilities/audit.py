"""Writes the audit log: changes, and who looked at or exported a person's movements."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

from facilities.models.audit import AuditEvent
from facilities.models.facility import Facility

Kind = AuditEvent.Kind

ONE_LOOK = timedelta(minutes=10)
_LONGEST_ACTOR = 200
_LONGEST_TEXT = 2000


def record(facility: Facility, actor: Any, kind: Kind, what: str) -> None:
    """Pages poll and reload, so the same look by the same person is one entry in each `ONE_LOOK`."""
    entry = {
        "facility": facility,
        "actor": str(actor)[:_LONGEST_ACTOR],
        "kind": kind,
        "what": what[:_LONGEST_TEXT].replace("\0", ""),
    }
    now = timezone.now()
    if (
        kind != Kind.VIEW
        or not AuditEvent.objects.filter(time__range=(now - ONE_LOOK, now), **entry).exists()
    ):
        AuditEvent.objects.create(**entry)


def note(request: HttpRequest | Request, kind: Kind, what: str) -> None:
    """Say in words what this request did. The entry is written if the request succeeds."""
    _plain(request)["audit_note"] = (kind, what)


def skip(request: HttpRequest | Request) -> None:
    """For a request that changed nothing, or whose change has been recorded already."""
    _plain(request)["audit_note"] = None


def _plain(request: HttpRequest | Request) -> dict[str, Any]:
    return vars(request._request if isinstance(request, Request) else request)
