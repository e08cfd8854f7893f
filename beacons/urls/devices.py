from django.urls import path

from beacons.api.nearby import HeardRadios

api = [path("heard", HeardRadios.as_view(), name="api-heard")]
