"""The plain way to take pushes, as a baseline: a DRF serializer, and a row for each reading.

`python -m benchmarks._plain DATABASE PORT`. It syncs each commit as Floortrace does, and is spared tokens
and middleware.
"""

import sys

import django
import uvicorn
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.db import connection, models
from django.urls import path

OPTIONS = {"timeout": 60, "transaction_mode": "IMMEDIATE", "init_command": "PRAGMA journal_mode=WAL"}
settings.configure(
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1], "OPTIONS": OPTIONS}},
    REST_FRAMEWORK={"UNAUTHENTICATED_USER": None, "DEFAULT_AUTHENTICATION_CLASSES": []},
)
django.setup()

from rest_framework import serializers  # noqa: E402
from rest_framework.decorators import api_view  # noqa: E402
from rest_framework.request import Request  # noqa: E402
from rest_framework.response import Response  # noqa: E402


class Reading(models.Model):
    time = models.DateTimeField(db_index=True)
    subject = models.CharField(max_length=200)
    anchor = models.CharField(max_length=200)
    rssi = models.SmallIntegerField()

    class Meta:
        app_label = "plain"


class ReadingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reading
        fields = ["time", "subject", "anchor", "rssi"]


@api_view(["POST"])
def push(request: Request) -> Response:
    batch = ReadingSerializer(data=request.data["readings"], many=True)
    batch.is_valid(raise_exception=True)
    Reading.objects.bulk_create(Reading(**fields) for fields in batch.validated_data)
    return Response(status=200, data={}, headers={"Content-Length": "2"})


urlpatterns = [path("api/v1/readings", push)]

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Reading)
    uvicorn.run(get_asgi_application(), port=int(sys.argv[2]), log_level="warning", lifespan="off")
