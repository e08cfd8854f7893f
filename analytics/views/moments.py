"""A form field for a moment on the facility's clock."""

from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone

from analytics.models.care import check_span
from beacons.clock import from_ms


class MomentField(forms.DateTimeField):
    """It takes seconds since 1970 too, as links give them."""

    def __init__(self, *, seconds: bool = False, **options: Any) -> None:
        shape = "%Y-%m-%dT%H:%M:%S" if seconds else "%Y-%m-%dT%H:%M"
        widget = forms.DateTimeInput({"type": "datetime-local", "step": 1 if seconds else 60}, shape)
        options["widget"] = widget
        super().__init__(**options)

    def to_python(self, value: Any) -> datetime | None:
        if isinstance(value, str) and value.isdecimal() and len(value) <= 10:
            return timezone.localtime(from_ms(int(value) * 1000))
        moment = super().to_python(value)
        check_span(moment, None)
        return moment
