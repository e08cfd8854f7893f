from django.urls import path

from localization.api.coverage import Coverage

api = [path("coverage", Coverage.as_view(), name="api-coverage")]
