"""The list of facilities, and the pages that create one and change its settings."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from facilities import audit
from facilities.founding import delete_facility, require_owner
from facilities.models.facility import Facility
from facilities.pages import facility_page
from facilities.roles import Role
from floortrace.flows.facility_settings import save_settings


class FacilityForm(forms.ModelForm):
    timezone = forms.ChoiceField(
        label="Time zone", help_text="Reports use this zone's days and hours, wherever they are read."
    )

    class Meta:
        model = Facility
        fields = ["name", "type", "timezone"]
        labels = {"type": "Kind of place"}
        help_texts = {"type": "It decides which reports you get."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        zones = sorted(available_timezones() - {"localtime", "Factory"})
        self.fields["timezone"].choices = [(zone, zone.replace("_", " ")) for zone in zones]  # type: ignore[attr-defined]
        self.fields["type"].choices = [("", "Choose…"), *Facility.Type.choices]  # type: ignore[attr-defined]
        if self.instance.pk:
            self.fields["name"].help_text = "Links, scripts and the API name the facility by it."


def home(request: HttpRequest) -> HttpResponse:
    visible = Facility.objects.visible_to(request.user)
    if len(visible) == 1 and "all" not in request.GET:
        return redirect(visible[0])
    return render(request, "facilities/list.html", {"facilities": visible})


def new_facility(request: HttpRequest) -> HttpResponse:
    require_owner(request.user)
    form = FacilityForm(request.POST or None)
    if form.is_valid():
        facility = form.save()
        audit.record(facility, request.user, audit.Kind.CHANGE, "Created the facility")
        return redirect(facility)
    return render(request, "facilities/new.html", {"form": form})


@facility_page(Role.ADMIN)
def settings(request: HttpRequest, facility: Facility) -> HttpResponse:
    # A copy, as a form writes even what it refuses into its instance.
    form = FacilityForm(request.POST or None, instance=Facility.objects.get(pk=facility.pk))
    if form.is_valid():
        audit.note(request, audit.Kind.CHANGE, f"Changed the settings: {', '.join(form.changed_data)}")
        messages.success(request, "The settings are saved.")
        save_settings(facility, **form.cleaned_data)
        return redirect("facility-settings", facility.name)
    return render(request, "facilities/settings.html", {"form": form})


@facility_page(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, facility: Facility) -> HttpResponse:
    require_owner(request.user)
    if request.POST.get("name", "").strip() != facility.name:
        messages.error(request, "That is not the facility's name, so nothing was deleted.")
        return redirect("facility-settings", facility.name)
    delete_facility(facility)
    messages.success(request, f"{facility} is deleted.")
    return redirect("home")
