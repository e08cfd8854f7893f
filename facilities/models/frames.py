from django.db import models

from facilities.models.facility import Facility


class Frame(models.Model):
    """The newest message of one socket topic. A socket that opens gets it at once."""

    facility = models.ForeignKey(Facility, models.CASCADE, related_name="frames")
    topic = models.CharField(max_length=20)
    stamp = models.BigIntegerField()  # differs from one message to the next
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["facility", "topic"], name="one_frame_a_topic")]
