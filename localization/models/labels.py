"""Where signals really came from: what models are trained on."""

from django.db import models

from beacons.models.radios import Subject
from beacons.models.uploads import Source
from facilities.models.facility import Facility
from facilities.models.plans import Area, Floor


class Placed(models.Model):
    """At an area, a point or both."""

    facility = models.ForeignKey(Facility, models.CASCADE, related_name="%(class)ss")
    source = models.ForeignKey(Source, models.CASCADE, null=True, blank=True, related_name="%(class)ss")
    floor = models.ForeignKey(Floor, models.CASCADE, related_name="%(class)ss")
    area = models.ForeignKey(Area, models.RESTRICT, null=True, blank=True, related_name="%(class)ss")
    x_m = models.FloatField(null=True, blank=True)
    y_m = models.FloatField(null=True, blank=True)

    class Meta:
        abstract = True


class Label(Placed):
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="labels")
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True)  # null makes it a waypoint of a walk

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["facility", "start"])]


class Scan(Placed):
    """Signals with no subject or time, as in a survey table."""

    rssi = models.JSONField()  # by anchor id
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Recording(models.Model):
    """A survey under way. It has no label yet, but its readings must be kept for one."""

    facility = models.ForeignKey(Facility, models.CASCADE, related_name="recordings")
    subject = models.OneToOneField(Subject, models.CASCADE, related_name="+")
    start = models.DateTimeField()
