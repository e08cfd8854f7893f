"""The kinds of rule that pass on another page's verdict: the rounds board's, and the health page's."""

from collections.abc import Callable

from analytics.alerts.memory import Finding
from analytics.models.rules import Rule

CHECKS: dict[str, Callable[[Rule, list[int] | None, int], list[Finding]]] = {}
