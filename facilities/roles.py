"""What a member of a facility may do. Each role includes the ones before it."""

from django.db import models


class Role(models.TextChoices):
    ANALYST = "analyst", "Analyst: sees only totals"
    MANAGER = "manager", "Manager: sees named people's movements"
    ADMIN = "admin", "Administrator: sets the facility up"


def roles_from(needed: Role) -> list[Role]:
    roles = list(Role)
    return roles[roles.index(needed) :]


def allows(role: str | None, needed: Role) -> bool:
    return role in roles_from(needed)


def title_of(role: str) -> str:
    """“Manager”, without what a manager may do."""
    return Role(role).label.partition(":")[0]
