from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from facilities.models.facility import Facility
from facilities.pages import facility_page
from facilities.roles import Role


@facility_page(Role.ANALYST)
def overview(request: HttpRequest, facility: Facility) -> HttpResponse:
    return render(request, "facilities/overview.html")
