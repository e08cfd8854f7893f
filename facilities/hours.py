"""Daily spans of wall-clock time, which may cross midnight."""

from datetime import time


def within_hours(moment: time, start: time, end: time) -> bool:
    """The span holds its start and not its end. With both the same, it is the whole day."""
    return start <= moment < end if start < end else moment >= start or moment < end
