from django.db import models

from facilities.models.facility import Facility


class Source(models.Model):
    """An upload or an import. Its readings stay hidden until it is complete, and go when it is deleted."""

    facility = models.ForeignKey(Facility, models.CASCADE, related_name="sources")
    name = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)
    complete = models.BooleanField(default=False)
