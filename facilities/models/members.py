from django.conf import settings
from django.db import models

from facilities.models.facility import Facility
from facilities.roles import Role


class Membership(models.Model):
    facility = models.ForeignKey(Facility, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["facility", "user"], name="one_role_in_a_facility")]
