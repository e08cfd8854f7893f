from localization.models import evaluations, labels, positions, trained  # noqa: F401
