from django.db import models

from beacons.models.radios import Subject
from facilities.models.facility import Facility
from localization.models.trained import TrainedModel


class PositionBlock(models.Model):
    """One subject's reviewed positions within one hour, packed."""

    facility = models.ForeignKey(Facility, models.CASCADE, related_name="+", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    hour = models.IntegerField()  # since 1970
    # The model that made them; null once it is deleted, or where several models made them.
    model = models.ForeignKey(TrainedModel, models.SET_NULL, null=True, related_name="+")
    count = models.IntegerField()
    data = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["facility", "hour"])]
        constraints = [models.UniqueConstraint(fields=["subject", "hour"], name="one_block_an_hour")]


class LiveState(models.Model):
    """What the facility's tracker last worked out."""

    facility = models.OneToOneField(Facility, models.CASCADE, primary_key=True, related_name="+")
    time_s = models.BigIntegerField()
    condition = models.JSONField(default=dict)  # the engine's `Condition`
    positions = models.BinaryField()  # packed: the latest of each subject present
