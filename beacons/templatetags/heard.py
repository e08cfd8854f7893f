from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.timesince import timesince
from django.utils.timezone import localtime

from beacons.clock import from_ms, now_ms, to_ms

register = template.Library()


@register.filter
def ago(moment: datetime | int | None) -> str:
    """How long ago a time or a number of milliseconds was, with the exact time as a tooltip."""
    if not moment:
        return "Never"
    moment = moment if isinstance(moment, datetime) else from_ms(moment)
    seconds = (now_ms() - to_ms(moment)) // 1000
    words = (
        "Just now"
        if seconds < 5
        else f"{seconds} s ago"
        if seconds < 60
        else f"{timesince(moment, depth=1)} ago"
    )
    exact = f"{localtime(moment):%Y-%m-%d %H:%M:%S}"
    return format_html(
        '<time class="text-nowrap" datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words
    )
