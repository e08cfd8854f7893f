"""The pages on which shifts, rounds and residents are kept."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils import timezone

from analytics.care.badges import settings_of
from analytics.care.records import in_words
from analytics.reports.choices import naturally
from analytics.views.care_forms import CareForm, SettingsForm
from facilities import audit
from facilities.models.facility import Facility
from facilities.pages import facility_page
from facilities.roles import Role


def _saved(request: HttpRequest, form: CareForm, verb: str) -> bool:
    with transaction.atomic():
        if not (form.is_bound and form.is_valid()):
            return False
        audit.note(request, audit.Kind.CHANGE, in_words(verb, form.save()))
    messages.success(request, "Saved.")
    return True


def _posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@facility_page(Role.ADMIN)
def care_setup(request: HttpRequest, facility: Facility) -> HttpResponse:
    form = SettingsForm(_posted(request), instance=settings_of(facility))
    if _saved(request, form, "Changed"):
        return redirect("care-setup", facility.name)
    context = {
        "form": form,
        "shifts": facility.shifts.all(),
        "rounds": facility.rounds.prefetch_related("areas"),
    }
    return render(request, "analytics/care_setup.html", context, status=400 if form.is_bound else 200)


@facility_page(Role.MANAGER)
def residents(request: HttpRequest, facility: Facility) -> HttpResponse:
    listed = sorted(facility.residents.prefetch_related("residences__area", "absences"), key=naturally)
    return render(request, "analytics/residents.html", {"residents": listed, "now": timezone.now()})


def editing_pages(
    under: str, form: type[CareForm], role: Role, back: str, adding: type[CareForm] | None = None
) -> list[URLPattern]:
    """The pages that add a row (`MODEL-add`), and change or delete one (`MODEL-edit`)."""
    model: Any = form._meta.model

    @facility_page(role)
    def edit(request: HttpRequest, facility: Facility, pk: int | None = None) -> HttpResponse:
        row = model(facility=facility) if pk is None else get_object_or_404(model, facility=facility, pk=pk)
        if pk and "delete" in request.POST:
            audit.note(request, audit.Kind.CHANGE, in_words("Deleted", row))
            row.delete()
            return redirect(back, facility.name)
        title = f"Change {model._meta.verbose_name}: {row}" if pk else f"Add {model._meta.verbose_name}"
        initial = {} if pk else {"resident": request.GET.get("resident")}
        filled = (form if pk else adding or form)(_posted(request), instance=row, initial=initial)
        if _saved(request, filled, "Changed" if pk else "Added"):
            return redirect(back, facility.name)
        context = {
            "form": filled,
            "heading": title,
            "back": reverse(back, args=[facility.name]),
            "exists": pk,
        }
        return render(request, "analytics/care_form.html", context, status=400 if filled.is_bound else 200)

    name = model._meta.model_name
    return [
        path(f"{under}/new", edit, name=f"{name}-add"),
        path(f"{under}/<int:pk>", edit, name=f"{name}-edit"),
    ]
