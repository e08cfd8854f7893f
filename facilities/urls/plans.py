from django.urls import path

from beacons.api.anchors import Anchors
from facilities.api.areas import Areas, Doors
from facilities.api.base import viewset_urls
from facilities.api.floors import Floors
from facilities.api.layout import Layout
from facilities.pages import MenuItem
from facilities.views.plan import plan_editor
from localization.api.coverage import Coverage

pages = [path("plan", plan_editor, name="plan")]
api = [
    path("layout", Layout.as_view(), name="api-layout"),
    path("coverage", Coverage.as_view(), name="api-coverage"),
    *viewset_urls("floors", Floors),
    *viewset_urls("areas", Areas),
    *viewset_urls("doors", Doors),
    *viewset_urls("anchors", Anchors),
]
menu = [MenuItem("Set up", 10, "Plan and beacons", "plan", "pencil-ruler")]
