from facilities.models import audit, facility, frames, members, plans, privacy  # noqa: F401
