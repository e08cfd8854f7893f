from django.db import models
from django.utils import timezone

from facilities.models.facility import Facility


class AuditEvent(models.Model):
    class Kind(models.TextChoices):
        CHANGE = "change"
        VIEW = "view", "Look"
        EXPORT = "export"

    facility = models.ForeignKey(Facility, models.CASCADE, related_name="audit_events")
    time = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=200)  # a name, so that the entry outlives the account
    kind = models.CharField(max_length=10, choices=Kind)
    what = models.TextField()

    class Meta:
        ordering = ["-time", "-id"]
        indexes = [models.Index(fields=["facility", "time"])]
