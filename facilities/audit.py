"""Writes the audit log: changes, and who looked at or exported a person's movements."""

from typing import Any

from django.http import HttpRequest
from rest_framework.request import Request

from facilities.models.audit import AuditEvent
from facilities.models.facility import Facility

Kind = AuditEvent.Kind


def record(facility: Facility, actor: Any, kind: Kind, what: str) -> None:
    AuditEvent.objects.create(facility=facility, actor=str(actor), kind=kind, what=what)


def note(request: HttpRequest | Request, kind: Kind, what: str) -> None:
    """Say in words what this request did. The entry is written if the request succeeds."""
    plain = request._request if isinstance(request, Request) else request
    vars(plain)["audit_note"] = (kind, what)
