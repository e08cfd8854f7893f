from django.urls import path

from facilities.api.areas import Areas, Doors
from facilities.api.base import viewset_urls
from facilities.api.floors import Floors
from facilities.api.layout import Layout
from facilities.pages import MenuItem
from facilities.views.plan import plan_editor

pages = [path("plan", plan_editor, name="plan")]
api = [
    path("layout", Layout.as_view(), name="api-layout"),
    *viewset_urls("floors", Floors),
    *viewset_urls("areas", Areas),
    *viewset_urls("doors", Doors),
]
menu = [MenuItem("Set up", 10, "Plan and beacons", "plan", "pencil-ruler")]
