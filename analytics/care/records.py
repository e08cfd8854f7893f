"""Changes to shifts, rounds and residents, in the audit log's words."""

from django.db.models import Model
from django.forms import model_to_dict

from analytics.models.care import CareSettings, Round, Shift


def in_words(verb: str, row: Model) -> str:
    """Settings are spelt out, as they decide what is missed. Residents' details stay out of the log."""
    kind = row._meta.verbose_name
    if not isinstance(row, Shift | Round | CareSettings):
        return f"{verb} {kind} {row.pk}"
    values = model_to_dict(row, exclude=["id", "facility"])
    values |= {"areas": ", ".join(map(str, values["areas"]))} if "areas" in values else {}
    said = "; ".join(f"{name} {value}" for name, value in values.items() if value not in (None, ""))
    return f"{verb} {kind}: {said}"
