from django.urls import path

from floortrace.views.health import healthz

site = [path("healthz", healthz, name="healthz")]
