from django.urls import path

from floortrace.views.health import healthz
from floortrace.views.status import server_status

site = [path("healthz", healthz, name="healthz"), path("server", server_status, name="server")]
