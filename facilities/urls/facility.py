from django.urls import path

from facilities.api.facilities import Checklist, Facilities, FacilityDetail
from facilities.pages import MenuItem
from facilities.views import facility
from facilities.views.overview import overview

site = [
    path("", facility.home, name="home"),
    path("facilities/new", facility.new_facility, name="facility-new"),
    path("api/v1/facilities", Facilities.as_view(), name="api-facilities"),
    path("api/v1/facilities/<str:facility>", FacilityDetail.as_view(), name="api-facility"),
]
pages = [
    path("", overview, name="facility-home"),
    path("settings", facility.settings, name="facility-settings"),
    path("settings/delete", facility.delete, name="facility-delete"),
]
api = [path("checklist", Checklist.as_view(), name="api-checklist")]
menu = [
    MenuItem("Now", 0, "Overview", "facility-home", "layout-dashboard"),
    MenuItem("Administration", 10, "Settings", "facility-settings", "settings"),
]
