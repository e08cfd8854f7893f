"""The answer to a request that failed in a view or in any middleware."""

import sys

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import server_error

UNAVAILABLE = (
    "The server's disk may be full, or its database is not answering. "
    "Try again in a moment, and tell whoever runs the server if it goes on."
)


def failure(request: HttpRequest) -> HttpResponse:
    if not isinstance(sys.exception(), OperationalError):
        return server_error(request)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": UNAVAILABLE}, status=503)
    # Without the request, as the page's frame would ask the database.
    return HttpResponse(render_to_string("503.html", {"reason": UNAVAILABLE}), status=503)
