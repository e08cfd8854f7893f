from analytics.models import care, retail, rules, visits  # noqa: F401
