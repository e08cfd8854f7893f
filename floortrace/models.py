"""What belongs to the server, not to a facility."""

from django.core.validators import MaxValueValidator
from django.db import models


class ServerSettings(models.Model):
    """There is one row."""

    # With 0, none are made.
    backups_kept = models.PositiveIntegerField(default=0, validators=[MaxValueValidator(365)])

    @classmethod
    def load(cls) -> "ServerSettings":
        return cls.objects.first() or cls(pk=1)


class DiskUse(models.Model):
    """One day's measure of the data's size, from which its growth is worked out."""

    day = models.DateField(primary_key=True)
    used_bytes = models.BigIntegerField()
