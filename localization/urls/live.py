from django.urls import path

from facilities.pages import MenuItem
from localization.api.live import Live
from localization.views.live import live_map

pages = [path("live", live_map, name="live")]
api = [path("live", Live.as_view(), name="api-live")]
menu = [MenuItem("Now", 10, "Live map", "live", "map-pin")]
