from facilities.models import audit, facility, frames, members, plans  # noqa: F401
