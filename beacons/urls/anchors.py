from beacons.api.anchors import Anchors
from facilities.api.base import viewset_urls

api = viewset_urls("anchors", Anchors)
